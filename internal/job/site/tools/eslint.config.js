import js from "@eslint/js";
import globals from "globals";

// These come from site.js and plot.js; globals.d.ts gives their types.
const shared = Object.fromEntries(["byId", "element", "fetchJSON", "fold", "swatch", "Plot"].map((name) => [name, "readonly"]));

export default [
  { ignores: ["assets/modules/vendor/"] },
  js.configs.recommended,
  { files: ["assets/modules/*.js"], languageOptions: { globals: { ...globals.browser, ...shared } } },
  { files: ["tools/*.js"], languageOptions: { globals: globals.node } },
];

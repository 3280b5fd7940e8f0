// Copies the versions in package.json to assets/modules/vendor, each with its licence.
// Run it here with: npm install && npm run vendor
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { geoEqualEarth, geoPath } from "d3-geo";
import { feature } from "topojson-client";

/** @param {string} path */
const read = (path) => readFileSync(`node_modules/${path}`, "utf8");

/** @param {string} name @param {string} licence @param {Record<string, string>} files */
function vendor(name, licence, files) {
  const folder = `../assets/modules/vendor/${name}`;
  const { version } = JSON.parse(read(`${name}/package.json`));
  mkdirSync(folder, { recursive: true });
  const all = { ...files, "LICENSE.txt": read(`${name}/${licence}`), "VERSION.txt": `${name}-${version}\n` };
  for (const [file, text] of Object.entries(all)) writeFileSync(`${folder}/${file}`, text);
}

vendor("minisearch", "LICENSE.txt", {
  "index.js": read("minisearch/dist/es/index.js").replace(/\/\/# sourceMappingURL.*/, ""),
  "index.d.ts": read("minisearch/dist/es/index.d.ts"),
});
vendor("stemmer", "license", { "index.js": read("stemmer/index.js"), "index.d.ts": read("stemmer/index.d.ts") });

/** @type {[alpha2: string, alpha3: string, numeric: string][]} */
const codes = JSON.parse(read("i18n-iso-countries/codes.json"));
const names = JSON.parse(read("i18n-iso-countries/langs/en.json")).countries;
const countries = codes.map(([alpha2, alpha3]) => {
  const [name, ...aliases] = [names[alpha2]].flat();
  return { name, country: true, alpha3, codes: [alpha2, alpha3], aliases };
});
vendor("i18n-iso-countries", "LICENSE", { "countries.json": JSON.stringify(countries) });

/** @param {string} scale @returns {import("geojson").Feature<import("geojson").Geometry, {name: string}>[]} */
function outlines(scale) {
  /** @type {import("topojson-specification").Topology<{countries: import("topojson-specification").GeometryCollection<{name: string}>}>} */
  const atlas = JSON.parse(read(`world-atlas/countries-${scale}.json`));
  return feature(atlas, atlas.objects.countries).features.filter(({ properties }) => properties.name !== "Antarctica");
}

// The shapes are projected here, so that a page needs no library to draw them. Countries too small for the coarse map become dots.
const large = outlines("110m");
// Natural Earth draws French Guiana as part of France, but statistics count it apart.
const france = /** @type {import("geojson").MultiPolygon} */ (large.find(({ id }) => id === "250")?.geometry);
const [guiana] = france.coordinates.splice(france.coordinates.findIndex((polygon) => polygon[0][0][0] < -30), 1);
large.push({ type: "Feature", id: "254", properties: { name: "French Guiana" }, geometry: { type: "Polygon", coordinates: guiana } });
const small = outlines("50m").filter(({ id }) => id && !large.some((other) => other.id === id));
const path = geoPath(geoEqualEarth().rotate([-11, 0]).fitExtent([[4, 4], [956, 426]], { type: "FeatureCollection", features: [...large, ...small] }));
path.digits(1);
/** @param {number[]} centre */
const dot = ([x, y]) => `M${(x - 2.5).toFixed(1)},${y.toFixed(1)}a2.5,2.5 0 1 0 5,0a2.5,2.5 0 1 0 -5,0Z`;
const shapes = [...large, ...small].map((outline) => ({
  name: outline.properties.name,
  alpha3: codes.find(([, , numeric]) => numeric === outline.id)?.[1] ?? "",
  path: large.includes(outline) ? path(outline) : dot(path.centroid(outline)),
  dot: !large.includes(outline),
}));
vendor("world-atlas", "LICENSE", { "shapes.json": JSON.stringify(shapes) });

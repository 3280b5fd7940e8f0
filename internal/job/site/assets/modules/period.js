// The time slider, and the fields beside it.
/** @import { Format } from "./format.js" */
/** @import { State } from "./state.js" */
import { positionOf } from "./values.js";

const ENDS = /** @type {const} */ (["from", "to"]);

/**
 * Sets the controls up, and returns the function that brings them in line with the state.
 * @param {number[]} times @param {Format} format @param {State} state
 * @param {() => void} moved Called while a thumb is dragged. @param {() => void} changed Called once it rests.
 */
export function period(times, format, state, moved, changed) {
  const last = times.length - 1;
  const keys = () => state.ofAll ? /** @type {const} */ ({ from: "since", to: "time" }) : /** @type {const} */ ({ from: "from", to: "to" });
  const single = () => state.ofAll && state.moments.length === 1;
  /** @param {number} time */
  const position = (time) => Math.max(0, positionOf(times, time));

  /** @param {"from" | "to"} end @param {number} time */
  function set(end, time) {
    const { from, to } = keys();
    const within = state.ofAll ? times[position(time)] : Math.min(Math.max(time, times[0]), times[last]);
    if (end === "from") state[from] = Math.min(within, state[to]);
    else state[to] = single() ? within : Math.max(within, state[from]);
    state.since = Math.min(state.since, state.time);
  }

  // A browser has no field for a quarter, so periods are chosen from a list.
  const newField = () => format.periods.size
    ? element("select", {}, ...times.map((time) => element("option", { value: format.iso(time) }, format.time(time))))
    : element("input", { type: format.config.daily ? "date" : "number", min: format.iso(times[0] ?? 0), max: format.iso(times[last] ?? 0) });

  for (const end of ENDS) {
    const field = Object.assign(newField(), { id: `${end}-field` });
    byId(field.id).replaceWith(field);
    /** @param {boolean} done */
    const typed = (done) => {
      const time = format.parse(field.value);
      // A date field reports the year 0002 on the way to 2021.
      if (Number.isNaN(time) || !done && !field.validity.valid) return;
      set(end, time);
      changed();
    };
    field.addEventListener("change", () => typed(false));
    field.addEventListener("blur", () => {
      if (!field.validity.valid) typed(true);
      show();
    });
    byId(end).addEventListener("input", () => {
      set(end, times[byId(end).valueAsNumber]);
      moved();
    });
    byId(end).addEventListener("change", changed); // Browsers limit how often the address may change.
  }

  function show() {
    byId("period").hidden = last < 1;
    if (last < 1) return;
    byId("from").hidden = byId("from-field").hidden = single();
    for (const end of ENDS) {
      const time = state[keys()[end]];
      const label = single() ? "Time" : { from: "Start of the period", to: "End of the period" }[end];
      const field = byId(`${end}-field`);
      Object.assign(byId(end), { max: last, value: position(time), ariaLabel: label, ariaValueText: format.time(time) });
      field.ariaLabel = label;
      if (field !== document.activeElement) field.value = format.iso(format.periods.size ? times[position(time)] : time);
      byId("period").style.setProperty(`--${end}`, `${end === "from" && single() ? 0 : 100 * position(time) / last}%`);
    }
    // Where the thumbs meet at the end, the one that can still move is on top.
    byId("from").style.zIndex = state[keys().from] === times[last] ? "1" : "";
  }
  return show;
}

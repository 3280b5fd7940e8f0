// The chosen entities' values, a page at a time, since a browser takes many seconds to lay out them all.
/** @import { Format } from "./format.js" */
/** @import { Series } from "./values.js" */

const CELLS = 2000;

/** @param {Series[]} all @param {number[]} times @param {Format} format @param {number} page Counted from the latest. */
export function showTable(all, times, format, page = 0) {
  const size = Math.max(8, Math.floor(CELLS / (all.length + 1)));
  const rows = times.toReversed().slice(page * size, (page + 1) * size);
  const className = format.config.text ? "" : "number";
  const heading = format.periods.size ? "Period" : format.config.daily ? "Date" : "Year";
  /** @param {number} time */
  const row = (time) => element("tr", {}, element("th", { scope: "row" }, format.time(time)), ...all.map((series) => {
    const point = series.get(time);
    return element("td", { className }, point ? format.value(point) : "");
  }));
  byId("table").replaceChildren(element("table", { className: "grid" },
    element("thead", {}, element("tr", {}, element("th", { scope: "col" }, heading),
      ...all.map(({ entity }) => element("th", { scope: "col", className }, entity)))),
    element("tbody", {}, ...rows.map(row))));

  byId("pages").hidden = times.length <= size;
  byId("rows").textContent = `Rows ${page * size + 1} to ${page * size + rows.length} of ${times.length}`;
  for (const [id, next] of Object.entries({ later: page - 1, earlier: page + 1 })) {
    const exists = next >= 0 && next * size < times.length;
    byId(id).ariaDisabled = String(!exists); // A button that is really disabled would lose the focus.
    byId(id).onclick = () => exists && showTable(all, times, format, next);
  }
}

// All entities at one time or between two, as a table that sorts, with countries apart from regions.
/** @import { Format } from "./format.js" */
/** @import { Places } from "./places.js" */
/** @import { State } from "./state.js" */
/** @import { Series } from "./values.js" */

/** @typedef {{key: string, title: string, number: (series: Series) => number, text: (series: Series) => string}} Column NaN is no data. */

const percent = new Intl.NumberFormat("en", { style: "percent", minimumFractionDigits: 1, signDisplay: "exceptZero" });

/** @param {State} state @param {Format} format @returns {Column[]} */
function columnsOf(state, format) {
  /** @param {string} key @param {number} time @returns {Column} */
  const at = (key, time) => ({
    key, title: format.time(time), number: (series) => series.get(time)?.number ?? NaN, text: (series) => format.value(series.get(time)),
  });
  const start = at("start", state.since);
  const end = at("value", state.time);
  if (!state.compare) return [end];
  /** @param {string} key @param {string} title @param {Column["number"]} number @param {(number: number) => string} spell */
  const derived = (key, title, number, spell) => ({
    key, title, number, text: (/** @type {Series} */ series) => Number.isNaN(number(series)) ? "" : spell(number(series)),
  });
  /** Rounding drops the stray digits that subtracting fractions leaves. @param {Series} series */
  function change(series) {
    const difference = end.number(series) - start.number(series);
    return Number.isInteger(difference) ? difference : Number(difference.toPrecision(12));
  }
  /** A share of zero or less means nothing. @param {Series} series */
  const relative = (series) => start.number(series) > 0 ? change(series) / start.number(series) : NaN;
  /** The difference of two percentages is in points. @param {number} number */
  const signed = (number) => (number > 0 ? "+" : "") + format.number(number).replace(/%$/, " pp");
  return [start, end, derived("change", "Change", change, signed), derived("relative", "Relative change", relative, percent.format)];
}

/** @param {Series[]} all @param {Places} places @param {State} state @param {Format} format @param {() => void} changed */
export function showRanking(all, places, state, format, changed) {
  const columns = columnsOf(state, format);
  const asked = state.sort.replace(/^-/, "");
  const column = columns.find(({ key }) => key === asked) ?? columns[state.compare ? 1 : 0];
  const sortedBy = asked === "name" ? asked : column.key;
  const sign = state.sort.startsWith("-") ? -1 : 1;
  const byName = new Intl.Collator("en").compare;

  /** @param {string} key @param {string} title */
  function heading(key, title) {
    const onclick = () => {
      const falling = key === sortedBy ? sign > 0 : key !== "name";
      state.sort = (falling ? "-" : "") + key;
      changed();
    };
    const ariaSort = key !== sortedBy ? null : sign > 0 ? "ascending" : "descending";
    const button = element("button", { type: "button", id: `sort-${key}`, onclick }, title);
    return element("th", { scope: "col", className: key === "name" ? "" : "number", ariaSort }, button);
  }

  /** @param {string} title @param {Series[]} members */
  function group(title, members) {
    const rows = members.map((series) => ({ series, number: column.number(series) }));
    const largest = rows.reduce((most, { number }) => Math.max(most, number || 0), 0);
    rows.sort((a, b) => sortedBy === "name" ? sign * byName(a.series.entity, b.series.entity)
      : Number(Number.isNaN(a.number)) - Number(Number.isNaN(b.number)) || sign * (a.number - b.number));
    const body = element("tbody", {}, ...rows.map(({ series, number }) => {
      const row = element("tr", { className: state.colours.has(series.entity) ? "chosen" : "" }, element("th", { scope: "row" }, series.entity),
        ...columns.map((each) => element("td", { className: each === column ? "number bar" : "number" }, each.text(series))));
      row.style.setProperty("--share", `${number > 0 ? 100 * number / largest : 0}%`);
      return row;
    }));
    if (members.length && members.length < all.length) {
      body.prepend(element("tr", { className: "group" }, element("th", { scope: "rowgroup", colSpan: columns.length + 1 }, title)));
    }
    return body;
  }

  /** @param {Series} series */
  const isCountry = ({ entity }) => places.find(entity)?.country;
  const focused = document.activeElement?.id ?? "";
  byId("ranking").replaceChildren(element("table", { className: "grid" },
    element("thead", {}, element("tr", {}, heading("name", "Name"), ...columns.map(({ key, title }) => heading(key, title)))),
    group("Countries", all.filter(isCountry)), group("Regions and others", all.filter((series) => !isCountry(series)))));
  if (focused.startsWith("sort-")) byId(focused).focus();
}

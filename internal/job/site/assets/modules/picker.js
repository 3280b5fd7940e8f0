// The list of entities. It is one stop for Tab; the arrow keys move within it.
/** @import { Places } from "./places.js" */
/** @import { State } from "./state.js" */

const MOST = 1000;

/**
 * Sets the picker up, and returns the function that redraws it.
 * @param {string[]} entities @param {Places} places @param {State} state @param {() => void} changed
 */
export function picker(entities, places, state, changed) {
  const find = byId("find");
  const list = byId("entities");
  const boxes = () => [...list.querySelectorAll("input")];
  const known = entities.toSorted(new Intl.Collator("en").compare)
    .map((entity) => ({ entity, name: fold(entity), others: places.spellings(entity).map(fold) }));

  // A whole alias or code comes before the start of a name, so that UK is not Ukraine.
  function matches() {
    const wanted = fold(find.value.trim());
    /** @param {typeof known[0]} candidate */
    const rank = ({ entity, name, others }) => !wanted ? Number(!state.colours.has(entity)) : [
      name === wanted, others.includes(wanted), name.startsWith(wanted), name.includes(wanted), others.some((other) => other.includes(wanted)),
    ].indexOf(true);
    const ranked = known.map((candidate) => ({ entity: candidate.entity, rank: rank(candidate) }));
    return ranked.filter(({ rank }) => rank >= 0).sort((a, b) => a.rank - b.rank).map(({ entity }) => entity);
  }

  function show() {
    const found = matches();
    list.replaceChildren(...found.slice(0, MOST).map((entity, i) =>
      element("label", {}, element("input", { type: "checkbox", value: entity, checked: state.colours.has(entity), tabIndex: i ? -1 : 0 }), entity)));
    if (!found.length) list.append(element("small", {}, "Nothing matches."));
    if (found.length > MOST) list.append(element("small", {}, "Type to find the others."));
    list.scrollTop = 0;
  }

  function chooseFirst() {
    const [first] = matches();
    if (!find.value.trim() || first === undefined) return;
    state.choose(first);
    find.value = "";
    show();
    changed();
  }

  list.addEventListener("change", (event) => {
    const { checked, value } = /** @type {HTMLInputElement} */ (event.target);
    if (checked) state.choose(value); else state.colours.delete(value);
    changed();
  });
  find.addEventListener("input", show);
  byId("picker").addEventListener("keydown", (event) => {
    if (event.key === "Enter" && event.target === find) chooseFirst();
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    const stops = [find, ...boxes()];
    stops[stops.findIndex((stop) => stop === event.target) + step]?.focus();
  });
  byId("all").addEventListener("click", () => {
    for (const entity of matches().slice(0, MOST)) state.choose(entity);
    show();
    changed();
  });
  byId("clear").addEventListener("click", () => {
    state.colours.clear();
    state.unknown = [];
    show();
    changed();
  });
  show();
  return show;
}

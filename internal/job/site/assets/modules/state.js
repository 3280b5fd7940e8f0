// What an indicator's page shows. The address holds it, so that it can be shared.
/** @import { Config, Values } from "./values.js" */
/** @import { Format } from "./format.js" */
import { positionOf } from "./values.js";

const COLOURS = ["#1f66b0", "#c8452d", "#1b8a6b", "#8250b5", "#c78100", "#c2367e", "#2a9bbd", "#6b7f1e", "#8a5636", "#4b5568"];

export class State {
  /** The chosen entities, in order, with their colours. @type {Map<string, string>} */
  colours = new Map();

  /** @param {Config} config @param {Values} values @param {Format} format @param {string[]} views The first is the default. */
  constructor(config, values, format, views) {
    this.config = config;
    this.format = format;
    this.views = views;
    this.opening = values.index.opening;
    const query = new URLSearchParams(location.search);
    /** @param {string} name @param {number} otherwise */
    const timeOf = (name, otherwise) => {
      const time = format.parse(query.get(name) ?? "");
      return Number.isNaN(time) ? otherwise : Math.min(Math.max(time, config.first), config.last);
    };
    /** @param {number} time */
    const withValues = (time) => values.times[positionOf(values.times, time)] ?? time;

    this.view = views.find((view) => view === query.get("view")) ?? views[0];
    this.log = query.get("scale") === "log";
    // The chart and the table run from one time to another. The map and the ranking are of one time, or of the change since another.
    this.to = timeOf("to", config.last);
    this.from = Math.min(timeOf("from", config.first), this.to);
    this.time = withValues(timeOf("time", this.opening));
    this.since = Math.min(withValues(timeOf("since", config.first)), this.time);
    this.compare = query.has("since");
    /** A column of the ranking, with a minus before it for a falling order. */
    this.sort = query.get("sort") ?? "-value";

    /** @param {string[] | null} entities */
    const known = (entities) => (entities ?? []).filter((entity) => values.partOf.has(entity));
    const atFirst = known(config.chosen).length ? config.chosen : config.fallback;
    known(query.has("entity") ? query.getAll("entity") : atFirst).forEach((entity) => this.choose(entity));
    this.unknown = query.getAll("entity").filter((entity) => entity && !values.partOf.has(entity));
  }

  /** Whether the view is of all entities, rather than of the chosen ones. */
  get ofAll() { return this.view === "map" || this.view === "ranking"; }

  /** The one or two times that the map or the ranking shows. */
  get moments() { return this.view === "ranking" && this.compare ? [this.since, this.time] : [this.time]; }

  /** An entity keeps its colour while others come and go. @param {string} entity */
  choose(entity) {
    if (this.colours.has(entity)) return;
    const used = [...this.colours.values()];
    this.colours.set(entity, COLOURS.find((colour) => !used.includes(colour)) ?? COLOURS[used.length % COLOURS.length]);
  }

  query() {
    const entities = [...this.colours.keys(), ...this.unknown];
    const query = new URLSearchParams((entities.length ? entities : [""]).map((entity) => ["entity", entity]));
    if (this.log) query.set("scale", "log");
    if (this.view !== this.views[0]) query.set("view", this.view);
    if (this.from > this.config.first) query.set("from", this.format.iso(this.from));
    if (this.to < this.config.last) query.set("to", this.format.iso(this.to));
    if (this.ofAll || this.time !== this.opening) query.set("time", this.format.iso(this.time));
    if (this.compare) query.set("since", this.format.iso(this.since));
    if (this.sort !== "-value") query.set("sort", this.sort);
    return `?${query}`;
  }
}

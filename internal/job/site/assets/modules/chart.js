// An indicator's page: it loads what the state asks for, shows it in one of four views, and wires the controls.
/** @import { Config, Line, Series } from "./values.js" */
/** @import { WorldMap } from "./map.js" */
import { saveCSV, saveImage } from "./download.js";
import { Format } from "./format.js";
import { gapsIn } from "./gaps.js";
import { period } from "./period.js";
import { picker } from "./picker.js";
import { loadPlaces } from "./places.js";
import { showRanking } from "./ranking.js";
import { State } from "./state.js";
import { showTable } from "./table.js";
import { Values } from "./values.js";

const FAILED = "The values could not be loaded. They may have been updated: reload the page.";
const PANELS = { chart: "plot", map: "map", ranking: "ranking", table: "table" };

/** @param {string} text */
const say = (text) => { byId("message").textContent = text; };
/** A dataset that may not be redistributed has no Download button. @param {string} id @param {() => void} handler */
const onClick = (id, handler) => document.getElementById(id)?.addEventListener("click", handler);
/** @param {string} id @param {boolean} enabled */
const enable = (id, enabled) => document.getElementById(id)?.toggleAttribute("disabled", !enabled);

class Explorer {
  #turn = 0;
  /** What is on the page, and so what a download holds. @type {{all: Series[], times: number[]}} */
  #shown = { all: [], times: [] };
  /** @type {{colour: string, label: string}[]} */
  #legend = [];
  /** @type {WorldMap | undefined} */
  #map;

  /** @param {Config} config @param {Values} values @param {import("./places.js").Places} places */
  constructor(config, values, places) {
    const { entities } = values.index;
    // One country among other names is more likely a namesake, as Georgia is among the states.
    const mapped = entities.filter((entity) => places.find(entity)?.country).length > 1;
    const views = config.text ? ["table"] : ["chart", ...mapped ? ["map"] : [], ...entities.length > 1 ? ["ranking"] : [], "table"];
    this.values = values;
    this.places = places;
    this.format = new Format(config, values);
    this.state = new State(config, values, this.format, views);
    this.plot = new Plot(byId("plot"), config, this.format);
    Object.assign(byId("plot"), { plot: this.plot }); // for the browser tests
    this.showPicker = picker(entities, places, this.state, () => this.changed());
    this.showPeriod = period(values.times, this.format, this.state, () => this.render(), () => this.changed());
    this.#listen();
  }

  #listen() {
    const { state, format } = this;
    /** @param {string} id @param {() => void} change */
    const control = (id, change) => onClick(id, () => { change(); this.changed(); });
    for (const view of Object.keys(PANELS)) control(`show-${view}`, () => { state.view = view; });
    control("log", () => { state.log = !state.log; });
    control("compare", () => { state.compare = !state.compare; });
    onClick("download", () => saveCSV(this.#shown.all, this.#shown.times, format));
    onClick("image", () => {
      const { times } = this.#shown;
      const picture = state.view === "map" ? this.#map?.canvas() : this.plot.chart?.ctx.canvas;
      const when = [...new Set([times[0], times[times.length - 1]])].map((time) => format.time(time)).join(" to ");
      if (picture) saveImage(picture, this.#legend, when, format.config.sample);
    });
    const address = () => new URL(state.query(), location.href).href;
    copies("share", address);
    copies("copy-citation", () => `${byId("citation").textContent} ${address()}`);
  }

  changed() {
    history.replaceState(null, "", this.state.query());
    this.render();
  }

  #showControls() {
    const { state } = this;
    for (const [view, panel] of Object.entries(PANELS)) {
      Object.assign(byId(`show-${view}`), { hidden: !state.views.includes(view), ariaPressed: String(view === state.view) });
      byId(panel).hidden = view !== state.view;
    }
    Object.assign(byId("log"), { hidden: state.view !== "chart", ariaPressed: String(state.log) });
    Object.assign(byId("compare"), { hidden: state.view !== "ranking" || this.values.times.length < 2, ariaPressed: String(state.compare) });
    byId("image").hidden = state.view !== "chart" && state.view !== "map";
    byId("picker").hidden = state.ofAll;
    if (state.view !== "table") byId("pages").hidden = true;
    for (const link of document.querySelectorAll("a[data-breakdown]")) Object.assign(link, { search: state.query() });
    this.showPeriod();
  }

  async #load() {
    const { state, values } = this;
    const loading = values.of(state.ofAll ? values.index.entities : [...state.colours.keys()]);
    if (state.view !== "map" || this.#map) return loading;
    const module = import("./map.js");
    const [all, { WorldMap }, shapes] = await Promise.all([loading, module, module.then(({ loadShapes }) => loadShapes())]);
    this.#map ??= new WorldMap(shapes, all, this.places, this.format, state.opening, (entity) => {
      state.choose(entity);
      state.view = "chart";
      this.showPicker();
      this.changed();
      byId("plot").focus();
    });
    return all;
  }

  async render() {
    const { state, format } = this;
    const turn = ++this.#turn;
    this.#showControls();
    // Until the values are here, a download would hold the previous selection.
    enable("download", false);
    enable("image", false);
    byId("figure").ariaBusy = "true";
    const all = await this.#load().catch(() => undefined);
    if (turn !== this.#turn) return;
    byId("figure").ariaBusy = "false";
    const times = state.ofAll ? [...new Set(state.moments)]
      : this.values.times.filter((time) => time >= state.from && time <= state.to && all?.some((series) => series.get(time)));
    this.#shown = { all: all ?? [], times };
    this.#legend = [];
    const notes = this.#draw(all ?? [], times);
    byId("legend").replaceChildren(...this.#legend.map(({ colour, label }) => element("li", {}, swatch(colour), label)));
    if (!all) return say(FAILED);

    enable("download", times.length > 0);
    enable("image", state.view === "map" || Boolean(this.plot.chart));
    if (!this.values.times.length) notes.push("This indicator has no values.");
    else if (!all.length) notes.push("Choose a country or region.");
    else if (!times.length) notes.push("No values in this period.");
    if (state.unknown.length && !state.ofAll) notes.unshift(`No data for ${state.unknown.join(", ")}.`);
    if (state.view === "map" && !all.some((series) => series.get(state.time))) notes.push(`No values for ${format.time(state.time)}.`);
    say(notes.join(" "));
  }

  /** Draws the view, and returns what a reader should be told of it. @param {Series[]} all @param {number[]} times */
  #draw(all, times) {
    const { state, format } = this;
    if (state.view === "table") showTable(all, times, format);
    if (state.view === "ranking") showRanking(all, this.places, state, format, () => this.changed());
    if (state.view === "map" && this.#map) {
      this.#map.draw(state.time);
      this.#legend = this.#map.legend();
      const flagged = new Set(all.map((series) => series.get(state.time)?.status).filter(Boolean));
      return flagged.size ? [`Some values are marked: ${[...flagged].join("; ")}.`] : [];
    }
    if (state.view !== "chart") return [];

    /** @type {Line[]} */
    const lines = all.map((points) => ({
      entity: points.entity, colour: state.colours.get(points.entity) ?? "", points,
      gaps: gapsIn(points.times, format.config.daily, this.values.index.frequency ?? ""),
    }));
    this.plot.draw(lines, times, state.log);
    this.#legend = lines.map(({ entity, colour }) => ({ colour, label: entity }));
    const points = all.flatMap((series) => state.log || series.stored.statuses ? times.map((time) => series.get(time)) : []);
    const statuses = [...new Set(points.map((point) => point?.status))].filter(Boolean);
    const notes = statuses.length ? [`Dashes and hollow points mark: ${statuses.join("; ")}.`] : [];
    if (state.log && points.some((point) => (point?.number ?? 1) <= 0)) notes.push("A log scale leaves out zero and negative values.");
    return notes;
  }
}

/** Makes a button copy a text. @param {string} id @param {() => string} text */
function copies(id, text) {
  const label = byId(id).textContent;
  onClick(id, async () => {
    try {
      await navigator.clipboard.writeText(text());
      byId(id).textContent = "Copied";
      setTimeout(() => { byId(id).textContent = label; }, 1500);
    } catch { // A page served over plain HTTP has no clipboard.
      prompt("Copy this:", text());
    }
  });
}

/** @type {Config} */
const config = JSON.parse(byId("config").textContent ?? "");
const loadValues = async () => new Values(config.file, await fetchJSON(config.file));
Promise.all([loadValues(), loadPlaces()]).then(([values, places]) => new Explorer(config, values, places).render(), () => say(FAILED));

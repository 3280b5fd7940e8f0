// The world map. It and its shapes are fetched only once a reader opens it.
/** @import { Format } from "./format.js" */
/** @import { Places } from "./places.js" */
/** @import { Series } from "./values.js" */
import { binsOf, colourOf } from "./bins.js";

/** @typedef {{name: string, alpha3: string, path: string, dot: boolean}} Shape */

const NO_DATA = "#d9dce1";
const [WIDTH, HEIGHT] = [960, 430]; // of the shapes that tools/vendor.js projects
const SAMPLED_TIMES = 40;

/** @param {string} tag @param {Record<string, string>} attributes */
function svg(tag, attributes) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

/** @returns {Promise<Shape[]>} */
export const loadShapes = () => fetchJSON(new URL("vendor/world-atlas/shapes.json", import.meta.url));

export class WorldMap {
  #time = 0;
  #pointed = -1;

  /**
   * @param {Shape[]} shapes @param {Series[]} all @param {Places} places @param {Format} format
   * @param {number} opening The time that is shown at first. @param {(entity: string) => void} open
   */
  constructor(shapes, all, places, format, opening, open) {
    this.format = format;
    this.countries = shapes.flatMap((shape) => {
      const place = places.byAlpha3.get(shape.alpha3) ?? places.find(shape.name);
      return shape.dot && !place ? [] : [{ shape, place }];
    }).map(({ shape, place }) => {
      const candidates = all.filter(({ entity }) => place && places.find(entity) === place);
      const series = candidates.find(({ entity }) => entity === place?.name) ?? candidates.at(0);
      const name = series?.entity ?? place?.name ?? shape.name;
      return { ...shape, name, series, node: svg("path", { d: shape.path, "data-name": name }) };
    }).filter(({ dot, series }) => !dot || series);

    // The legend holds for all times, so that a colour keeps its meaning as the slider moves. The opening time counts for half of it.
    const numbers = this.countries.flatMap(({ series }) => {
      const stored = series?.stored.numbers ?? [];
      const sampled = stored.filter((_, i) => i % Math.ceil(stored.length / SAMPLED_TIMES) === 0);
      return [...sampled, ...Array(sampled.length).fill(series?.get(opening)?.number)];
    });
    this.bins = binsOf(numbers.filter(Number.isFinite));

    const picture = svg("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, "aria-hidden": "true" });
    picture.append(...this.countries.map(({ node }) => node), svg("path", { id: "outline" }));
    byId("map").prepend(picture);
    this.countries.sort((a, b) => a.name.localeCompare(b.name, "en"));
    this.#listen(open);
  }

  /** @param {(entity: string) => void} open */
  #listen(open) {
    const frame = byId("map");
    const openPointed = () => {
      const series = this.countries[this.#pointed]?.series;
      if (series) open(series.entity);
    };
    /** @param {Event} event */
    const pointAt = ({ target }) => this.#point(this.countries.findIndex(({ node }) => node === target));
    frame.addEventListener("pointermove", pointAt);
    frame.addEventListener("pointerdown", pointAt);
    // A tap only shows the value, since a finger cannot hover.
    frame.addEventListener("click", (event) => event.pointerType === "touch" || openPointed());
    frame.addEventListener("keydown", (event) => {
      if (event.key === "Enter") openPointed();
      if (event.altKey || event.ctrlKey || event.metaKey) return;
      const count = this.countries.length;
      const next = (this.#pointed + 1) % count;
      const previous = (Math.max(this.#pointed, 0) + count - 1) % count;
      const starting = this.countries.flatMap(({ name }, i) => fold(name)[0] === event.key ? [i] : []);
      const to = { ArrowRight: next, ArrowLeft: previous }[event.key] ?? starting.find((i) => i > this.#pointed) ?? starting[0];
      if (to === undefined) return;
      event.preventDefault();
      this.#point(to);
      byId("readout").textContent = byId("map-value").textContent;
    });
  }

  /** @param {number} at */
  #point(at) {
    this.#pointed = at;
    const country = this.countries[at];
    const point = country?.series?.get(this.#time);
    const time = this.format.time(this.#time);
    byId("outline").setAttribute("d", country?.path ?? "");
    byId("map-value").replaceChildren(...country
      ? [`${country.name}, ${time}: `, element("data", { value: String(point?.number ?? "") }, this.format.value(point))] : [time]);
  }

  /** @param {number} time */
  draw(time) {
    this.#time = time;
    for (const { node, series } of this.countries) {
      const number = series?.get(time)?.number;
      node.setAttribute("fill", number == null ? NO_DATA : colourOf(this.bins, number));
    }
    this.#point(this.#pointed);
  }

  legend() {
    const edges = this.bins.edges.map((edge) => this.format.tick(edge));
    /** @param {number} i */
    const label = (i) => {
      if (i === edges.length) return i ? `${edges[i - 1]} or more` : "0";
      return i ? `${edges[i - 1]} to ${edges[i]}` : `Under ${edges[0]}`;
    };
    return [...this.bins.colours.map((colour, i) => ({ colour, label: label(i) })), { colour: NO_DATA, label: "No data" }];
  }

  /** The map as it stands, for an image. */
  canvas() {
    const canvas = element("canvas", { width: 2 * WIDTH, height: 2 * HEIGHT });
    const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    pen.scale(2, 2);
    Object.assign(pen, { strokeStyle: "#6b7788", lineWidth: 0.3 });
    for (const { node, path } of this.countries.toSorted((a, b) => Number(a.dot) - Number(b.dot))) {
      pen.fillStyle = node.getAttribute("fill") ?? NO_DATA;
      pen.fill(new Path2D(path));
      pen.stroke(new Path2D(path));
    }
    return canvas;
  }
}

// An indicator's values, fetched as they are needed. series.go writes the files.

/**
 * @typedef {object} Config What chart.go tells a page.
 * @property {string} file
 * @property {string} name
 * @property {boolean} daily Times count days from zero. Otherwise they are years.
 * @property {number} zero
 * @property {number} first
 * @property {number} last
 * @property {boolean} text
 * @property {boolean} sample
 * @property {boolean} partly Only some of its inputs are samples.
 * @property {string} unit
 * @property {number | null} decimals
 * @property {string[] | null} chosen
 * @property {string[] | null} fallback
 */
/** @typedef {{entity: string, steps: number[], numbers?: (number | null)[], texts?: string[], statuses?: string[]}} Stored */
/**
 * @typedef {{entities: string[], parts: number[], series: Stored[], steps: number[], periods?: string[], frequency?: string,
 *   opening: number}} Index
 */
/** @typedef {{number?: number | null, text?: string, status: string}} Point */
/** @typedef {{entity: string, colour: string, points: Series, gaps: Set<number>}} Line */

/** @param {number[]} steps Pairs: a step in time, and how often in a row it is taken. */
function timesOf(steps) {
  const times = [];
  for (let i = 0, time = 0; i < steps.length; i += 2) {
    for (let n = 0; n < steps[i + 1]; n++) times.push(time += steps[i]);
  }
  return times;
}

/** The position of the last of times that is not after time, or -1. @param {number[]} times @param {number} time */
export function positionOf(times, time) {
  let low = 0;
  for (let high = times.length; low < high;) {
    const middle = (low + high) >> 1;
    if (times[middle] <= time) low = middle + 1; else high = middle;
  }
  return low - 1;
}

/** One entity's values. */
export class Series {
  /** @param {Stored} stored */
  constructor(stored) {
    this.stored = stored;
    this.entity = stored.entity;
    this.times = timesOf(stored.steps);
  }

  /** @param {number} time @returns {Point | undefined} */
  get(time) {
    const at = positionOf(this.times, time);
    if (this.times[at] !== time) return undefined;
    const { numbers, texts, statuses } = this.stored;
    // SDMX gives ordinary values a status too, which is nothing to mark.
    const status = (statuses?.[at] ?? "").replace(/^normal( value)?$/i, "");
    return { number: numbers?.[at], text: texts?.[at], status };
  }
}

export class Values {
  /** @type {Map<number, Promise<Series[]>>} */
  #parts = new Map();

  /** @param {string} file @param {Index} index */
  constructor(file, index) {
    this.file = file;
    this.index = index;
    this.times = timesOf(index.steps);
    this.partOf = new Map(index.entities.map((entity, i) => [entity, index.parts[i]]));
    this.#parts.set(0, Promise.resolve(index.series.map((stored) => new Series(stored))));
  }

  /** @param {number} part */
  async #fetch(part) {
    try {
      /** @type {{series: Stored[]}} */
      const { series } = await fetchJSON(this.file.replace(/json$/, `${part}.json`));
      return series.map((stored) => new Series(stored));
    } catch (error) {
      this.#parts.delete(part); // The next change tries again.
      throw error;
    }
  }

  /** @param {string[]} entities */
  of(entities) {
    return Promise.all(entities.map(async (entity) => {
      const part = this.partOf.get(entity) ?? 0;
      const loading = this.#parts.get(part) ?? this.#fetch(part);
      this.#parts.set(part, loading);
      return (await loading).filter((series) => series.entity === entity)[0];
    }));
  }
}

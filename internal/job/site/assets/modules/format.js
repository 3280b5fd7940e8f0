// Spells an indicator's times and values.
/** @import { Config, Point, Values } from "./values.js" */

const DAY = 86400e3;
const MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

/** Turns 2026-Q1 into Q1 2026, and 2026-01 into Jan 2026. @param {string} period */
const readable = (period) => period
  .replace(/^(\d{4})-M?(\d\d)$/, (_, year, month) => `${MONTHS[month - 1]} ${year}`)
  .replace(/^(\d{4})-([A-Z]\d+)$/, "$2 $1");

/** Periods for a table that names none, if its dates are the first days of months or of quarters. @param {Date[]} dates */
function calendarPeriods(dates) {
  if (dates.length < 3 || dates.some((date) => date.getUTCDate() !== 1)) return [];
  const months = dates.map((date) => 12 * date.getUTCFullYear() + date.getUTCMonth());
  const pace = Math.min(...months.slice(1).map((month, i) => month - months[i]));
  if (pace === 1) return dates.map((date) => date.toISOString().slice(0, 7));
  if (pace !== 3 || months.some((month) => month % 3)) return [];
  return dates.map((date) => `${date.getUTCFullYear()}-Q${date.getUTCMonth() / 3 + 1}`);
}

export class Format {
  #compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 8 });
  #full = new Intl.NumberFormat("en", { maximumSignificantDigits: 12 });
  #exact = new Intl.NumberFormat("en", { maximumSignificantDigits: 17 });
  #rounded;

  /** @param {Config} config @param {Values} values */
  constructor(config, { times, index }) {
    this.config = config;
    this.#rounded = new Intl.NumberFormat("en", config.decimals === null
      ? {
        minimumFractionDigits: 2, maximumFractionDigits: 2, minimumSignificantDigits: 5, maximumSignificantDigits: 5,
        roundingPriority: "morePrecision",
      }
      : { minimumFractionDigits: config.decimals, maximumFractionDigits: config.decimals });
    const periods = config.daily ? index.periods ?? calendarPeriods(times.map((time) => this.#date(time))) : [];
    /** The period that starts at each time, such as 2026-Q1. It is empty for days and years. */
    this.periods = new Map(periods.map((period, i) => [times[i], period]));
  }

  /** @param {number} time */
  #date(time) { return new Date((time + this.config.zero) * DAY); }

  /** @param {string} text */
  #withUnit(text) {
    const { unit } = this.config;
    if (/^[$£€¥]$/.test(unit)) return text.replace(/^-?/, (sign) => sign + unit);
    return text + (/^\p{L}/u.test(unit) ? " " : "") + unit;
  }

  /** @param {number} time */
  iso(time) { return this.config.daily ? this.#date(time).toISOString().split("T")[0] : String(time); }

  /** The opposite of iso, or NaN. @param {string} text */
  parse(text) { return this.config.daily ? Math.round(Date.parse(text) / DAY) - this.config.zero : parseInt(text, 10); }

  /** @param {number} time */
  time(time) {
    if (!this.config.daily) return time < 0 ? `${-time} BCE` : String(time);
    const period = this.periods.get(time);
    const date = this.#date(time);
    return period ? readable(period) : `${date.getUTCDate()} ${MONTHS[date.getUTCMonth()]} ${date.getUTCFullYear()}`;
  }

  /** @param {number} number */
  tick(number) { return this.#withUnit((Math.abs(number) >= 1e6 ? this.#compact : this.#full).format(number)); }

  /** A number of few digits, such as an exchange rate, was published that way and keeps them all. @param {number} number */
  number(number) {
    const short = this.config.decimals === null && (Number.isInteger(number) || Number(number.toPrecision(7)) === number);
    return this.#withUnit((short ? this.#exact : this.#rounded).format(number));
  }

  /** The point's text, where it has one, is exact. @param {Point | undefined} point */
  value(point) {
    const text = point?.text ?? (point?.number == null ? "No data" : this.number(point.number));
    return point?.status ? `${text} (${point.status})` : text;
  }
}

// Tells a gap in a series from its ordinary pace.

/** @type {Record<string, number>} */
const DAYS = { weekly: 7, monthly: 31, bimonthly: 62, quarterly: 92, "four-monthly": 123, semiannual: 184, annual: 366 };
const NEIGHBOURS = 5;

/** @param {number[]} steps */
const median = (steps) => steps.toSorted((a, b) => a - b)[(steps.length - 1) >> 1] ?? 0;

/**
 * The times that come after a gap. Without a stated frequency, the pace is that of the steps on either side,
 * so a series that turns from daily to weekly stays whole. Weekends and holidays are no gap in daily values.
 * @param {number[]} times @param {boolean} daily @param {string} frequency
 */
export function gapsIn(times, daily, frequency) {
  const steps = times.slice(1).map((time, i) => time - times[i]);
  const stated = daily ? { ...DAYS, daily: 1 }[frequency] : Number(frequency === "annual");
  return new Set(times.slice(1).filter((_, i) => {
    if (steps[i] <= (daily ? 7 : 1)) return false;
    const before = steps.slice(Math.max(0, i - NEIGHBOURS), i);
    const after = steps.slice(i + 1, i + 1 + NEIGHBOURS);
    // One or two steps at an end of the series set no pace of their own.
    const sides = [before, after].filter((side) => side.length > 2);
    const pace = stated || Math.max(median([...before, ...after]), ...sides.map(median));
    return pace > 0 && steps[i] > 1.5 * pace;
  }));
}

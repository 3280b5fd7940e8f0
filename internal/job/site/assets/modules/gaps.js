// Tells a gap in a series from its ordinary pace.

/** @type {Record<string, number>} */
const DAYS = { weekly: 7, monthly: 31, bimonthly: 62, quarterly: 92, "four-monthly": 123, semiannual: 184, annual: 366 };
const NEIGHBOURS = 5;

/** @param {number[]} steps */
const median = (steps) => steps.toSorted((a, b) => a - b)[(steps.length - 1) >> 1];

/** Months differ in length by a tenth. @param {number[]} steps */
const isSteady = (steps) => Math.max(...steps) <= 1.15 * Math.min(...steps);

/**
 * The times that come after a gap. Without a stated frequency, the pace is that of the steps around. Three long steps of about
 * one length are a new pace, so a series that turns from daily to weekly stays whole.
 * Weekends and holidays are no gap in daily values.
 * @param {number[]} times @param {boolean} daily @param {string} frequency
 */
export function gapsIn(times, daily, frequency) {
  const steps = times.slice(1).map((time, i) => time - times[i]);
  const stated = daily ? { ...DAYS, daily: 1 }[frequency] : Number(frequency === "annual");
  return new Set(times.slice(1).filter((_, i) => {
    if (steps[i] <= (daily ? 7 : 1)) return false;
    /** @param {number} pace */
    const keeps = (pace) => steps[i] <= 1.5 * pace;
    if (stated) return !keeps(stated);
    const runs = [i - 2, i - 1, i].filter((start) => start >= 0 && start + 3 <= steps.length).map((start) => steps.slice(start, start + 3));
    const around = [...steps.slice(Math.max(0, i - NEIGHBOURS), i), ...steps.slice(i + 1, i + 1 + NEIGHBOURS)];
    return around.length > 0 && !keeps(median(around)) && !runs.some((run) => run.every(keeps) && isSteady(run));
  }));
}

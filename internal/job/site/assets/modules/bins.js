// The classes of a map's legend.

const RISING = ["#fdf3c4", "#d5ebb4", "#97d3b9", "#52b6c2", "#2690bd", "#2161a8", "#1b3278"];
const FALLING = ["#fbd9c2", "#f0a07a", "#d35f43", "#9e2423"];

/** @typedef {{edges: number[], colours: string[]}} Bins Each edge is the lowest value of the next colour. */

/** Up to count round numbers that cut sizes into groups of about one size. @param {number[]} sizes @param {number} count */
function cuts(sizes, count) {
  const sorted = Float64Array.from(sizes).sort();
  if (!sorted.length) return [];
  const exact = Array.from({ length: count }, (_, i) => sorted[Math.floor(sorted.length * (i + 1) / (count + 1))]);
  /** @param {number} digits */
  const rounded = (digits) => [...new Set(exact.map((size) => Number(size.toPrecision(digits))))];
  const enough = Math.min(new Set(exact).size, count - 1);
  return [1, 2, 3, 4].map(rounded).find((edges) => edges.length >= enough) ?? rounded(6);
}

/** @param {string[]} colours @param {number} count */
const spread = (colours, count) => Array.from({ length: count }, (_, i) => colours[Math.round(i * (colours.length - 1) / (count - 1 || 1))]);

/** Negative numbers get colours of their own, which meet the others at zero. @param {number[]} numbers @returns {Bins} */
export function binsOf(numbers) {
  const positive = numbers.filter((number) => number > 0);
  const negative = numbers.filter((number) => number < 0).map((number) => -number);
  const above = cuts(positive, negative.length ? 4 : 6);
  const colours = spread(RISING, above.length + 1);
  if (!negative.length) return { edges: above, colours };
  const below = cuts(negative, Math.round(3 * Math.min(1, 2 * negative.length / numbers.length)));
  return {
    edges: [...below.map((size) => -size).reverse(), 0, ...above],
    colours: [...spread(FALLING, below.length + 1).reverse(), ...colours],
  };
}

/** @param {Bins} bins @param {number} number */
export const colourOf = ({ edges, colours }, number) => colours[edges.filter((edge) => edge <= number).length];

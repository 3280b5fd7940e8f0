// Saves what the page shows, as a CSV or as an image.
/** @import { Format } from "./format.js" */
/** @import { Series } from "./values.js" */

// A spreadsheet would run text that starts like a formula, unless an apostrophe comes first.
// The rule is that of the package csvcell, whose test looks for it here.
/** @param {string} text */
const isFormula = (text) => /^\s*[=+@-][\s\S]/.test(text) && !/^[+-][0-9.]+([eE][+-]?[0-9]+)?$/.test(text);
/** @param {string} text */
const cell = (text) => `"${isFormula(text) ? "'" : ""}${text.replaceAll('"', '""')}"`;
/** @param {string} selector */
const textOf = (selector) => document.querySelector(selector)?.textContent?.trim() ?? "";

/** The file is named after the indicator's title. @param {Blob} file @param {string} extension @param {boolean} sample */
function save(file, extension, sample) {
  const name = textOf("h1").toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu)?.join("-").slice(0, 120) ?? "indicator";
  const href = URL.createObjectURL(file);
  element("a", { href, download: `${sample ? "SAMPLE-" : ""}${name}.${extension}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

/** @param {Series[]} all @param {number[]} times @param {Format} format */
export function saveCSV(all, times, format) {
  const { config, periods } = format;
  const statuses = all.some(({ stored }) => stored.statuses);
  const header = ["entity", config.daily ? "date" : "year", cell(config.name), ...periods.size ? ["period"] : [], ...statuses ? ["status"] : []];
  const rows = all.flatMap((series) => times.flatMap((time) => {
    const point = series.get(time);
    if (!point) return [];
    const cells = [cell(series.entity), format.iso(time), config.text ? cell(point.text ?? "") : point.text ?? point.number ?? ""];
    if (periods.size) cells.push(cell(periods.get(time) ?? ""));
    if (statuses) cells.push(cell(point.status));
    return `${cells.join(",")}\n`;
  }));
  save(new Blob([`\ufeff${header.join(",")}\n`, rows.join("")], { type: "text/csv" }), "csv", config.sample);
}

/**
 * Puts the title above a picture, and its legend, notes and source line below.
 * @param {HTMLCanvasElement} picture @param {{colour: string, label: string}[]} legend @param {string} when @param {boolean} sample
 */
export function saveImage(picture, legend, when, sample) {
  const margin = 40;
  const width = Math.max(picture.width, 900);
  const scale = width / 900;
  const canvas = element("canvas", { width: width + 2 * margin });
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));

  // Draws everything, and returns the height that it took.
  function paint() {
    let y = margin;
    /** @param {{label: string, colour?: string}[]} pieces @param {number} points @param {string} ink @param {string} weight */
    function flow(pieces, points, ink, weight = "") {
      const size = points * scale;
      let x = 0;
      pen.font = `${weight} ${size}px ${getComputedStyle(document.body).fontFamily}`;
      for (const { label, colour } of pieces) {
        const indent = colour ? 1.2 * size : 0;
        const length = indent + pen.measureText(`${label} `).width;
        if (x && x + length > width) [x, y] = [0, y + 1.4 * size];
        pen.fillStyle = colour ?? ink;
        if (colour) pen.fillRect(margin + x, y + 0.2 * size, 0.9 * size, 0.9 * size);
        pen.fillStyle = ink;
        pen.fillText(label, margin + x + indent, y + size);
        x += length + indent;
      }
      if (pieces.length) y += 1.7 * size;
    }
    /** @param {string} text */
    const words = (text) => text.split(/\s+/).filter(Boolean).map((label) => ({ label }));
    pen.fillStyle = "#fff";
    pen.fillRect(0, 0, canvas.width, canvas.height);
    flow(words(textOf("h1")), 24, "#16253a", "bold");
    flow(words([textOf("#unit"), when].filter(Boolean).join(", ")), 14, "#566478");
    flow(words(textOf("figure .sample")), 14, "#8d1f2d", "bold");
    const height = picture.height * width / picture.width;
    pen.drawImage(picture, margin, y, width, height);
    y += height + 10;
    flow(legend, 13, "#16253a");
    flow(words(textOf("#message")), 12, "#566478");
    flow(words(textOf("figcaption")), 12, "#566478");
    return y + margin / 2;
  }
  canvas.height = paint(); // Setting the height clears the canvas.
  paint();
  canvas.toBlob((file) => file && save(file, "png", sample));
}

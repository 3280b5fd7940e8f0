// Draws series with uPlot, with their values under the pointer or the arrow keys.
"use strict";

const DAY = 86400;

const swatch = (colour) => {
  const dot = element("i", { className: "swatch" });
  dot.style.background = colour;
  return dot;
};

class Plot {
  constructor(frame, config, format) {
    Object.assign(this, { frame, config, format, tip: byId("tip") });
    frame.addEventListener("keydown", (event) => this.key(event));
    frame.addEventListener("blur", () => this.chart?.setCursor({ left: -10, top: -10 }));
    for (const type of ["pointerdown", "pointermove"]) {
      frame.addEventListener(type, (event) => {
        if (event.pointerType !== "touch" || !this.chart) return;
        const { left, width } = this.chart.over.getBoundingClientRect();
        this.chart.setCursor({ left: Math.min(Math.max(event.clientX - left, 0), width), top: 1 });
      });
    }
    new ResizeObserver(() => frame.clientWidth && this.chart?.setSize(this.size())).observe(frame);
  }

  size() { return { width: this.frame.clientWidth, height: this.frame.clientHeight }; }

  x(time) { return this.config.daily ? (time + this.config.zero) * DAY : time; }

  // lines are {entity, colour, points, gaps}, as in modules/values.js; times are those to draw, in order.
  draw(lines, times, log) {
    Object.assign(this, { lines, times });
    this.chart?.destroy();
    this.chart = undefined;
    this.tip.hidden = true;
    // uPlot joins a line across undefined, a time that only other lines have, and breaks it at null.
    const columns = lines.map(({ points }) => times.map((time) => {
      const number = points.get(time)?.number;
      return log && number <= 0 ? null : number;
    }));
    if (!columns.some((column) => column.some((number) => number != null))) return;
    const { daily, sample, partly } = this.config;
    const joins = lines.map((line, i) => joinsOf(line, columns[i], times));
    const margin = times.length === 1 ? 1 : 0;
    const axis = { stroke: "#566478", font: `12px ${getComputedStyle(this.frame).fontFamily}` };
    this.chart = new uPlot({
      ...this.size(),
      padding: [12, 28, 0, 0],
      legend: { show: false },
      cursor: { y: false, drag: { x: false, y: false }, points: { size: 8 } },
      tzDate: (seconds) => uPlot.tzDate(new Date(seconds * 1000), "Etc/UTC"),
      scales: {
        x: { time: daily, range: () => [this.x(times[0] - margin), this.x(times.at(-1) + margin)] },
        y: log ? { distr: 3 } : { range: (_, low, high) => valueRange(low, high) },
      },
      axes: [
        { ...axis, ...this.timeTicks(), size: 30, space: 72, grid: { show: false }, ticks: { stroke: "#c3cbd6", width: 1, size: 5 } },
        {
          ...axis, space: log ? 22 : 48, ticks: { show: false }, grid: { stroke: "#e6eaef", width: 1, ...(log && { filter: decades }) },
          values: (_, ticks) => ticks.map((tick) => tick === null ? "" : this.format.tick(tick)),
          size: (_, labels) => 14 + 7 * Math.max(2, ...(labels ?? []).map((label) => label.length)),
          ...(log && { filter: decades }),
        },
      ],
      series: [{}, ...lines.map(({ entity, colour }, i) => ({
        label: entity, stroke: colour, width: 2,
        points: { show: columns[i].filter((number) => number != null).length <= 30, size: 5, fill: colour, filter: () => lonely(columns[i], joins[i]) },
        gaps: (chart) => joins[i].filter(({ kind }) => kind !== "solid").map(({ from, to }) => [from, to].map((at) => Math.round(chart.valToPos(chart.data[0][at], "x", true)))),
      }))],
      hooks: {
        setCursor: [(chart) => this.hover(chart)], drawAxes: sample ? [(chart) => watermark(chart, partly ? "PARTLY SAMPLE" : "SAMPLE DATA")] : [],
        draw: [(chart) => lines.forEach((line, i) => drawMarked(chart, line, columns[i], joins[i], times))],
      },
    }, [times.map((time) => this.x(time)), ...columns], this.frame);
  }

  timeTicks() {
    if (!this.config.daily) {
      return { incrs: [1, 10, 100, 1e3, 1e4, 1e5, 1e6].flatMap((n) => [n, 2 * n, 5 * n]), values: (_, ticks) => ticks.map((tick) => this.format.time(tick)) };
    }
    if (this.format.periods.size) {
      // Ticks fall on periods, a round number of them apart.
      const splits = (chart) => {
        const most = Math.max(2, chart.bbox.width / uPlot.pxRatio / 80);
        const every = [1, 2, 4, 6, 12, 24, 60, 120, 240].find((n) => this.times.length / n <= most) ?? Math.ceil(this.times.length / most);
        return this.times.filter((_, i) => i % every === 0).map((time) => this.x(time));
      };
      return { splits, values: (_, ticks) => ticks.map((tick) => this.format.time(tick / DAY - this.config.zero)) };
    }
    const years = [1, 2, 5, 10, 25, 50, 100].map((n) => 365 * n);
    return {
      incrs: [1, 2, 7, 15, 30, 60, 90, 180, ...years].map((days) => days * DAY),
      values: [[365 * DAY, "{YYYY}"], [28 * DAY, "{MMM} {YYYY}"], [0, "{D} {MMM} {YY}"]],
    };
  }

  hover(chart) {
    const { idx, left } = chart.cursor;
    this.tip.hidden = idx == null;
    if (idx == null) return;
    const time = this.times[idx];
    const rows = this.lines.map((line) => ({ ...line, point: line.points.get(time) }));
    rows.sort((a, b) => (b.point?.number ?? -Number.MAX_VALUE) - (a.point?.number ?? -Number.MAX_VALUE));
    this.tip.replaceChildren(element("strong", {}, this.format.time(time)), ...rows.slice(0, 15).map(({ entity, colour, point }) =>
      element("div", {}, swatch(colour), element("span", {}, entity), element("data", { value: point?.number ?? "" }, this.format.value(point)))));
    if (rows.length > 15) this.tip.append(element("small", {}, `and ${rows.length - 15} more`));
    const at = chart.over.offsetLeft + left;
    const width = this.tip.offsetWidth;
    this.tip.style.left = `${Math.max(0, at + width + 14 < this.frame.clientWidth ? at + 14 : at - width - 14)}px`;
    this.spoken = `${this.format.time(time)}: ${rows.map(({ entity, point }) => `${entity} ${this.format.value(point)}`).join("; ")}`;
  }

  key(event) {
    if (!this.chart || event.altKey || event.ctrlKey || event.metaKey) return;
    const last = this.times.length - 1;
    const at = this.chart.cursor.idx;
    const leap = Math.ceil(last / 20);
    const step = { ArrowLeft: -1, ArrowRight: 1, PageUp: -leap, PageDown: leap }[event.key];
    const to = step === undefined ? { Home: 0, End: last }[event.key] : at == null ? last : Math.min(Math.max(at + step, 0), last);
    if (event.key === "Escape") this.chart.setCursor({ left: -10, top: -10 });
    if (to === undefined) return;
    event.preventDefault();
    this.chart.setCursor({ left: Math.max(0, this.chart.valToPos(this.x(this.times[to]), "x")), top: 1 });
    byId("readout").textContent = this.spoken;
  }
}

// decades keeps a log axis to powers of ten, where it spans enough of them.
function decades(_, ticks) {
  const powers = ticks.map((tick) => Math.abs(Math.log10(tick) - Math.round(Math.log10(tick))) < 1e-9 ? tick : null);
  return powers.filter(Boolean).length > 2 ? powers : ticks;
}

// valueRange starts at zero, unless that would flatten values that stay far from it, as exchange rates do.
function valueRange(low, high) {
  if (low === 0 && high === 0) return [0, 1];
  if (low > 0.4 * high && low < high) return uPlot.rangeNum(low, high, 0.1, true);
  return uPlot.rangeNum(Math.min(low, 0), Math.max(high, 0), 0.05, true);
}

// joinsOf says how each of a line's points is joined to the one before: solid, dashed where either has a status, or not at all.
function joinsOf({ points, gaps }, column, times) {
  const known = column.flatMap((number, i) => number === undefined ? [] : [i]);
  return known.slice(1).map((to, k) => {
    const from = known[k];
    const broken = gaps.has(times[to]) || column[from] === null || column[to] === null;
    return { from, to, kind: broken ? "gap" : points.get(times[from]).status || points.get(times[to]).status ? "dashed" : "solid" };
  });
}

// lonely lists the points that no line would show, or is null if there are none.
function lonely(column, joins) {
  const joined = new Set(joins.flatMap(({ from, to, kind }) => kind === "gap" ? [] : [from, to]));
  const alone = column.flatMap((number, i) => number == null || joined.has(i) ? [] : [i]);
  return alone.length && column.filter((number) => number != null).length > 30 ? alone : null;
}

// drawMarked draws forecasts, provisional values and the like: dashes, and hollow points where they have room.
function drawMarked(chart, { points, colour }, column, joins, times) {
  const { ctx } = chart;
  const ratio = uPlot.pxRatio;
  const place = (i) => [chart.valToPos(chart.data[0][i], "x", true), chart.valToPos(column[i], "y", true)];
  const marked = times.flatMap((time, i) => column[i] != null && points.get(time).status ? [i] : []);
  ctx.save();
  Object.assign(ctx, { strokeStyle: colour, fillStyle: "#fff", lineWidth: 2 * ratio, lineCap: "butt" });
  ctx.setLineDash([4 * ratio, 3 * ratio]);
  ctx.beginPath();
  joins.forEach(({ from, to, kind }, k) => {
    if (kind !== "dashed") return;
    if (joins[k - 1]?.kind !== "dashed") ctx.moveTo(...place(from));
    ctx.lineTo(...place(to));
  });
  ctx.stroke();
  ctx.setLineDash([]);
  for (const i of marked.length <= 40 ? marked : []) {
    ctx.beginPath();
    ctx.arc(...place(i), 3 * ratio, 0, 2 * Math.PI);
    ctx.fill();
    ctx.stroke();
  }
  ctx.restore();
}

// watermark is on the canvas, so that no copy of the picture is without it.
function watermark({ ctx, bbox }, text) {
  ctx.save();
  Object.assign(ctx, { font: `700 ${bbox.width / 10}px sans-serif`, fillStyle: "#10243e14", textAlign: "center", textBaseline: "middle" });
  ctx.fillText(text, bbox.left + bbox.width / 2, bbox.top + bbox.height * 0.62);
  ctx.restore();
}

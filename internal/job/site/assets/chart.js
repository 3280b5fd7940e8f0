// An indicator's page: what is shown, kept in the URL, and the controls that change it.
"use strict";

(async () => {
  const COLOURS = ["#1f66b0", "#c8452d", "#1b8a6b", "#8250b5", "#c78100", "#c2367e", "#2a9bbd", "#6b7f1e", "#8a5636", "#4b5568"];
  const MOST_ROWS = 3000;
  const config = JSON.parse(byId("config").textContent);
  const format = formats(config);
  const plot = byId("plot").plot = new Plot(byId("plot"), config, format);
  const say = (text) => { byId("message").textContent = text; };
  const failed = () => say("The values could not be loaded. They may have been updated: reload the page.");

  const index = await fetchJSON(config.file).catch(failed);
  if (!index) return;
  const partOf = new Map(index.entities.map((entity, i) => [entity, index.parts[i]]));
  const parts = new Map([[0, index]]);
  const decoded = new Map();

  async function pointsOf(entity) {
    const part = partOf.get(entity);
    if (!parts.has(part)) parts.set(part, fetchJSON(config.file.replace(/json$/, `${part}.json`)));
    const { series } = await Promise.resolve(parts.get(part)).catch((error) => {
      parts.delete(part);
      throw error;
    });
    if (!decoded.has(entity)) decoded.set(entity, decode(series.find((s) => s.entity === entity)));
    return decoded.get(entity);
  }

  // steps are pairs: a gap in time, and how many values in a row come after such a gap.
  function decode({ steps, numbers, texts }) {
    const points = new Map();
    for (let i = 0, time = 0; i < steps.length; i += 2) {
      for (let n = 0; n < steps[i + 1]; n++) points.set(time += steps[i], { number: numbers?.[points.size], text: texts?.[points.size] });
    }
    return points;
  }

  const query = new URLSearchParams(location.search);
  const known = (entities) => (entities ?? []).filter((entity) => partOf.has(entity));
  const timeOf = (name, otherwise) => {
    const time = format.parse(query.get(name) ?? "");
    return Number.isNaN(time) ? otherwise : Math.min(Math.max(time, config.first), config.last);
  };
  const state = {
    colours: new Map(), // of the chosen entities, in order
    log: query.get("scale") === "log",
    table: config.text || query.get("view") === "table",
    from: timeOf("from", config.first),
    to: timeOf("to", config.last),
  };
  state.from = Math.min(state.from, state.to);
  let unknown = query.getAll("entity").filter((entity) => entity && !partOf.has(entity));

  // An entity keeps its colour while others come and go.
  function choose(entity) {
    const used = [...state.colours.values()];
    if (!state.colours.has(entity)) state.colours.set(entity, COLOURS.find((colour) => !used.includes(colour)) ?? COLOURS[used.length % COLOURS.length]);
  }
  (query.has("entity") ? known(query.getAll("entity")) : known(known(config.chosen).length ? config.chosen : config.fallback)).forEach(choose);

  function address() {
    const entities = [...state.colours.keys()];
    const next = new URLSearchParams((entities.length ? entities : [""]).map((entity) => ["entity", entity]));
    if (state.log) next.set("scale", "log");
    if (state.table && !config.text) next.set("view", "table");
    if (state.from > config.first) next.set("from", format.iso(state.from));
    if (state.to < config.last) next.set("to", format.iso(state.to));
    return new URL(`?${next}`, location.href).href;
  }

  let turn = 0;
  let shown = { lines: [], times: [] };
  async function render() {
    const mine = ++turn;
    showControls();
    const lines = await Promise.all([...state.colours].map(async ([entity, colour]) => ({ entity, colour, points: await pointsOf(entity) }))).catch(failed);
    if (mine !== turn || !lines) return;
    const times = [...new Set(lines.flatMap(({ points }) => [...points.keys()]))].filter((time) => time >= state.from && time <= state.to).sort((a, b) => a - b);
    shown = { lines, times };
    if (state.table) showTable(shown); else plot.draw(lines, times, state.log);
    byId("legend").replaceChildren(...(state.table ? [] : lines).map(({ entity, colour }) => element("li", {}, swatch(colour), entity)));
    const dropped = state.log && !state.table && lines.some(({ points }) => times.some((time) => points.get(time)?.number <= 0));
    say([
      unknown.length && `No data for ${unknown.join(", ")}.`,
      !index.entities.length ? "This indicator has no values." : !lines.length ? "Choose a country or region." : !times.length && "No values in this period.",
      dropped && "A log scale leaves out zero and negative values.",
      state.table && times.length > MOST_ROWS && `These are the latest ${MOST_ROWS.toLocaleString("en")} rows; move the period to see others.`,
    ].filter(Boolean).join(" "));
  }

  function changed() {
    unknown = [];
    history.replaceState(null, "", address());
    render();
  }

  function showControls() {
    for (const [id, on] of [["log", state.log], ["show-chart", !state.table], ["show-table", state.table]]) byId(id).setAttribute("aria-pressed", on);
    byId("plot").hidden = state.table;
    byId("table").hidden = !state.table;
    byId("period").hidden = config.first === config.last;
    for (const end of ["from", "to"]) {
      Object.assign(byId(end), { min: config.first, max: config.last, value: state[end] }).setAttribute("aria-valuetext", format.time(state[end]));
      byId(`${end}-label`).textContent = format.time(state[end]);
      byId("period").style.setProperty(`--${end}`, `${100 * (state[end] - config.first) / (config.last - config.first)}%`);
    }
    // Where the thumbs meet at the end, the one that can still move is on top.
    byId("from").style.zIndex = state.from === config.last ? 1 : "";
  }

  function showTable({ lines, times }) {
    const className = config.text ? "" : "number";
    byId("table").replaceChildren(element("table", { className: "grid" },
      element("thead", {}, element("tr", {}, element("th", { scope: "col" }, config.daily ? "Date" : "Year"),
        ...lines.map(({ entity }) => element("th", { scope: "col", className }, entity)))),
      element("tbody", {}, ...times.slice(-MOST_ROWS).reverse().map((time) => element("tr", {}, element("th", { scope: "row" }, format.time(time)),
        ...lines.map(({ points }) => element("td", { className }, points.has(time) ? format.value(points.get(time)) : "")))))));
  }

  // The picker is one stop for Tab; the arrow keys move within it.
  function showEntities() {
    const wanted = fold(byId("find").value.trim());
    const rank = (entity) => !wanted ? Number(!state.colours.has(entity)) : fold(entity) === wanted ? 0 : fold(entity).startsWith(wanted) ? 1 : 2;
    const found = index.entities.filter((entity) => fold(entity).includes(wanted)).sort((a, b) => rank(a) - rank(b) || a.localeCompare(b, "en"));
    byId("entities").replaceChildren(...found.slice(0, 1000).map((entity, i) =>
      element("label", {}, element("input", { type: "checkbox", value: entity, checked: state.colours.has(entity), tabIndex: i ? -1 : 0 }), entity)));
    if (!found.length || found.length > 1000) byId("entities").append(element("small", {}, found.length ? "Type to find the others." : "Nothing matches."));
    byId("entities").scrollTop = 0;
  }

  const on = (id, type, handler) => byId(id)?.addEventListener(type, handler);
  const boxes = () => [...document.querySelectorAll("#entities input")];
  on("entities", "change", ({ target }) => {
    if (target.checked) choose(target.value); else state.colours.delete(target.value);
    changed();
  });
  on("find", "input", showEntities);
  on("find", "keydown", (event) => {
    if (event.key !== "Enter" || !event.target.value.trim() || !boxes().length) return;
    choose(boxes()[0].value);
    event.target.value = "";
    showEntities();
    changed();
  });
  document.querySelector(".picker").addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const stops = [byId("find"), ...boxes()];
    if (!step) return;
    event.preventDefault();
    stops[stops.indexOf(event.target) + step]?.focus();
  });
  on("clear", "click", () => { state.colours.clear(); showEntities(); changed(); });
  on("log", "click", () => { state.log = !state.log; state.table = false; changed(); });
  on("show-chart", "click", () => { state.table = false; changed(); });
  on("show-table", "click", () => { state.table = true; changed(); });
  on("from", "input", ({ target }) => { state.from = Math.min(target.valueAsNumber, state.to); render(); });
  on("to", "input", ({ target }) => { state.to = Math.max(target.valueAsNumber, state.from); render(); });
  on("period", "change", changed); // browsers limit how often the address may change

  for (const [id, text] of [["share", address], ["copy-citation", () => `${byId("citation").textContent} ${address()}`]]) {
    const label = byId(id).textContent;
    on(id, "click", async ({ target }) => {
      try {
        await navigator.clipboard.writeText(text());
        target.textContent = "Copied";
        setTimeout(() => { target.textContent = label; }, 1500);
      } catch { // a page served over plain HTTP has no clipboard
        prompt("Copy this:", text());
      }
    });
  }

  // A spreadsheet would run text that starts like a formula, unless an apostrophe comes first.
  // The rule is that of the package csvcell, whose test looks for it here.
  const isFormula = (text) => /^\s*[=+@-][\s\S]/.test(text) && !/^[+-][0-9.]+([eE][+-]?[0-9]+)?$/.test(text);
  const cell = (text) => `"${isFormula(text) ? "'" : ""}${text.replaceAll('"', '""')}"`;
  on("download", "click", () => {
    const rows = shown.lines.flatMap(({ entity, points }) => shown.times.filter((time) => points.has(time)).map((time) => {
      const { number, text } = points.get(time);
      return `${cell(entity)},${format.iso(time)},${config.text ? cell(text) : text ?? number ?? ""}\n`;
    }));
    const file = new Blob([`\ufeffentity,${config.daily ? "date" : "year"},${cell(config.name)}\n`, rows.join("")], { type: "text/csv" });
    const href = URL.createObjectURL(file);
    element("a", { href, download: `${config.sample ? "SAMPLE-" : ""}${config.name}.csv` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  });

  showEntities();
  render();
})();

// The home page's search, over search.json.
"use strict";

(() => {
  const MOST = 100;
  const input = byId("query");
  let index;

  const modules = new URL(`${new URL(document.currentScript.src).searchParams.get("v")}/`, document.currentScript.src);

  async function load() {
    const [hits, { finder }] = await Promise.all([fetchJSON("search.json", { cache: "no-cache" }), import(`${modules}finder.js`)]);
    for (const hit of hits) hit.parent = hits[hit.dataset];
    return finder(hits);
  }

  const badge = (kind, text) => element("span", { className: `badge ${kind}` }, text);

  function row({ hit, address }) {
    const { parent } = hit;
    const status = element("p", { className: "status" });
    if (parent.failed) status.append(badge("stale", "Last build failed"));
    else if (parent.stale) status.append(badge("stale", "Stale: needs a rebuild"));
    else if (overdue(parent.due)) status.append(badge("stale", "Stale: update overdue"));
    else if (!parent.sample || parent.partly) status.append(badge("fresh", "Up to date"));
    if (parent.sample) status.append(badge("sample", parent.partly ? "Partly sample data" : "Sample data"));
    if (parent.updated) status.append(element("span", { className: "quiet" }, `Updated ${parent.updated}`));
    const about = element("div", {}, element("a", { href: address() }, hit.title));
    if (hit !== parent && hit.detail) about.append(element("small", {}, hit.detail));
    about.append(element("small", {}, hit === parent ? `Dataset · ${hit.detail}` : `Indicator · ${parent.title}`));
    return element("li", {}, about, status);
  }

  async function search() {
    let find = () => [];
    try {
      if (input.value.trim()) find = await (index ??= load());
    } catch {
      index = undefined;
      byId("found").textContent = "The search index could not be loaded. These pages must come from a web server.";
      return;
    }
    const query = input.value.trim();
    const found = query ? find(query) : [];
    byId("browse").hidden = query !== "";
    byId("results").hidden = found.length === 0;
    byId("results").replaceChildren(...found.slice(0, MOST).map(row));
    const count = `${found.length.toLocaleString("en")} ${found.length === 1 ? "result" : "results"}`;
    byId("found").textContent = query && `${found.length ? count : "Nothing found"} for “${query}”${found.length > MOST ? `; these are the best ${MOST}` : ""}`;
    history.replaceState(null, "", query ? `?${new URLSearchParams({ q: query })}` : location.pathname + location.hash);
  }

  input.addEventListener("input", search);
  // The index is made while the reader types the first word.
  input.addEventListener("focus", () => (index ??= load()).catch(() => { index = undefined; }));
  byId("search").addEventListener("submit", (event) => {
    event.preventDefault();
    search().then(() => document.querySelector("#results a")?.focus());
  });
  byId("main").addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const stops = [input, ...document.querySelectorAll("#results a")];
    const at = stops.indexOf(event.target);
    if (!step || at < 0) return;
    event.preventDefault();
    stops[at + step]?.focus();
  });
  input.value = new URLSearchParams(location.search).get("q") ?? input.value;
  search();
})();

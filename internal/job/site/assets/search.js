// The home page's search, over search.json.
"use strict";

(() => {
  const MOST = 100;
  const input = byId("query");
  let index;

  const wordsOf = (text) => fold(text).split(/[^\p{L}\p{N}]+/u).filter(Boolean);
  const spaced = (text) => ` ${wordsOf(text).join(" ")} `;

  async function load() {
    const hits = await fetchJSON("search.json", { cache: "no-cache" });
    for (const hit of hits) {
      hit.parent = hits[hit.dataset];
      hit.inTitle = spaced(hit.title);
      hit.inText = spaced(`${hit.detail} ${hit.words}`);
    }
    return hits;
  }

  // Every word must be found. A title counts for more than other text, and that for more than the dataset's.
  function score(hit, words) {
    let total = 0;
    for (const word of words) {
      const start = ` ${word}`;
      const found = [
        hit.inTitle.includes(start), hit.inText.includes(start), hit.inTitle.includes(word),
        hit.parent.inTitle.includes(start) || hit.parent.inText.includes(start),
      ].indexOf(true);
      if (found < 0) return 0;
      total += [8, 4, 2, 1][found];
    }
    const phrase = ` ${words.join(" ")} `;
    if (hit.inText.includes(phrase) && hit.words.startsWith(`${input.value.trim()} `)) total += 100; // a column's very name
    return total + (hit.inTitle.includes(phrase) ? 4 : 0) + 1 / hit.inTitle.length;
  }

  const badge = (kind, text) => element("span", { className: `badge ${kind}` }, text);

  function row(hit) {
    const { parent } = hit;
    const status = element("p", { className: "status" },
      parent.stale ? badge("stale", "Stale: needs a rebuild") : overdue(parent.due) ? badge("stale", "Stale: update overdue") : badge("fresh", "Up to date"));
    if (parent.sample) status.append(badge("sample", "Sample data"));
    if (parent.updated) status.append(element("span", { className: "quiet" }, `Updated ${parent.updated}`));
    const about = element("div", {}, element("a", { href: hit.page }, hit.title));
    if (hit !== parent && hit.detail) about.append(element("small", {}, hit.detail));
    about.append(element("small", {}, hit === parent ? `Dataset · ${hit.detail}` : `Indicator · ${parent.title}`));
    return element("li", {}, about, status);
  }

  async function search() {
    let hits = [];
    try {
      if (input.value.trim()) hits = await (index ??= load());
    } catch {
      index = undefined;
      byId("found").textContent = "The search index could not be loaded. These pages must come from a web server.";
      return;
    }
    const query = input.value.trim();
    const words = wordsOf(query);
    const found = hits.map((hit) => [score(hit, words), hit]).filter(([points]) => points > 0 && words.length).sort((a, b) => b[0] - a[0]);
    byId("browse").hidden = query !== "";
    byId("results").hidden = found.length === 0;
    byId("results").replaceChildren(...found.slice(0, MOST).map(([, hit]) => row(hit)));
    const count = `${found.length.toLocaleString("en")} ${found.length === 1 ? "result" : "results"}`;
    byId("found").textContent = query && `${found.length ? count : "Nothing found"} for “${query}”${found.length > MOST ? `; these are the best ${MOST}` : ""}`;
    history.replaceState(null, "", query ? `?${new URLSearchParams({ q: query })}` : location.pathname + location.hash);
  }

  input.addEventListener("input", search);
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

// Ranks the lines of search.json. MiniSearch finds each word, despite typos and endings; indicators with the most words win.
import MiniSearch from "./vendor/minisearch/index.js";
import { stemmer } from "./vendor/stemmer/index.js";
import { loadPlaces } from "./places.js";

/**
 * @typedef {{title: string, page: string, dataset: number, detail: string, words: string, column?: string, about?: string,
 *   ditto?: boolean, entities?: string[]}} Hit See search.go.
 */

const FILLERS = new Set("a an and are at by for from how in is many much of on the to was were what with".split(" "));

/** @param {string} text */
const wordsOf = (text) => fold(text).split(/[^\p{L}\p{N}]+/u).filter(Boolean);

/** @param {Hit[]} hits */
export async function finder(hits) {
  const places = await loadPlaces();
  // Each distinct word is one document, with the texts that hold it. That is several times quicker to index than the texts themselves.
  /** @type {Map<string, number[]>} */
  const textsWith = new Map();
  /** @type {Map<string, number>} */
  const ids = new Map();
  /** @param {string} text */
  function idOf(text) {
    const known = ids.get(text);
    if (known !== undefined) return known;
    const id = ids.size;
    ids.set(text, id);
    for (const word of wordsOf(text)) {
      const texts = textsWith.get(word);
      if (!texts) textsWith.set(word, [id]); else if (texts.at(-1) !== id) texts.push(id);
    }
    return id;
  }

  /** A name with its short forms, such as UK. @param {string} entity */
  const namesOf = (entity) => [entity, ...(places.find(entity)?.aliases ?? []).filter((alias) => alias.length <= 4)];
  const entityIds = hits.map(({ entities }) => idOf((entities ?? []).flatMap(namesOf).join(" ")));
  let about = "";
  const lines = hits.map((hit, i) => {
    const parent = hits[hit.dataset];
    if (!hit.ditto) about = hit.about ?? "";
    const texts = [hit.title, hit.detail, hit.words, parent.title, parent.words, about, parent.about ?? ""].map(idOf);
    return { hit, texts: [...texts, entityIds[hit.dataset]], indicator: i !== hit.dataset };
  });
  const WEIGHTS = [8, 3, 3, 3, 2, 1.5, 1, 1]; // of those texts, in order

  const vocabulary = [...textsWith.keys()];
  const index = new MiniSearch({ fields: ["word"], processTerm: (word) => [...new Set([word, stemmer(word)])] });
  index.addAll(vocabulary.map((word, id) => ({ id, word })));

  /** How well each text holds a word, from 0 to 1. @param {string} word */
  function matchesOf(word) {
    const quality = new Float32Array(ids.size);
    const stem = stemmer(word);
    const fuzzy = word.length < 4 || /\d/.test(word) ? false : word.length < 6 ? 1 : 2;
    const found = index.search(word, { prefix: (term) => term === word, fuzzy }).map(({ id }) => vocabulary[id]);
    // A word that the catalogue has is no typo, or Iran would find Iraq.
    const real = found.filter((other) => stemmer(other) === stem || other.startsWith(word));
    for (const other of real.length ? real : found) {
      const likeness = other === word ? 1 : stemmer(other) === stem ? 0.9 : 0.6;
      for (const id of textsWith.get(other) ?? []) quality[id] = Math.max(quality[id], likeness);
    }
    return quality;
  }

  /** The best lines first, each with its address. @param {string} query */
  return function find(query) {
    const all = wordsOf(query);
    const meaningful = all.filter((word) => !FILLERS.has(word));
    const matches = [...new Set(meaningful.length ? meaningful : all)].map(matchesOf);
    const scored = lines.map(({ hit, texts, indicator }) => {
      const points = matches.map((quality) => texts.reduce((best, id, i) => Math.max(best, quality[id] * WEIGHTS[i]), 0));
      const score = points.reduce((sum, each) => sum + each, 0) + (hit.column === query ? 100 : 0) + 1 / (1 + hit.title.length);
      return { hit, indicator, score, words: points.filter(Boolean).length };
    });
    // Extra words are forgiven: a line may lack one that the best line has, if it still holds most of the query.
    const most = scored.reduce((best, { words }) => Math.max(best, words), 1);
    const needed = most > 2 ? most - 1 : most;
    const found = scored.filter(({ words }) => words >= needed);
    found.sort((a, b) => Number(b.indicator) - Number(a.indicator) || b.words - a.words || b.score - a.score);

    const phrase = ` ${all.join(" ")} `;
    /** @param {string} entity */
    const isNamed = (entity) => namesOf(entity).some((name) => phrase.includes(` ${wordsOf(name).join(" ")} `));
    /** An indicator opens on the entities that the query names. @param {Hit} hit */
    const address = (hit) => {
      const named = hit.column ? (hits[hit.dataset].entities ?? []).filter(isNamed) : [];
      return named.length ? `${hit.page}?${new URLSearchParams(named.map((entity) => ["entity", entity]))}` : hit.page;
    };
    return found.map(({ hit }) => ({ hit, address: () => address(hit) }));
  };
}

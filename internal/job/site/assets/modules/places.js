// What is known of countries and regions: their other names, and which are countries.

/** @typedef {{name: string, country: boolean, alpha3: string, codes: string[] | null, aliases: string[] | null}} Place */

export class Places {
  /** @type {Map<string, Place | undefined>} */
  #byName = new Map();

  /** @param {Place[]} places */
  constructor(places) {
    for (const place of places) {
      // An alias of two places, such as "Congo", stands for neither.
      for (const alias of new Set(place.aliases?.map(fold))) this.#byName.set(alias, this.#byName.has(alias) ? undefined : place);
    }
    for (const place of places) this.#byName.set(fold(place.name), place);
    this.byAlpha3 = new Map(places.filter(({ alpha3 }) => alpha3).map((place) => [place.alpha3, place]));
  }

  /** Codes of two letters are left out, since CA may as well be California. @param {string} entity */
  find(entity) { return this.#byName.get(fold(entity)) ?? this.byAlpha3.get(entity); }

  /** Everything else that a reader may type for an entity. @param {string} entity */
  spellings(entity) {
    const place = this.find(entity);
    return place ? [place.name, ...place.codes ?? [], ...place.aliases ?? []] : [];
  }
}

/** The workspace's regions or, where it has none, the countries of ISO 3166. */
export async function loadPlaces() {
  /** @type {Place[] | null} */
  const own = await fetchJSON(new URL("../../places.json", import.meta.url), { cache: "no-cache" });
  return new Places(own ?? await fetchJSON(new URL("vendor/i18n-iso-countries/countries.json", import.meta.url)));
}

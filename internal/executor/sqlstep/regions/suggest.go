package regions

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/etl/etl/internal/platform/suggest"
)

// Suggest ranks the regions that a raw name may mean.
func (a *Atlas) Suggest(raw string, limit int) []suggest.Match {
	var ranked []suggest.Match
	for _, m := range suggest.Rank(fold(raw), slices.Collect(maps.Keys(a.byName)), len(a.byName)) {
		m.Name = a.byName[m.Name]
		if !slices.ContainsFunc(ranked, func(r suggest.Match) bool { return r.Name == m.Name }) {
			ranked = append(ranked, m)
		}
	}
	// By letters alone, "Korea, Dem. Rep." is nearest to "Congo, Dem. Rep.".
	if words := wordsOf(fold(raw)); len(words) > 1 {
		for i, m := range ranked {
			ranked[i].Score = (m.Score + a.share(words, m.Name)) / 2
		}
		slices.SortStableFunc(ranked, func(a, b suggest.Match) int { return cmp.Compare(b.Score, a.Score) })
	}
	return ranked[:min(limit, len(ranked))]
}

func wordsOf(name string) []string {
	return strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// share is the part of words that begin a word in some name of the region.
func (a *Atlas) share(words []string, region string) float64 {
	var known []string
	for alias, name := range a.byName {
		if name == region {
			known = append(known, wordsOf(alias)...)
		}
	}
	found := 0
	for _, word := range words {
		if slices.ContainsFunc(known, func(k string) bool { return strings.HasPrefix(k, word) }) {
			found++
		}
	}
	return float64(found) / float64(len(words))
}

// Package suggest ranks known names by how close they are to a mistyped one.
package suggest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Match is a candidate and its similarity, from 0 to 1.
type Match struct {
	Name  string
	Score float64
}

const minScore = 0.5

// Rank returns up to limit candidates that resemble name, closest first.
func Rank(name string, candidates []string, limit int) []Match {
	name = strings.ToLower(name)
	var matches []Match
	for _, c := range candidates {
		if s := similarity(name, strings.ToLower(c)); s >= minScore {
			matches = append(matches, Match{c, s})
		}
	}
	slices.SortFunc(matches, func(a, b Match) int {
		return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.Name, b.Name))
	})
	matches = slices.Compact(matches)
	return matches[:min(limit, len(matches))]
}

// Near is Rank without the scores.
func Near(name string, candidates []string, limit int) []string {
	var names []string
	for _, m := range Rank(name, candidates, limit) {
		names = append(names, m.Name)
	}
	return names
}

// Hint returns "; did you mean X?" for the closest candidate, or "".
func Hint(name string, candidates []string) string {
	if near := Near(name, candidates, 1); len(near) > 0 {
		return "; did you mean " + near[0] + "?"
	}
	return ""
}

func similarity(a, b string) float64 {
	if len(a) > len(b) {
		a, b = b, a
	}
	if a == "" {
		return 0
	}
	score := 1 - float64(levenshtein.ComputeDistance(a, b))/float64(len(b))
	// Official names often wrap the usual one: "Bolivia (Plurinational State of)".
	if len(a) >= 4 && strings.Contains(b, a) {
		score = max(score, 0.7+0.25*float64(len(a))/float64(len(b)))
	}
	return score
}

// Package regions harmonises country names, and writes the SQL for region aggregates.
package regions

import (
	"cmp"
	"context"
	"database/sql"
	"maps"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/platform/suggest"
)

// The tables that the helpers look for among a step's inputs.
const (
	RegionsTable    = "regions"
	IncomeTable     = "income_groups"
	PopulationTable = "population"
)

// World is the region of every country.
const World = "World"

// Region is a row of the regions dataset.
type Region struct {
	Name       string
	Type       string   // country, continent, income_group or aggregate
	MemberOf   []string // its continent, and other aggregates
	Successors []string // codes
}

// Atlas is the regions dataset. The zero Atlas knows no region.
type Atlas struct {
	Regions []Region
	byCode  map[string]string // as written, since "no" and "per" are words
	byName  map[string]string // folded
}

// LoadAtlas reads the regions table that the SQL name table stands for.
func LoadAtlas(ctx context.Context, conn *duck.Conn, table string) (*Atlas, error) {
	a := &Atlas{byCode: map[string]string{}, byName: map[string]string{}}
	const separator = "\x1f"
	query := `SELECT name, region_type, array_to_string([code, iso_alpha2, iso_alpha3], chr(31)), array_to_string(aliases, chr(31)),
		array_to_string(list_prepend(continent, member_of), chr(31)), array_to_string(successors, chr(31)) FROM ` + table + ` ORDER BY name`
	err := conn.EachRow(ctx, query, func(cells []sql.NullString) error {
		list := func(i int) []string {
			return strings.FieldsFunc(cells[i].String, func(r rune) bool { return string(r) == separator })
		}
		name := cells[0].String
		a.Regions = append(a.Regions, Region{name, cells[1].String, list(4), list(5)})
		for _, code := range list(2) {
			a.byCode[code] = name
		}
		for _, alias := range append(list(3), name) {
			a.byName[fold(alias)] = name
		}
		return nil
	})
	return a, err
}

// Lookup returns the region that a name, alias or code stands for.
func (a *Atlas) Lookup(raw string) (name string, found bool) {
	name, found = a.byCode[strings.TrimSpace(raw)]
	if !found {
		name, found = a.byName[fold(raw)]
	}
	return name, found
}

func (a *Atlas) isCountry(name string) bool {
	return slices.ContainsFunc(a.Regions, func(r Region) bool { return r.Name == name && r.Type == "country" })
}

// fold removes what never tells two countries apart: case, accents, spacing and the shape of an apostrophe.
func fold(name string) string {
	return strings.Join(strings.Fields(strings.Map(func(r rune) rune {
		switch {
		case unicode.Is(unicode.Mn, r):
			return -1
		case r == '’' || r == '‘' || r == '`' || r == '´':
			return '\''
		}
		return unicode.ToLower(r)
	}, norm.NFD.String(name))), " ")
}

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

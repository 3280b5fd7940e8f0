// Package regions harmonises country names, and writes the SQL for region aggregates.
package regions

import (
	"cmp"
	"context"
	"database/sql"
	"slices"
	"strings"
	"sync"

	"github.com/etl/etl/internal/model/meta"
	"github.com/etl/etl/internal/platform/duck"
)

// The tables that the helpers look for among a step's inputs.
const (
	RegionsTable    = "regions"
	IncomeTable     = "income_groups"
	PopulationTable = "population"
)

// World is the region of every country.
const World = "World"

// otherType marks a place such as Scotland, which has a standard name but counts towards no region.
const otherType = "other"

// Region is a row of the regions dataset.
type Region struct {
	Name       string
	Type       string   // country, continent, income_group, aggregate or other
	MemberOf   []string // its continent, and other aggregates
	Successors []string // codes
	Alpha3     string   // its code in ISO 3166, if any
	Codes      []string
	Aliases    []string
}

// Atlas is the regions dataset. The zero Atlas knows no region.
type Atlas struct {
	Regions []Region
	byCode  map[string]string // as written, since "no" and "per" are words
	byName  map[string]string // folded

	indexOnce sync.Once
	words     wordIndex
}

// LoadAtlas reads the regions table that the SQL name table stands for.
func LoadAtlas(ctx context.Context, conn *duck.Conn, table string) (*Atlas, error) {
	a := &Atlas{byCode: map[string]string{}, byName: map[string]string{}}
	const separator = "\x1f"
	query := `SELECT name, region_type, array_to_string([code, iso_alpha2, iso_alpha3], chr(31)), array_to_string(aliases, chr(31)),
		array_to_string(list_prepend(continent, member_of), chr(31)), array_to_string(successors, chr(31)), iso_alpha3
		FROM ` + table + ` ORDER BY name`
	err := conn.EachRow(ctx, query, func(cells []sql.NullString) error {
		list := func(i int) []string {
			return strings.FieldsFunc(cells[i].String, func(r rune) bool { return string(r) == separator })
		}
		name := cells[0].String
		r := Region{
			Name: name, Type: cells[1].String, Codes: list(2), Aliases: list(3),
			MemberOf: list(4), Successors: list(5), Alpha3: cells[6].String,
		}
		a.Regions = append(a.Regions, r)
		for _, code := range r.Codes {
			a.byCode[code] = name
		}
		for _, alias := range append(slices.Clone(r.Aliases), name) {
			a.byName[fold(alias)] = name
		}
		return nil
	})
	return a, err
}

// Lookup returns the region that a name, alias or code stands for. It never goes by likeness.
func (a *Atlas) Lookup(raw string) (name string, found bool) {
	name = a.named(raw)
	if name != "" {
		return name, true
	}
	// Two names for one region leave no doubt, as in "KEN: Kenya" and "Myanmar (Burma)".
	if at := strings.IndexAny(raw, ":(/"); at > 0 {
		name = a.named(raw[:at])
		if name != "" && name == a.named(strings.TrimRight(raw[at+1:], ") ")) {
			return name, true
		}
	}
	return "", false
}

// named returns the region that has a code or a spelling, or "".
func (a *Atlas) named(raw string) string {
	raw = strings.TrimSpace(raw)
	if name := cmp.Or(a.byCode[raw], a.byName[fold(raw)]); name != "" {
		return name
	}
	if len(raw) == 3 && raw == strings.ToLower(raw) && !isEnglish(raw) {
		return a.byCode[strings.ToUpper(raw)]
	}
	return a.index().byKey[wordKey(wordsOf(raw))]
}

// wordIndex holds every name and alias as words.
type wordIndex struct {
	spellings   []spelling
	byKey       map[string]string   // from wordKey to a region, or to "" if two regions share it
	regionsWith map[string][]string // by word
}

type spelling struct {
	region string
	words  []string
}

// index is made when first needed, since most steps have only names that match as they are.
func (a *Atlas) index() *wordIndex {
	a.indexOnce.Do(func() {
		a.words = wordIndex{byKey: map[string]string{"": "", doubtfulKey: ""}, regionsWith: map[string][]string{}}
		for alias, region := range a.byName {
			a.words.add(wordsOf(alias), region)
		}
	})
	return &a.words
}

func (x *wordIndex) add(words []string, region string) {
	// "Serbia and Montenegro" is also written "Serbia-Montenegro".
	for _, key := range []string{wordKey(words), wordKey(withoutAnd(words))} {
		if other, taken := x.byKey[key]; taken && other != region {
			x.byKey[key] = ""
		} else {
			x.byKey[key] = region
		}
	}
	x.spellings = append(x.spellings, spelling{region, withoutAnd(words)})
	for _, word := range words {
		x.regionsWith[word] = meta.Union(x.regionsWith[word], region)
	}
}

func (a *Atlas) isCountry(name string) bool {
	return slices.ContainsFunc(a.Regions, func(r Region) bool { return r.Name == name && r.Type == "country" })
}

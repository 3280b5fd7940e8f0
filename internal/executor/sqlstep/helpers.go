package sqlstep

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/etl/etl/internal/executor/sqlstep/regions"
	"github.com/etl/etl/internal/executor/sqlstep/sqltext"
	"github.com/etl/etl/internal/model/meta"
	"github.com/etl/etl/internal/platform/yamlfile"
)

// helper is a function that etl adds to SQL. It has one of macro, register and expand.
type helper struct {
	name string
	// macro is what follows the name in CREATE MACRO. It may call other helpers, and
	// lineage runs through it. Its text is part of every table key.
	macro string
	// register adds a function that is written in Go to a new database.
	register func(w *worker, name string) error
	// expand writes a call out as plain SQL before DuckDB sees it, so that
	// the call pays only for the rules that it uses, and lineage runs through.
	expand func(s *session, ctx context.Context, args []sqltext.Arg) (string, error)

	reads          []string // The input tables that it finds by itself, though the SQL does not name them.
	usesExclusions bool     // It gives effect to the step's list of excluded countries.
	keepsMetadata  bool     // The result of this Go function has the title and unit of its argument.
	yields         bool     // It gives way to an author's own macro or table of the same name.
}

// helpers is the only list of them. Steps, checks, 'etl check' and 'etl query' all get theirs from it.
func helpers() []helper {
	return append([]helper{
		{name: "is_excluded", macro: "(name) AS coalesce(_is_excluded(name), false)", usesExclusions: true},
		{name: "per_capita", macro: "(value, population) AS value / nullif(population, 0)"},
		{name: "per_100k", macro: "(value, population) AS value / (nullif(population, 0) / 1e5)"},
		{name: "per_million", macro: "(value, population) AS value / (nullif(population, 0) / 1e6)"},
		{name: "_is_excluded", register: registerIsExcluded},
		{name: harmonize, register: registerHarmonize, reads: []string{regions.RegionsTable},
			usesExclusions: true, keepsMetadata: true},
		{name: harmonizeAnywhere, register: registerHarmonize, keepsMetadata: true},
		{name: regions.IfNumber, macro: regions.IfNumberMacro},
		{name: "with_regions", expand: (*session).withRegions,
			reads: []string{regions.RegionsTable, regions.IncomeTable, regions.PopulationTable}},
		{name: "with_population", expand: (*session).withPopulation, reads: []string{regions.PopulationTable}},
	}, seriesHelpers()...)
}

// helperNames lists the helpers that have some property.
func helperNames(has func(helper) bool) (names []string) {
	for _, h := range helpers() {
		if has(h) {
			names = append(names, h.name)
		}
	}
	return names
}

// helperMacros is the SQL that defines the helpers which are macros.
func helperMacros() string {
	var sql strings.Builder
	for _, h := range helpers() {
		if h.macro != "" {
			sql.WriteString("CREATE MACRO " + h.name + h.macro + ";\n")
		}
	}
	return sql.String()
}

// HelperNeeds is what some SQL uses through helpers, without naming it.
type HelperNeeds struct {
	Tables     []string // by their names in any input
	Exclusions bool     // the step's list of excluded countries
}

// NeedsOfHelpers returns the needs of the helpers among names, which are in lower
// case, and of the helpers that those call.
func NeedsOfHelpers(names map[string]bool) HelperNeeds {
	var needs HelperNeeds
	for _, h := range helpers() {
		if !names[h.name] {
			continue
		}
		calls := mentions{}
		calls.add(sqltext.Split(builtinFile, h.macro, 1)...)
		delete(calls, h.name)
		inner := NeedsOfHelpers(calls)
		needs.Tables = meta.Union(needs.Tables, slices.Concat(h.reads, inner.Tables)...)
		needs.Exclusions = needs.Exclusions || h.usesExclusions || inner.Exclusions
	}
	return needs
}

// Reads reports whether a helper reads the input table of that name.
func (n HelperNeeds) Reads(table string) bool { return slices.Contains(n.Tables, table) }

// expand writes out the table helpers, and drops excluded rows wherever names are harmonised.
func (s *session) expand(ctx context.Context, st sqltext.Statement) (sqltext.Statement, error) {
	all := helpers()
	// It works from the end, so that a call inside another is written out first and earlier tokens stay put.
	for i := len(st.Tokens) - 1; i >= 0; i-- {
		token := st.Tokens[i]
		name := token.Name()
		at := slices.IndexFunc(all, func(h helper) bool { return h.expand != nil && h.name == name })
		if at < 0 {
			continue
		}
		call, ok := st.CallAt(i)
		if !ok {
			continue
		}
		standsForTable := st.CallsTableFunctionAt(i) && !st.At(i-1).Is(".")
		if all[at].yields && (!standsForTable || slices.Contains(s.ownMacros, name)) {
			continue
		}
		sql, err := all[at].expand(s, ctx, call.Args)
		if err != nil {
			return st, yamlfile.Errorf(st.File, token.Line, "%s: %w", name, err)
		}
		st = st.Apply(sqltext.Edit{Start: token.Start, End: st.Tokens[call.Last].End, With: sql})
	}
	return adjustHarmonize(st, len(s.names.Excluded) > 0, s.reusedMacros), nil
}

const builtinFile = "built-in macros"

// usedMacros returns the definitions that named leads to, each after those that it uses.
func (s *session) usedMacros(ctx context.Context, named mentions) ([]sqltext.Statement, error) {
	definitions := sqltext.Split(builtinFile, helperMacros(), 1)
	for _, file := range s.task.Macros {
		text, err := s.text(ctx, file)
		if err != nil {
			return nil, err
		}
		definitions = append(definitions, s.read(file.Name, text)...)
	}
	names := helperNames(func(h helper) bool { return h.macro == "" && !h.yields })
	byName := map[string]sqltext.Statement{}
	for _, st := range definitions {
		kind, at, _ := created(st)
		name := st.At(at).Name()
		if kind != "macro" && kind != "function" {
			return nil, yamlfile.Errorf(st.File, st.Line, "a macro file holds only CREATE MACRO statements")
		}
		if slices.Contains(names, name) {
			return nil, yamlfile.Errorf(st.File, st.Line, "%s is already defined in %s; rename one",
				name, cmp.Or(byName[name].File, builtinFile))
		}
		byName[name] = st
		names = append(names, name)
	}
	var used []sqltext.Statement
	var need func(name string)
	need = func(name string) {
		if name == harmonize {
			need("is_excluded") // adjustHarmonize may put it beside the call.
		}
		if name == "with_regions" {
			need(regions.IfNumber)
		}
		if st, defined := byName[name]; defined {
			delete(byName, name)
			for _, t := range st.Tokens {
				need(t.Name())
			}
			used = append(used, st)
		}
	}
	for _, name := range names {
		if named[name] {
			need(name)
		}
	}
	named.add(used...)
	return used, nil
}

package sqlstep

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/etl/etl/internal/executor/sqlstep/lineage"
	"github.com/etl/etl/internal/executor/sqlstep/regions"
	"github.com/etl/etl/internal/executor/sqlstep/sqltext"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/model/meta"
	"github.com/etl/etl/internal/platform/duck"
)

const (
	// harmonize is volatile to DuckDB, which therefore never shows it the names that an earlier filter drops.
	harmonize = "harmonize"
	// harmonizeAnywhere is not, since DuckDB refuses to reuse the alias of a volatile column.
	harmonizeAnywhere = "_harmonize"
)

func registerHarmonize(w *worker, name string) error {
	return w.Mapping(name, name == harmonize, func(raw string) string { return w.names.Harmonize(raw) })
}

func registerIsExcluded(w *worker, name string) error {
	return w.Predicate(name, func(raw string) bool { return w.names.IsExcluded(raw) })
}

// loadNames gives the worker's harmonize function this step's names.
func (s *session) loadNames(ctx context.Context, named mentions) error {
	s.names = &regions.Harmonizer{Atlas: &regions.Atlas{}, Stem: s.task.URI.Source()}
	needs := NeedsOfHelpers(named)
	for _, f := range s.task.Side {
		if err := s.names.Load(f.Name, func() (string, error) { return s.text(ctx, f) }); err != nil {
			return err
		}
		if len(s.names.Excluded) > 0 && !needs.Exclusions {
			return fmt.Errorf("%s would have no effect, since %s never calls harmonize; call it, or delete the file", f.Name, s.task.Code.Name)
		}
	}
	if !needs.Reads(regions.RegionsTable) {
		return nil
	}
	src, err := s.findInput(regions.RegionsTable, "name", "aliases")
	if src == nil {
		return err
	}
	query, err := s.rows(ctx, src)
	if err == nil {
		s.names.Atlas, err = regions.LoadAtlas(ctx, s.Conn, "("+query+")")
	}
	if err != nil {
		return fmt.Errorf("reading the regions of %s: %w", src.input.URI, err)
	}
	return nil
}

// tableArguments checks the arguments of a helper that takes a table, a year and the named options.
// It returns the options that were given.
func (s *session) tableArguments(args []sqltext.Arg, options ...string) (setting regions.Setting, given []sqltext.Arg, err error) {
	if len(args) == 0 || args[0].Name != "" || unbracketed(args[0].SQL) {
		return setting, nil, errors.New("its first argument is a table's name, or a query in brackets")
	}
	setting = regions.Setting{Table: args[0].Written, Year: "year", Names: s.names, Population: s.populationTable}
	if err := checkNamed(args[1:], meta.Union([]string{"year"}, options...)); err != nil {
		return setting, nil, err
	}
	for _, arg := range args[1:] {
		if arg.Name == "year" {
			setting.Year = arg.SQL
		} else {
			given = append(given, arg)
		}
	}
	return setting, given, nil
}

func (s *session) withPopulation(_ context.Context, args []sqltext.Arg) (string, error) {
	setting, _, err := s.tableArguments(args)
	if err != nil {
		return "", err
	}
	population, err := s.populationTable()
	return regions.WithPopulation(setting.Table, setting.Year, population), err
}

func (s *session) withRegions(ctx context.Context, args []sqltext.Arg) (string, error) {
	var options []string
	for _, field := range reflect.VisibleFields(reflect.TypeFor[regions.Aggregation]()) {
		options = append(options, field.Tag.Get("json"))
	}
	setting, given, err := s.tableArguments(args, options...)
	if err != nil {
		return "", err
	}
	if len(s.names.Atlas.Regions) == 0 {
		return "", errors.New("it needs the regions dataset; add that to the step's dependencies")
	}
	text, err := s.argumentsAsJSON(ctx, given)
	if err != nil {
		return "", err
	}
	var aggregation regions.Aggregation
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&aggregation); err != nil {
		return "", fmt.Errorf("write lists as ['a', 'b'], ratio as {'rate': ['a', 'b']} "+
			"and custom as {'Name': {add: ['a'], remove: ['b']}} (%w)", err)
	}
	if setting.Incomes, setting.CiteIncomes, err = s.incomes(ctx); err != nil {
		return "", err
	}
	return aggregation.SQL(setting)
}

func unbracketed(table string) bool {
	tokens := sqltext.Tokenize(table, 1)
	return len(tokens) > 0 && tokens[0].Is("select", "from", "with")
}

func (s *session) populationTable() (string, error) {
	src, err := s.findInput(regions.PopulationTable, "country", "year", "population")
	switch {
	case err != nil:
		return "", err
	case src == nil:
		return "", errors.New("it needs a population table with country, year and population; add that dataset to the step's dependencies")
	case !slices.Equal(slices.Sorted(slices.Values(src.key)), []string{"country", "year"}):
		return "", fmt.Errorf("the population of %s may have several rows for a country and year; "+
			"give it primary_key: [country, year], or join it yourself", src.input.URI)
	}
	src.schemas = meta.Union(src.schemas, src.full)
	return duck.Ident(src.full) + "." + duck.Ident(src.name), nil
}

// incomes returns each country's income group, or nil if the step has no such input, and the SQL that cites them.
func (s *session) incomes(ctx context.Context) (groups map[string]string, citation string, err error) {
	const column = "income_group"
	src, err := s.findInput(regions.IncomeTable, "country", column)
	if src == nil {
		return nil, "", err
	}
	query, err := s.rows(ctx, src)
	if err != nil {
		return nil, "", err
	}
	groups = map[string]string{}
	citation = lineage.Cite(dataset.Ref{Input: src.input.URI, Table: src.name, Column: column})
	return groups, citation, s.EachRow(ctx, "SELECT country, "+column+" "+query, func(cells []sql.NullString) error {
		if _, twice := groups[cells[0].String]; twice {
			return fmt.Errorf("%s lists %s more than once; give each country one income group", src.input.URI, cells[0].String)
		}
		groups[cells[0].String] = cells[1].String
		return nil
	})
}

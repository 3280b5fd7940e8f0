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

	"github.com/etl/etl/internal/executor/sqlstep/regions"
	"github.com/etl/etl/internal/executor/sqlstep/sqltext"
	"github.com/etl/etl/internal/model/meta"
	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/platform/suggest"
	"github.com/etl/etl/internal/platform/yamlfile"
)

// The table helpers are written out as plain SQL before DuckDB sees them, so
// that each call pays only for the rules that it uses, and lineage runs through.
const (
	withRegions    = "with_regions"
	withPopulation = "with_population"
)

// loadNames gives the worker's harmonize function this step's names.
func (s *session) loadNames(ctx context.Context, named mentions) error {
	s.names = &regions.Harmonizer{Atlas: &regions.Atlas{}, Stem: s.task.URI.Source()}
	for _, f := range s.task.Side {
		suffix := strings.TrimPrefix(f.Name, s.names.Stem)
		if suffix != regions.MappingSuffix && suffix != regions.ExcludedSuffix {
			continue
		}
		text, err := s.text(ctx, f)
		if err == nil && suffix == regions.MappingSuffix {
			err = regions.ParseJSON(f.Name, []byte(text), &s.names.Mapping)
		} else if err == nil {
			err = regions.ParseJSON(f.Name, []byte(text), &s.names.Excluded)
		}
		if err != nil {
			return err
		}
		if !named["harmonize"] && !named["is_excluded"] && len(s.names.Excluded) > 0 {
			return fmt.Errorf("%s would have no effect, since %s never calls harmonize; call it, or delete the file", f.Name, s.task.Code.Name)
		}
	}
	if !named["harmonize"] && !named[withRegions] {
		return nil
	}
	src, err := s.reference(regions.RegionsTable, "name", "aliases")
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

// expand writes out the table helpers, and drops excluded rows wherever names are harmonised.
func (s *session) expand(ctx context.Context, st sqltext.Statement) (sqltext.Statement, error) {
	// From the end, so that a call inside another is written out first and earlier tokens stay put.
	for i := len(st.Tokens) - 1; i >= 0; i-- {
		name := st.Tokens[i].Name()
		if name != withRegions && name != withPopulation {
			continue
		}
		call, ok := st.CallAt(i)
		if !ok {
			continue
		}
		sql, err := s.helper(ctx, name, call.Args)
		if err != nil {
			return st, yamlfile.Errorf(st.File, st.Tokens[i].Line, "%s: %w", name, err)
		}
		st = st.Apply(sqltext.Edit{Start: st.Tokens[i].Start, End: st.Tokens[call.Last].End, With: sql})
	}
	if len(s.names.Excluded) > 0 {
		st = dropExcluded(st)
	}
	return st, nil
}

func (s *session) helper(ctx context.Context, name string, args []sqltext.Arg) (string, error) {
	if len(args) == 0 || args[0].Name != "" || unbracketed(args[0].SQL) {
		return "", errors.New("its first argument is a table's name, or a query in brackets")
	}
	setting := regions.Setting{Table: args[0].Written, Year: "year", Names: s.names, Population: s.populationTable}
	valid := []string{"year"}
	if name == withRegions {
		for _, field := range reflect.VisibleFields(reflect.TypeFor[regions.Aggregation]()) {
			valid = meta.Union(valid, field.Tag.Get("json"))
		}
	}
	var fields []string
	for i, arg := range args[1:] {
		switch {
		case arg.Name == "":
			return "", fmt.Errorf("give %s a name, as in year := 2022", arg.SQL)
		case !slices.Contains(valid, arg.Name):
			return "", fmt.Errorf("it has no argument %s, only %s%s", arg.Name, strings.Join(valid, ", "), suggest.Hint(arg.Name, valid))
		case slices.ContainsFunc(args[:i+1], func(earlier sqltext.Arg) bool { return earlier.Name == arg.Name }):
			return "", fmt.Errorf("%s is given twice; merge the two", arg.Name)
		case arg.Name == "year":
			setting.Year = arg.SQL
		default:
			fields = append(fields, duck.Literal(arg.Name)+", "+arg.SQL)
		}
	}
	if name == withPopulation {
		population, err := s.populationTable()
		return regions.WithPopulation(setting.Table, setting.Year, population), err
	}

	if len(s.names.Atlas.Regions) == 0 {
		return "", errors.New("it needs the regions dataset; add that to the step's dependencies")
	}
	var text string
	if err := s.QueryRowContext(ctx, "SELECT json_object("+strings.Join(fields, ", ")+")::VARCHAR").Scan(&text); err != nil {
		return "", fmt.Errorf("its arguments must be constants, with names in quotes as in sum := ['cases']: %s", cause(err))
	}
	var aggregation regions.Aggregation
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&aggregation); err != nil {
		return "", fmt.Errorf("write lists as ['a', 'b'] and custom as {'Name': {add: ['a'], remove: ['b']}} (%w)", err)
	}
	var err error
	if setting.Incomes, err = s.incomes(ctx); err != nil {
		return "", err
	}
	return aggregation.SQL(setting)
}

func unbracketed(table string) bool {
	tokens := sqltext.Tokenize(table, 1)
	return len(tokens) > 0 && tokens[0].Is("select", "from", "with")
}

func (s *session) populationTable() (string, error) {
	src, err := s.reference(regions.PopulationTable, "country", "year", "population")
	switch {
	case err != nil:
		return "", err
	case src == nil:
		return "", errors.New("it needs a population table with country, year and population; add that dataset to the step's dependencies")
	case !slices.Equal(slices.Sorted(slices.Values(src.key)), []string{"country", "year"}):
		return "", fmt.Errorf("the population of %s may have several rows for a country and year; give it primary_key: [country, year], or join it yourself", src.input.URI)
	}
	src.schemas = meta.Union(src.schemas, src.full)
	return duck.Ident(src.full) + "." + duck.Ident(src.name), nil
}

// incomes returns each country's income group, or nil if the step has no such input.
func (s *session) incomes(ctx context.Context) (map[string]string, error) {
	src, err := s.reference(regions.IncomeTable, "country", "income_group")
	if src == nil {
		return nil, err
	}
	query, err := s.rows(ctx, src)
	if err != nil {
		return nil, err
	}
	groups := map[string]string{}
	return groups, s.EachRow(ctx, "SELECT country, income_group "+query, func(cells []sql.NullString) error {
		if _, twice := groups[cells[0].String]; twice {
			return fmt.Errorf("%s lists %s more than once; give each country one income group", src.input.URI, cells[0].String)
		}
		groups[cells[0].String] = cells[1].String
		return nil
	})
}

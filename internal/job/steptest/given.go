package steptest

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/etl/etl/internal/executor/sqlstep"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/platform/suggest"
	"github.com/etl/etl/internal/platform/yamlfile"
	"github.com/etl/etl/internal/tabular"
)

// label is a table's short name in SQL.
func label(in sqlstep.Input) string {
	short, _ := in.Schemas()
	return short + "." + in.Name
}

// standIn turns given rows into a table with the real one's columns, as far as those are known.
func (r *runner) standIn(ctx context.Context, s subject, file string, g given) (sqlstep.Input, error) {
	in, source, err := r.locate(ctx, s, g)
	if err != nil {
		return in, yamlfile.Errorf(file, g.line, "%w", err)
	}
	var own []duck.Column
	var spelled []row
	err = r.sql.Connect(ctx, func(conn *duck.Conn) (err error) {
		if in.Columns == nil {
			if in.Columns, err = g.guessColumns(ctx, conn, source, in); err != nil {
				return err
			}
		}
		if own, err = g.rows.among(label(in), in.Columns); err != nil {
			return err
		}
		spelled, err = g.rows.spelled(ctx, conn, own)
		return err
	})
	if err != nil {
		return in, yamlfile.Errorf(file, g.line, "%s", firstPart(err))
	}
	for i, cells := range g.rows.cells {
		for j, c := range cells {
			if c.valid && !spelled[i][j].Valid {
				return in, yamlfile.Errorf(g.rows.file, g.rows.lines[i], "%s.%s is %s, which cannot hold %q; correct the value",
					label(in), own[j].Name, own[j].Type, c.text)
			}
		}
	}
	in.Query = inKeyOrder(g.rows.selectAs(own, in.Columns), in.Key, own)
	return in, nil
}

// inKeyOrder sorts given rows as their table is stored, since that order decides ties. The key may be given only in part.
func inKeyOrder(query string, key []string, given []duck.Column) string {
	isLeftOut := func(name string) bool {
		return !slices.ContainsFunc(given, func(c duck.Column) bool { return c.Name == name })
	}
	key = slices.DeleteFunc(slices.Clone(key), isLeftOut)
	if len(key) == 0 {
		return query
	}
	return "FROM (" + query + " ORDER BY " + duck.Idents(key) + ", row_number() OVER ())"
}

// firstPart is an error's message without DuckDB's excerpt, which shows SQL that the author did not write.
func firstPart(err error) string {
	message, _, _ := strings.Cut(err.Error(), "\nLINE ")
	message, _, _ = strings.Cut(message, "\nDid you mean \"pg_") // That is a table of DuckDB's own.
	return strings.TrimSpace(message)
}

// locate finds the table that some rows stand for.
func (r *runner) locate(ctx context.Context, s subject, g given) (sqlstep.Input, *shape, error) {
	shapes := s.shapes
	if g.schema == sideSchema {
		side, task := &shape{known: true}, s.task
		task.Inputs = nil
		err := r.sql.Inspect(ctx, task, []string{g.table}, func(_ *duck.Conn, tables []sqlstep.Input) error {
			side.tables = tables
			return nil
		})
		if err != nil {
			return sqlstep.Input{}, nil, err
		}
		shapes = []*shape{side}
	}
	var matches []sqlstep.Input
	var owner *shape
	var unknown []*shape
	var names []string
	for _, found := range shapes {
		short, full := sqlstep.Input{From: found.from}.Schemas()
		inSchema := strings.EqualFold(g.schema, short) || strings.EqualFold(g.schema, full)
		for _, t := range found.tables {
			names = append(names, label(t))
			if inSchema && strings.EqualFold(t.Name, g.table) {
				matches, owner = append(matches, t), found
			}
		}
		// The tables of a script, or of a workbook, may have any names.
		if inSchema && !found.known && (len(found.tables) == 0 || found.from.Kind() == dag.Snapshot) {
			unknown = append(unknown, found)
		}
	}
	name := g.schema + "." + g.table
	switch {
	case len(matches) == 1:
		return matches[0], owner, nil
	case len(matches) > 1:
		_, full := matches[0].Schemas()
		return sqlstep.Input{}, nil, fmt.Errorf("%s is ambiguous; write the whole path, as in %s.%s", name, full, g.table)
	case len(unknown) > 0:
		at := slices.IndexFunc(unknown, func(found *shape) bool { return strings.HasPrefix(g.table, found.from.Name()) })
		owner = unknown[max(0, at)]
		return sqlstep.Input{From: owner.from, Name: g.table}, owner, nil
	}
	return sqlstep.Input{}, nil, fmt.Errorf("the step reads no table %s; it has %s%s",
		name, cmp.Or(strings.Join(names, ", "), "none of that kind"), suggest.Hint(name, names))
}

// guessColumns gives columns to a table whose real ones are not known. They are those under types and those of the rows.
func (g given) guessColumns(ctx context.Context, conn *duck.Conn, source *shape, in sqlstep.Input) ([]duck.Column, error) {
	var columns []duck.Column
	add := func(name, stated, inferred string) {
		if in.From.Kind() == dag.Snapshot || in.From.Channel() == dag.MeadowChannel {
			name = tabular.SnakeCase(name)
		}
		if !slices.ContainsFunc(columns, func(c duck.Column) bool { return strings.EqualFold(c.Name, name) }) {
			chosen := cmp.Or(source.declaredType(in.Name, name), stated, g.types[name], inferred)
			columns = append(columns, duck.Column{Name: name, Type: chosen})
		}
	}
	for i, name := range g.rows.columns {
		add(name, g.types[name], g.rows.inferred(i))
	}
	for _, name := range slices.Sorted(maps.Keys(g.types)) {
		add(name, g.types[name], "")
	}
	if len(columns) == 0 {
		return nil, fmt.Errorf("the columns of %s are not known here; write {rows: [], types: {a_column: INTEGER}}", label(in))
	}
	if len(g.types) == 0 {
		return columns, nil
	}
	// A type has many spellings, such as int and INTEGER, and DuckDB gives the usual one.
	described, err := conn.Describe(ctx, rows{}.selectAs(nil, columns))
	for i, c := range described {
		if columns[i].Type != "" {
			columns[i].Type = c.Type
		}
	}
	return columns, err
}

// ungiven explains the inputs that a test has not given in full, which are the usual cause of a surprise.
func (s subject) ungiven(standIns []sqlstep.Input) (notes []string) {
	for _, found := range s.shapes {
		for _, t := range found.tables {
			isGiven := slices.ContainsFunc(standIns, func(in sqlstep.Input) bool { return in.From == t.From && in.Name == t.Name })
			switch {
			case found.reference != nil || found.known && isGiven:
			case found.known:
				notes = append(notes, label(t)+" was not given, so it has no rows.")
			case isGiven:
				notes = append(notes, label(t)+" is not built here, so it has only the given columns; "+
					"list any other that the SQL names under its types.")
			default:
				notes = append(notes, label(t)+" was not given and is not built here, so the step does not see it.")
			}
		}
	}
	return notes
}

package sqlstep

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/etl/etl/internal/executor/sqlstep/lineage"
	"github.com/etl/etl/internal/executor/sqlstep/sqltext"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/platform/activity"
	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/tabular"
	"github.com/etl/etl/internal/tabular/parsed"
)

// sideSchema holds the data files beside a step.
const sideSchema = "step"

// source is a table that a step may read.
type source struct {
	channel, full string // its short and its full schema
	name          string
	columns       []duck.Column
	key           []string
	titles        map[string]string

	input *dataset.Manifest // nil for a file beside the step
	file  dataset.File      // for a dataset's table, which is fetched when first read
	query string

	collides bool     // another input has the same short name
	schemas  []string // those under which the SQL names it
}

func (src *source) label() string {
	if src.collides {
		return duck.Ident(src.full) + "." + src.name
	}
	return src.channel + "." + src.name
}

// mentions is every name that some SQL uses, in lower case. Only the inputs and
// macros among them are set up, so that a step pays for what it reads.
type mentions map[string]bool

func (m mentions) add(statements ...sqltext.Statement) {
	for _, st := range statements {
		for _, t := range st.Tokens {
			m[t.Name()] = true
			if t.Kind == sqltext.String && len(t.Text) < 500 { // as in query_table('meadow.x')
				for _, part := range sqltext.Tokenize(t.Text, 1) {
					m[part.Name()] = true
				}
			}
		}
	}
}

// listSources lists the tables of the inputs. Snapshots and side files must be
// read to be listed, so that is done only if the SQL may name them.
func (s *session) listSources(ctx context.Context, named mentions) error {
	views := s.scope
	for _, input := range s.task.Inputs {
		if slices.ContainsFunc(views, func(view *source) bool { return view.input == input }) {
			continue
		}
		channel, full := input.URI.Channel(), input.URI.Path()
		for _, t := range input.Tables {
			src := &source{channel: channel, full: full, name: t.Name, key: t.PrimaryKey, input: input, file: t.File()}
			for _, c := range t.Columns {
				src.columns = append(src.columns, duck.Column{Name: c.Name, Type: c.Type})
			}
			s.scope = append(s.scope, src)
		}
		full = channel + "/" + full // A snapshot's path lacks its channel.
		mentioned := named[channel] || named[strings.ToLower(full)]
		if input.Snapshot == nil || !mentioned {
			continue
		}
		file, err := s.lend(ctx, input, input.Snapshot.File)
		if err == nil {
			err = s.openFile(ctx, source{channel: channel, full: full, input: input},
				tabular.File{Path: file, Label: input.URI.Source(), Name: input.URI.Name(), Ext: input.URI.Ext(), Read: input.Snapshot.Read})
		}
		if err != nil {
			return err
		}
	}
	for _, f := range s.task.Side {
		name, ext := s.sideName(f)
		if name == "" || !named[sideSchema] || !named[name] {
			continue
		}
		file, err := s.copySide(ctx, f)
		if err == nil {
			err = s.openFile(ctx, source{channel: sideSchema, full: f.Name},
				tabular.File{Path: file, Label: f.Name, Name: name, Ext: ext, NoDescriptor: true})
		}
		if err != nil {
			return err
		}
	}
	s.addStandIns()

	first := map[string]*source{}
	for _, src := range s.scope {
		key := lineage.TableKey(src.channel, src.name)
		if other := first[key]; other != nil {
			src.collides, other.collides = true, true
		}
		first[key] = src
	}
	for _, src := range s.scope {
		for _, schema := range slices.Compact([]string{src.channel, src.full}) {
			unambiguous := schema == src.full || !src.collides
			if unambiguous && named[strings.ToLower(schema)] && named[strings.ToLower(src.name)] {
				src.schemas = append(src.schemas, schema)
			}
		}
	}
	return nil
}

// sideName splits <step>.codes.csv into "codes" and "csv"; <step>.csv is named after the step.
func (s *session) sideName(f dataset.File) (name, ext string) {
	suffix := strings.TrimPrefix(f.Name, s.task.URI.Source()+".")
	name, ext, _ = strings.Cut(suffix, ".")
	if ext == "" {
		name, ext = s.task.URI.Name(), name
	}
	if strings.Contains(ext, ".") && path.Ext(ext) != ".gz" {
		name, ext = strings.TrimSuffix(suffix, path.Ext(ext)), path.Ext(ext)[1:]
	}
	return tabular.SnakeCase(name), ext
}

func (s *session) openFile(ctx context.Context, base source, f tabular.File) error {
	defer activity.Begin(ctx, "reading "+f.Name+"."+f.Ext, 0).End()
	tables, err := s.tablesOf(ctx, base.input, f)
	if errors.Is(err, tabular.ErrNotTabular) || err != nil && ctx.Err() == nil && tabular.IsReadOnDemand(f) {
		s.unread = append(s.unread, err)
		return nil
	}
	for _, t := range tables {
		src := base
		src.name, src.columns, src.titles, src.query = t.Name, t.Columns, t.Titles, t.Query
		s.scope = append(s.scope, &src)
	}
	return err
}

// tablesOf reads a file, unless it is a snapshot that the check of its pin has read.
func (s *session) tablesOf(ctx context.Context, input *dataset.Manifest, f tabular.File) ([]tabular.Table, error) {
	if s.executor == nil {
		return tabular.Open(ctx, s.Conn, s.scratch, f)
	}
	if err := s.useThreads(ctx, true); err != nil {
		return nil, err
	}
	if input != nil {
		snapshot := parsed.Snapshot{URI: input.URI, Pin: input.Snapshot.Blob, Read: f.Read}
		if tables := s.executor.Parsed.Take(ctx, snapshot, s.scratch); tables != nil {
			return tables, nil
		}
	}
	return tabular.Open(ctx, s.Conn, s.scratch, f)
}

// rows returns a SELECT of the source's real rows.
func (s *session) rows(ctx context.Context, src *source) (string, error) {
	if src.query == "" {
		file, err := s.lend(ctx, src.input, src.file)
		if err != nil {
			return "", err
		}
		src.query = readParquet(file)
	}
	return src.query, nil
}

func readParquet(file string) string {
	return "FROM " + duck.ReadParquet(file)
}

// mount creates each source that the SQL names, as define says: "VIEW %s AS ...". Then it defines the macros.
func (s *session) mount(ctx context.Context, define func(src *source, name string) (string, error)) error {
	var sql strings.Builder
	made := map[string]bool{}
	for _, src := range s.scope {
		for _, schema := range src.schemas {
			if !made[schema] {
				made[schema] = true
				sql.WriteString("CREATE SCHEMA IF NOT EXISTS " + duck.Ident(schema) + ";")
			}
			definition, err := define(src, duck.Ident(schema)+"."+duck.Ident(src.name))
			if err != nil {
				return err
			}
			sql.WriteString("CREATE " + definition + ";")
		}
	}
	if sql.Len() > 0 {
		if err := s.Exec(ctx, sql.String()); err != nil {
			return err
		}
	}
	for _, macro := range s.macros {
		if err := s.Exec(ctx, macro.Text); err != nil {
			return s.explain(macro, err)
		}
	}
	return nil
}

func (s *session) mountViews(ctx context.Context) error {
	return s.mount(ctx, func(src *source, name string) (string, error) {
		query, err := s.rows(ctx, src)
		return "VIEW " + name + " AS " + query, err
	})
}

// mountEmptyTables creates empty tables, since DuckDB cannot serialise a plan that reads CSV.
func (s *session) mountEmptyTables(ctx context.Context) (lineage.Tables, error) {
	tables := lineage.Tables{}
	return tables, s.mount(ctx, func(src *source, name string) (string, error) {
		var definitions []string
		var columns []lineage.Column
		for _, c := range src.columns {
			definitions = append(definitions, duck.Ident(c.Name)+" "+c.Type)
			ref := dataset.Ref{Table: src.name, Column: c.Name, Title: src.titles[c.Name]}
			if src.input != nil {
				ref.Input = src.input.URI
			}
			columns = append(columns, lineage.Column{From: []dataset.Ref{ref}})
		}
		for _, schema := range src.schemas {
			tables[lineage.TableKey(schema, src.name)] = columns
		}
		return "TABLE " + name + " (" + strings.Join(definitions, ", ") + ")", nil
	})
}

// findInput finds the input table that a helper needs, by name and columns. It is nil if there is none.
func (s *session) findInput(name string, columns ...string) (*source, error) {
	var found []*source
	for _, src := range s.scope {
		lacks := func(column string) bool {
			return !slices.ContainsFunc(src.columns, func(c duck.Column) bool { return c.Name == column })
		}
		if src.name == name && src.file.Name != "" && !slices.ContainsFunc(columns, lacks) {
			found = append(found, src)
		}
	}
	switch len(found) {
	case 0:
		return nil, nil
	case 1:
		return found[0], nil
	}
	return nil, fmt.Errorf("both %s and %s have a %s table; depend on only one", found[0].input.URI, found[1].input.URI, name)
}

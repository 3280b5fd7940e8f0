package sqlstep

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/model/indicator"
	"github.com/etl/etl/internal/platform/activity"
	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/platform/files"
	"github.com/etl/etl/internal/platform/sqltype"
	"github.com/etl/etl/internal/platform/store"
	"github.com/etl/etl/internal/platform/suggest"
	"github.com/etl/etl/internal/platform/yamlfile"
	"github.com/etl/etl/internal/tabular"
)

// writeAll writes the outputs, checks them, and stages those of a dataset.
func (s *session) writeAll(ctx context.Context, outputs []output) ([]dataset.Table, error) {
	var m dataset.Manifest
	for _, o := range outputs {
		t, err := s.layout(o)
		if err != nil {
			return nil, err
		}
		m.Tables = append(m.Tables, t)
	}
	if err := dataset.CheckNames(&m, s.spec); err != nil {
		return nil, err
	}
	for i, o := range outputs {
		if err := s.write(ctx, o, &m.Tables[i]); err != nil {
			return nil, cmp.Or(s.names.Err(), err)
		}
	}
	if err := s.names.Err(); err != nil {
		return nil, err
	}
	// Hashing keeps only one core busy, and so does the check of a key, so they run side by side.
	var hashing errgroup.Group
	blobs := make([]store.Blob, len(m.Tables))
	for i := 0; i < len(blobs) && s.task.URI.Kind() != dag.Export; i++ {
		if o := outputs[i]; o.isCopy(&m.Tables[i]) {
			blobs[i] = o.copies.file.Blob // The input was verified just before it was copied.
			continue
		}
		file := s.written(&m.Tables[i])
		hashing.Go(func() (err error) {
			blobs[i], err = store.SumFile(ctx, file)
			return err
		})
	}
	err := cmp.Or(s.verify(ctx, outputs, m.Tables), hashing.Wait())
	if err != nil {
		return nil, err
	}
	if s.answers, err = s.parameterValues(ctx); err != nil {
		return nil, err
	}
	if s.stage, err = s.files.Stage(s.task.URI); err != nil || s.task.URI.Kind() == dag.Export {
		return m.Tables, err
	}
	for i := range m.Tables {
		t := &m.Tables[i]
		t.Blob = blobs[i]
		if err := os.Rename(s.written(t), filepath.Join(s.stage, t.File().Name)); err != nil {
			return nil, err
		}
	}
	return m.Tables, nil
}

// stageFile moves a finished file from scratch into the step's output.
func (s *session) stageFile(ctx context.Context, name string) (store.Blob, error) {
	staged := filepath.Join(s.stage, name)
	if err := os.Rename(filepath.Join(s.scratch, name), staged); err != nil {
		return store.Blob{}, err
	}
	return store.SumFile(ctx, staged)
}

func (s *session) written(t *dataset.Table) string { return filepath.Join(s.scratch, t.File().Name) }

// layout settles a table's column names, types and key.
func (s *session) layout(o output) (dataset.Table, error) {
	t := dataset.Table{Name: o.name}
	if o.name == "" || o.name[0] == '.' || strings.ContainsAny(o.name, "/\\\x1f\n") {
		return t, fmt.Errorf("%s: the table name %q cannot name a file; use letters, digits and underscores", o.query.File, o.name)
	}
	taken := map[string]bool{}
	for i, c := range o.columns {
		column := dataset.Column{Name: c.Name, Type: storedType(c.Type)}
		if s.task.URI.Channel() == dag.MeadowChannel && !o.adopted {
			column.Name = tabular.SnakeCase(c.Name)
		}
		if taken[strings.ToLower(column.Name)] {
			return t, yamlfile.Errorf(o.query.File, o.query.Line,
				"table %s would have two columns named %s; rename one with AS, or EXCLUDE it", t.Name, column.Name)
		}
		taken[strings.ToLower(column.Name)] = true
		if o.lineage != nil {
			column.Lineage = o.lineage[i].Lineage()
		}
		t.Columns = append(t.Columns, column)
	}

	t.PrimaryKey = s.spec.Tables[t.Name].PrimaryKey
	if t.PrimaryKey == nil && len(o.key) > 0 {
		t.PrimaryKey = o.key
	}
	keyLine := s.spec.Line("tables", t.Name, "primary_key")
	for i, name := range t.PrimaryKey {
		if slices.Contains(t.PrimaryKey[:i], name) {
			return t, yamlfile.Errorf(s.spec.File, keyLine, "the primary_key names %q twice; remove one", name)
		}
		if t.Column(name) == nil {
			return t, yamlfile.Errorf(s.spec.File, keyLine, "the primary_key names %q, but %s has only %s%s",
				name, t.Name, strings.Join(t.ColumnNames(), ", "), suggest.Hint(name, t.ColumnNames()))
		}
	}
	if !s.isGrapher() {
		return t, nil
	}
	if len(t.PrimaryKey) == 0 {
		entity, time, err := indicator.Axes(&t)
		if err != nil {
			return t, fmt.Errorf("%s: %w", o.query.File, err)
		}
		t.PrimaryKey = s.inheritedKey(&t, entity, time)
	}
	if _, err := indicator.LayoutOf(&t); err != nil {
		return t, yamlfile.Errorf(s.spec.File, keyLine, "%w", err)
	}
	return t, nil
}

// inheritedKey is entity and time, plus any key columns of the inputs that came through.
func (s *session) inheritedKey(t *dataset.Table, entity, time string) []string {
	key := []string{entity, time}
	for _, src := range s.scope {
		for _, name := range src.key {
			if len(src.schemas) > 0 && t.Column(name) != nil && !slices.Contains(key, name) {
				key = append(key, name)
			}
		}
	}
	return key
}

// storedType avoids 128-bit integers, which every sum gives and Parquet would round to doubles.
func storedType(name string) string {
	if strings.HasPrefix(name, "ENUM") && strings.HasSuffix(name, ")") {
		return "VARCHAR"
	}
	return strings.NewReplacer("HUGEINT", "BIGINT", `"NULL"`, "INTEGER").Replace(name)
}

// isCopy reports whether writing t would give the very bytes of an input that etl sorted and checked, as most grapher steps do.
func (o output) isCopy(t *dataset.Table) bool {
	same := func(c dataset.Column, in duck.Column) bool { return c.Name == in.Name }
	src := o.copies
	isSorted := src != nil && !src.input.Catalog.IsComplete()
	return isSorted && slices.EqualFunc(t.Columns, src.columns, same) && slices.Equal(t.PrimaryKey, src.key)
}

func (s *session) write(ctx context.Context, o output, t *dataset.Table) error {
	defer activity.Begin(ctx, "writing "+t.Name, 0).End()
	if o.finished != "" {
		if err := s.QueryRowContext(ctx, "SELECT count(*) "+readParquet(o.finished)).Scan(&t.Rows); err != nil {
			return err
		}
		return os.Rename(o.finished, s.written(t))
	}
	if o.isCopy(t) {
		src := o.copies
		from, err := s.files.Path(ctx, src.input, src.file)
		if err != nil {
			return err
		}
		t.Rows = src.input.Table(src.name).Rows
		return files.Copy(ctx, from, s.written(t))
	}
	list := make([]string, len(t.Columns))
	typesSurvive := true
	for i, c := range t.Columns {
		list[i] = fmt.Sprintf("#%d", i+1)
		if c.Type != o.columns[i].Type {
			list[i] = "CAST(" + list[i] + " AS " + c.Type + ")"
		}
		if sqltype.IsFloat(c.Type) {
			// This turns -0 into 0. The two are equal, so in min and GROUP BY thread timing would choose between them.
			list[i] += " + 0::FLOAT"
		}
		list[i] += " AS " + duck.Ident(c.Name)
		typesSurvive = typesSurvive && (sqltype.IsNumber(c.Type) || slices.Contains([]string{"VARCHAR", "DATE", "BOOLEAN", "TIMESTAMP"}, c.Type))
	}
	result, err := s.copyRows(ctx, o, t, strings.Join(list, ", "))
	if err != nil {
		return err
	}
	if t.Rows, err = result.RowsAffected(); err != nil || typesSurvive {
		return err
	}
	// Parquet changes some of the rarer types, so the manifest takes them from the file.
	columns, err := s.Describe(ctx, readParquet(s.written(t)))
	for i, c := range columns {
		t.Columns[i].Type = c.Type
	}
	return err
}

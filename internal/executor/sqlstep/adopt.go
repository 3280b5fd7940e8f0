package sqlstep

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/executor/sqlstep/sqltext"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/tabular"
)

// Adopt moves the tables that a script left in dir into the step's output, keyed, sorted and
// checked like those of a SQL step. Metadata in owid/etl's catalog layout goes into the manifest.
func (e *Executor) Adopt(ctx context.Context, task build.Task, dir string) (m dataset.Manifest, err error) {
	if m.Catalog, err = dataset.ReadCatalog(dir); err != nil {
		return m, fmt.Errorf("%s: %w", task.Code.Name, err)
	}
	if m.Catalog != nil {
		m.Catalog.Complete = task.IsOwid()
	}
	tables, err := tableFiles(dir, m.Catalog)
	if err != nil {
		return m, fmt.Errorf("%s %w", task.Code.Name, err)
	}
	err = e.session(ctx, task, func(s *session) error {
		if err := s.setUpScope(ctx, nil); err != nil {
			return err
		}
		var outputs []output
		for _, file := range tables {
			o, err := s.adopt(ctx, filepath.Join(dir, file), m.Catalog)
			if err != nil {
				return err
			}
			outputs = append(outputs, o)
		}
		return s.transaction(ctx, func() error {
			if err := s.mountViews(ctx); err != nil {
				return err
			}
			m.Tables, err = s.writeAll(ctx, outputs)
			m.Answers = s.answers
			return err
		})
	})
	return m, err
}

// tableFiles returns one file for each table in dir. Its error reads on from the script's name.
func tableFiles(dir string, catalog *dataset.Catalog) ([]string, error) {
	const remedy = "<table>.parquet, <table>.feather or <table>.csv in $ETL_OUTPUT"
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	formats := []string{"parquet", "feather", "csv", "json"} // The first keep their types best.
	chosen := map[string]int{}
	for _, entry := range entries {
		name, ext, _ := strings.Cut(entry.Name(), ".")
		format := slices.Index(formats, ext)
		other, twice := chosen[name]
		switch {
		case entry.Name() == dataset.IndexFile || "."+ext == dataset.SidecarSuffix:
		case !entry.Type().IsRegular() || format < 0 || ext == "json" && !catalog.Describes(name):
			return nil, fmt.Errorf("wrote %s, which is no table; write only %s", entry.Name(), remedy)
		case twice && !catalog.Describes(name): // In the catalog layout, all formats hold the same table.
			return nil, fmt.Errorf("wrote the table %s twice; keep one format", name)
		case !twice || format < other:
			chosen[name] = format
		}
	}
	if len(chosen) == 0 {
		return nil, fmt.Errorf("wrote no table; write %s", remedy)
	}
	for _, entry := range entries {
		name, isSidecar := strings.CutSuffix(entry.Name(), dataset.SidecarSuffix)
		if _, found := chosen[name]; isSidecar && !found {
			return nil, fmt.Errorf("wrote %s, and no table of that name; correct the name", entry.Name())
		}
	}
	var files []string
	for _, name := range slices.Sorted(maps.Keys(chosen)) {
		files = append(files, name+"."+formats[chosen[name]])
	}
	return files, nil
}

func (s *session) adopt(ctx context.Context, written string, catalog *dataset.Catalog) (output, error) {
	base := filepath.Base(written)
	name, ext, _ := strings.Cut(base, ".")
	file := s.newPath(base)
	if err := os.Rename(written, file); err != nil {
		return output{}, err
	}
	if err := s.useThreads(ctx, true); err != nil {
		return output{}, err
	}
	o := output{name: name, query: sqltext.Statement{File: s.task.Code.Name}, adopted: true}
	o.key = catalog.PrimaryKey(name)
	if catalog.IsComplete() && ext == "parquet" {
		return s.adoptFromOwid(ctx, o, file)
	}
	tables, err := tabular.Open(ctx, s.Conn, s.scratch, tabular.File{
		Path: file, Label: base + " of " + s.task.Code.Name, Name: name, Ext: ext, NoDescriptor: true,
	})
	if err != nil {
		return output{}, err
	}
	o.query.Text, o.columns = tables[0].Query, slices.Clone(tables[0].Columns)
	for i, c := range o.columns {
		// Metadata knows a column by the name that the script gave it.
		if own := tables[0].Headings[c.Name]; own != "" && (catalog.Describes(name) || isPlainName(own)) {
			o.columns[i].Name = own
		}
	}
	return o, nil
}

// isPlainName is true of names that SQL needs no quotes for, such as deaths__sex_female.
func isPlainName(name string) bool {
	return strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789_") == "" && (name[0] < '0' || name[0] > '9')
}

// adoptFromOwid keeps a Parquet file as it is, so that the next Python step gets the same
// types and order of rows as under owid/etl's runner. Only a grapher table is written anew.
func (s *session) adoptFromOwid(ctx context.Context, o output, file string) (_ output, err error) {
	rows := readParquet(file)
	o.query.Text = rows
	if o.columns, err = s.Describe(ctx, rows); err != nil {
		return o, err
	}
	if s.isGrapher() {
		// pandas has no type for days, so they come as text or as midnights.
		if i := slices.IndexFunc(o.columns, func(c duck.Column) bool { return c.Name == "date" }); i >= 0 {
			o.query.Text, o.columns[i].Type = "SELECT * REPLACE (date::DATE AS date) "+rows, "DATE"
		}
		return o, nil
	}
	o.finished = file
	if len(o.key) == 0 {
		return o, nil
	}
	// owid/etl lets an index repeat or hold nulls. Such an index is no key, so none is claimed.
	offenders, err := s.Strings(ctx, keyProbe(rows, o.key)+" LIMIT 1")
	if len(offenders) > 0 {
		o.key = nil
	}
	return o, err
}

package sqlstep

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/executor/sqlstep/sqltext"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/tabular"
)

// Adopt moves the Parquet and CSV files that a script left in dir into the
// step's output, keyed, sorted and checked like the tables of a SQL step.
func (e *Executor) Adopt(ctx context.Context, task build.Task, dir string) (m dataset.Manifest, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return m, err
	}
	err = e.session(ctx, task, func(s *session) error {
		if err := s.setUpScope(ctx, nil); err != nil {
			return err
		}
		var outputs []output
		for _, entry := range entries {
			o, err := s.adopt(ctx, dir, entry)
			if err != nil {
				return err
			}
			if slices.ContainsFunc(outputs, func(other output) bool { return other.name == o.name }) {
				return fmt.Errorf("%s wrote the table %s twice; keep one format", task.Code.Name, o.name)
			}
			outputs = append(outputs, o)
		}
		if len(outputs) == 0 {
			return fmt.Errorf("%s wrote no table; write <table>.parquet or <table>.csv in $ETL_OUTPUT", task.Code.Name)
		}
		return s.transaction(ctx, func() error {
			if err := s.mountViews(ctx); err != nil {
				return err
			}
			m.Tables, err = s.writeAll(ctx, outputs)
			return err
		})
	})
	return m, err
}

func (s *session) adopt(ctx context.Context, dir string, entry os.DirEntry) (output, error) {
	name, ext, _ := strings.Cut(entry.Name(), ".")
	if !entry.Type().IsRegular() || ext != "csv" && ext != "parquet" {
		return output{}, fmt.Errorf("%s wrote %s, which is no table; write only <table>.parquet or <table>.csv in $ETL_OUTPUT",
			s.task.Code.Name, entry.Name())
	}
	file := s.newPath(entry.Name())
	if err := os.Rename(filepath.Join(dir, entry.Name()), file); err != nil {
		return output{}, err
	}
	if err := s.useThreads(ctx, true); err != nil {
		return output{}, err
	}
	tables, err := tabular.Open(ctx, s.Conn, s.scratch, tabular.File{
		Path: file, Label: entry.Name() + " of " + s.task.Code.Name, Name: name, Ext: ext, NoDescriptor: true,
	})
	if err != nil {
		return output{}, err
	}
	query := sqltext.Statement{File: s.task.Code.Name, Text: tables[0].Query}
	return output{name: name, query: query, columns: tables[0].Columns, parallel: true}, nil
}

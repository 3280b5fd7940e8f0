package sqlstep

import (
	"context"
	"os"
	"path/filepath"

	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/platform/store"
)

// export stages each written table as CSV, with a README of its columns and sources.
func (s *session) export(ctx context.Context, tables []dataset.Table) (dataset.Manifest, error) {
	var m dataset.Manifest
	described, err := dataset.Describe(&dataset.Manifest{URI: s.task.URI, Tables: tables}, s.spec, s.task.Inputs)
	if err != nil {
		return m, err
	}
	if err := s.useThreads(ctx, true); err != nil {
		return m, err
	}
	names := []string{"README.md"}
	if err := os.WriteFile(filepath.Join(s.scratch, names[0]), []byte(described.Readme()), 0o666); err != nil {
		return m, err
	}
	for i, t := range tables {
		names = append(names, t.Name+".csv")
		if err := s.WriteCSV(ctx, readParquet(s.written(&tables[i])), filepath.Join(s.scratch, t.Name+".csv")); err != nil {
			return m, err
		}
	}
	for _, name := range names {
		blob, err := store.SumFile(filepath.Join(s.scratch, name))
		if err != nil {
			return m, err
		}
		if err := os.Rename(filepath.Join(s.scratch, name), filepath.Join(s.stage, name)); err != nil {
			return m, err
		}
		m.Files = append(m.Files, dataset.File{Name: name, Blob: blob})
	}
	return m, nil
}

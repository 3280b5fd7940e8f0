package sqlstep

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/platform/activity"
	"github.com/etl/etl/internal/platform/xlsx"
)

// export stages each written table in each format, with a README and a data package that describe them.
func (s *session) export(ctx context.Context, tables []dataset.Table) (dataset.Manifest, error) {
	var m dataset.Manifest
	described, err := dataset.Describe(&dataset.Manifest{URI: s.task.URI, Tables: tables, Answers: s.answers}, s.spec, s.task.Inputs)
	if err != nil {
		return m, err
	}
	if err := s.useThreads(ctx, true); err != nil {
		return m, err
	}
	stage := func(name string) error {
		blob, err := s.stageFile(ctx, name)
		m.Files = append(m.Files, dataset.File{Name: name, Blob: blob})
		return err
	}
	for i := range described.Tables {
		names, err := s.convert(ctx, described, &described.Tables[i])
		if err != nil {
			return m, err
		}
		for _, name := range names {
			if err := stage(name); err != nil {
				return m, err
			}
		}
	}
	for _, doc := range []struct {
		name string
		text []byte
	}{
		{"README.md", []byte(described.Readme(s.spec.ExportFormats()))},
		{"datapackage.json", described.DataPackage(m.Files)},
	} {
		if err := os.WriteFile(filepath.Join(s.scratch, doc.name), doc.text, 0o666); err != nil {
			return m, err
		}
		if err := stage(doc.name); err != nil {
			return m, err
		}
	}
	return m, nil
}

// convert writes a table's other formats beside its Parquet file, and names the files that were asked for.
func (s *session) convert(ctx context.Context, m *dataset.Manifest, t *dataset.Table) (names []string, err error) {
	defer activity.Begin(ctx, "exporting "+t.Name, 0).End()
	for _, format := range s.spec.ExportFormats() {
		name := t.Name + "." + format
		switch path := filepath.Join(s.scratch, name); format {
		case "csv":
			err = s.WriteCSV(ctx, readParquet(s.written(t)), path)
		case "xlsx":
			err = s.writeWorkbook(ctx, m, t, path)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		names = append(names, name)
	}
	return names, nil
}

func (s *session) writeWorkbook(ctx context.Context, m *dataset.Manifest, t *dataset.Table, path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(xlsx.Write(ctx, s.Conn, readParquet(s.written(t)), m.About(t), file), file.Close())
}

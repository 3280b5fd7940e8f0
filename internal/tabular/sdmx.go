package tabular

import (
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"strings"

	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/sdmx"
	"github.com/etl/etl/internal/sdmx/tables"
)

// openSDMX gives a snapshot's observations, their codelists, and the
// observations with labels. Columns keep the ids of their components.
func openSDMX(ctx context.Context, scratch string, f File) ([]Table, error) {
	if !reflect.ValueOf(f.Read).IsZero() {
		return nil, fmt.Errorf("%s: an SDMX snapshot takes no read: keys; remove them", f.Label)
	}
	src := sdmx.File(f.Path)
	src.Name = f.Label
	m, err := sdmx.ReadCurrent(ctx, src, sdmx.Options{})
	if err != nil {
		return nil, err
	}
	defer m.Close()
	codes, err := tables.Codes(m)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.Label, err)
	}
	defer codes.Close()
	observations := tables.Of(m, true)
	observationsPath, err := saveParquet(ctx, scratch, observations)
	if err != nil {
		return nil, err
	}
	codesPath, err := saveParquet(ctx, scratch, codes)
	return []Table{
		sdmxTable(f.Name, observationsPath, observations, false),
		sdmxTable(f.Name+"_codes", codesPath, codes, false),
		sdmxTable(f.Name+"_labelled", observationsPath, observations, true),
	}, err
}

func saveParquet(ctx context.Context, scratch string, t *tables.Table) (string, error) {
	if err := os.MkdirAll(scratch, 0o777); err != nil {
		return "", err
	}
	file, err := os.CreateTemp(scratch, "sdmx-")
	if err != nil {
		return "", err
	}
	return file.Name(), errors.Join(t.WriteParquet(ctx, file), file.Close())
}

func sdmxTable(name, path string, t *tables.Table, labels bool) Table {
	out := Table{Name: name, Rows: t.Rows(), Titles: map[string]string{}}
	var list []string
	for _, c := range t.Columns {
		if c.IsLabel && !labels {
			continue
		}
		list = append(list, duck.Ident(c.Name))
		out.Columns = append(out.Columns, duck.Column{Name: c.Name, Type: string(c.Type)})
		if c.Title != "" {
			out.Titles[c.Name] = c.Title
		}
	}
	out.Query = "SELECT " + strings.Join(list, ", ") + " FROM read_parquet(" + duck.File(path) + ", hive_partitioning=false)"
	return out
}

package tabular

import (
	"context"
	"fmt"
	"io"
	"reflect"
	"strings"

	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/sdmx"
	"github.com/etl/etl/internal/sdmx/tables"
)

func (o *opener) openSDMX(ctx context.Context) ([]Table, error) {
	src := sdmx.File(o.Path).Stored()
	src.Name = o.Label
	m, err := sdmx.ReadCurrent(ctx, src, sdmx.Options{})
	if err != nil {
		return nil, err
	}
	defer m.Close()
	return OfMessage(ctx, o.scratch, o.File, m)
}

// OfMessage is Open for an SDMX snapshot that has been read. It gives the observations, their
// codelists, and the observations with labels. Columns keep the ids of their components.
func OfMessage(ctx context.Context, scratch string, f File, m *sdmx.Message) ([]Table, error) {
	o := opener{File: f, scratch: scratch}
	if !reflect.ValueOf(o.Read).IsZero() {
		return nil, fmt.Errorf("%s: an SDMX snapshot takes no read: keys; remove them", o.Label)
	}
	codes, err := tables.Codes(m)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", o.Label, err)
	}
	defer codes.Close()
	observations := tables.Of(m, true)
	observationsPath, err := o.save(func(w io.Writer) error { return observations.WriteParquet(ctx, w) })
	if err != nil {
		return nil, err
	}
	codesPath, err := o.save(func(w io.Writer) error { return codes.WriteParquet(ctx, w) })
	if err != nil {
		return nil, err
	}
	return []Table{
		sdmxTable(o.Name, observationsPath, observations, false),
		sdmxTable(o.Name+"_codes", codesPath, codes, false),
		sdmxTable(o.Name+"_labelled", observationsPath, observations, true),
	}, nil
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
	out.Query = "SELECT " + strings.Join(list, ", ") + fromParquet(path)
	return out
}

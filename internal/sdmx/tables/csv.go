package tables

import (
	"context"
	"io"

	"github.com/etl/etl/internal/platform/csvcell"
	"github.com/etl/etl/internal/sdmx/obs"
)

// WriteCSV writes the table with a header row. A number keeps its source text,
// and text is made safe to open in a spreadsheet.
func (t *Table) WriteCSV(ctx context.Context, w io.Writer) error {
	var buf []byte
	for _, c := range t.Columns {
		buf = append(csvcell.Append(buf, csvcell.Escape([]byte(c.Name))), ',')
	}
	buf[len(buf)-1] = '\n'
	vectors := make([]vector, len(t.Columns))
	err := t.rows.Each(ctx, func(b *obs.Batch) error {
		for i, c := range t.Columns {
			c.fill(b, &vectors[i])
			if c.Type == Text {
				for e, v := range vectors[i].values {
					vectors[i].values[e].text = csvcell.Quote(csvcell.Escape(v.text))
				}
			}
		}
		for row := range b.Len {
			for i := range vectors {
				v := &vectors[i]
				buf = append(append(buf, v.values[v.index[row]].text...), ',')
			}
			buf[len(buf)-1] = '\n'
			if len(buf) > 256<<10 {
				if _, err := w.Write(buf); err != nil {
					return err
				}
				buf = buf[:0]
			}
		}
		return nil
	})
	if err == nil {
		_, err = w.Write(buf)
	}
	return err
}

package tables

import (
	"bytes"
	"context"
	"io"

	"github.com/etl/etl/internal/sdmx/obs"
)

// WriteCSV writes the table with a header row. A number keeps its source text.
func (t *Table) WriteCSV(ctx context.Context, w io.Writer) error {
	var buf []byte
	for _, c := range t.Columns {
		buf = append(append(buf, quote([]byte(c.Name))...), ',')
	}
	buf[len(buf)-1] = '\n'
	vectors := make([]vector, len(t.Columns))
	err := t.rows.Each(ctx, func(b *obs.Batch) error {
		for i, c := range t.Columns {
			c.fill(b, &vectors[i])
			for e := range vectors[i].values {
				if v := &vectors[i].values[e]; c.Type == Text {
					v.text = quote(v.text)
				}
			}
		}
		for row := range b.Len {
			for i := range vectors {
				v := &vectors[i]
				buf = append(append(buf, v.values[v.index[row]].text...), ',')
			}
			if buf[len(buf)-1] = '\n'; len(buf) > 256<<10 {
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

func quote(text []byte) []byte {
	if !bytes.ContainsAny(text, ",\"\r\n") {
		return text
	}
	return append(append([]byte{'"'}, bytes.ReplaceAll(text, []byte{'"'}, []byte(`""`))...), '"')
}

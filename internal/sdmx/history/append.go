package history

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/etl/etl/internal/platform/csvcell"
	"github.com/etl/etl/internal/sdmx"
	"github.com/etl/etl/internal/sdmx/obs"
)

// appendVersion appends a version to a file that has all its columns, or starts the file.
func (f *folder) appendVersion(ctx context.Context, l layout, u *upstream) (err error) {
	f.state.Appending = &u.id
	if err := f.saveState(); err != nil {
		return err
	}
	if err := f.appendRows(ctx, l, u); err != nil {
		return errors.Join(fmt.Errorf("appending to %s: %w", f.path(datasetFile), err), f.rollBack())
	}

	v := version{selection: f.meta.selection, CreatedAt: now(), LastUpdatedAt: now(), LastUpdatedDataAt: u.id.Stamp}
	v.Dataset.RowsAppended, v.Dataset.LastUpdatedColumn = u.message.Rows, stampColumn
	v.HTTP.URL, v.HTTP.StatusCode, v.HTTP.Headers = u.response.URL, u.response.Status, map[string]string{}
	for _, name := range []string{"etag", "last-modified", "date", "content-type"} {
		if value := u.response.Header.Get(name); value != "" {
			v.HTTP.Headers[name] = value
		}
	}
	f.meta.Versions = append(f.meta.Versions, v)
	f.meta.LastUpdatedAt, f.meta.LastUpdatedDataAt = v.LastUpdatedAt, v.LastUpdatedDataAt
	if err := f.saveMetadata(); err != nil {
		return err
	}
	f.state.Latest, f.state.Appending = u.id, nil
	f.state.Unreported = true
	f.state.Versions = len(f.meta.Versions)
	f.state.Size, err = f.size()
	return err
}

func (f *folder) appendRows(ctx context.Context, l layout, u *upstream) error {
	file, err := os.OpenFile(f.path(datasetFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	defer file.Close()
	var opening []byte
	columns, sources := placeColumns(l.columns, u.message.Columns)
	if len(l.columns) == 0 {
		opening = append(csvcell.AppendRow(nil, columns...), l.lineEnd...)
	} else if l.unterminated {
		opening = []byte(l.lineEnd)
	}
	if err := writeRows(ctx, file, opening, u.message, cellsOf(columns, sources, u), l.lineEnd); err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// providersStamp is our name for a provider's own last_updated column. LAST_UPDATED gets
// it too, since databases ignore the case of names.
const providersStamp = "last_updated_upstream"

// placeColumns returns the file's columns, with any that it lacks at the end, and for
// each the message's column that fills it. A new file has the columns of
// SDMX-CSV 2.0, whatever the provider sent.
func placeColumns(file []string, message []obs.Column) (columns []string, sources map[int]int) {
	columns, sources = slices.Clone(file), map[int]int{}
	if len(columns) == 0 {
		columns = []string{stampColumn, "STRUCTURE", "STRUCTURE_ID"}
	}
	inMessage := func(id string) bool {
		return slices.ContainsFunc(message, func(c obs.Column) bool { return c.ID == id })
	}
	for source, c := range message {
		if c.ID == obs.StructureID && c.Role == obs.Extra && !inMessage("STRUCTURE") {
			continue // XML and JSON may name the data structure, and the row says dataflow
		}
		if strings.EqualFold(c.ID, stampColumn) {
			c.ID = providersStamp
		}
		at := slices.Index(columns, c.ID)
		for i := 0; at < 0 && i < len(file); i++ {
			_, taken := sources[i]
			if !taken && strings.EqualFold(file[i], c.ID) && !inMessage(file[i]) {
				at = i
			}
		}
		if at < 0 && c.Role != obs.Extra {
			at, columns = len(columns), append(columns, c.ID)
		}
		if at >= 0 {
			sources[at] = source
		}
	}
	return columns, sources
}

// cell is a column of the message, after text that is the same in every row.
type cell struct {
	before []byte
	column int // -1 after the text that ends a row
}

// cellsOf lays out a row of the file. A column that the provider has dropped stays empty.
func cellsOf(columns []string, sources map[int]int, u *upstream) (cells []cell) {
	flow := u.dataset.Ref.String()
	constants := map[string]string{"STRUCTURE": "dataflow", "STRUCTURE_ID": flow, "DATAFLOW": flow, "ACTION": "I"}
	if dataflow := u.dataset.Schema.Dataflow; dataflow != nil {
		constants["STRUCTURE_NAME"] = dataflow.Name.String()
	}
	text := []byte(stampText(u.id.Stamp))
	for i := 1; i < len(columns); i++ {
		text = append(text, ',')
		if source, ok := sources[i]; ok {
			cells, text = append(cells, cell{text, source}), nil
		} else {
			text = csvcell.Append(text, []byte(constants[columns[i]]))
		}
	}
	return append(cells, cell{text, -1})
}

// writeRows writes text, then the message.
func writeRows(ctx context.Context, w io.Writer, text []byte, message *sdmx.Message, cells []cell, lineEnd string) error {
	cells, end := cells[:len(cells)-1], slices.Concat(cells[len(cells)-1].before, []byte(lineEnd))
	// Sorted rows share their first cells, so line is rewritten only from the first cell that differs.
	var line []byte
	starts := make([]int, len(cells)+1)
	err := message.Each(ctx, func(batch *obs.Batch) error {
		for row := range batch.Len {
			same := 0
			for row > 0 && same < len(cells) {
				if index := batch.Columns[cells[same].column].Index; index[row] != index[row-1] {
					break
				}
				same++
			}
			line = line[:starts[same]]
			for i := same; i < len(cells); i++ {
				line = csvcell.Append(append(line, cells[i].before...), batch.Value(cells[i].column, row))
				starts[i+1] = len(line)
			}
			text = append(append(text, line...), end...)
			if len(text) > 256<<10 {
				if _, err := w.Write(text); err != nil {
					return err
				}
				text = text[:0]
			}
		}
		return nil
	})
	if err == nil {
		_, err = w.Write(text)
	}
	return err
}

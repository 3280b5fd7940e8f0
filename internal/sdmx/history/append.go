package history

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/etl/etl/internal/platform/csvcell"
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

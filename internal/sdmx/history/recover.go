package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/etl/etl/internal/platform/files"
)

// repair makes dataset.csv hold exactly the versions that metadata.json lists.
// It reads the file only if its length is not the one that we left.
func (f *folder) repair(ctx context.Context) error {
	before := f.state
	versions := len(f.meta.Versions)
	if interrupted := f.state.Appending; interrupted != nil {
		switch {
		case versions == f.state.Versions:
			if err := f.rollBack(); err != nil {
				return err
			}
		case versions == f.state.Versions+1 && f.meta.LastUpdatedDataAt.Equal(interrupted.Stamp):
			f.state.Latest, f.state.Unreported = *interrupted, true
		}
		f.state.Appending = nil
	}
	if !f.state.Latest.Stamp.Equal(f.meta.LastUpdatedDataAt) { // sdmxflow wrote last
		f.state.Latest = versionID{Stamp: f.meta.LastUpdatedDataAt}
	}
	size, err := f.size()
	if err == nil && (size != f.state.Size || versions != f.state.Versions) {
		f.state.Size, err = f.checkRows(ctx, size)
		f.state.Versions = versions
	}
	if err != nil || f.state == before {
		return err
	}
	return f.saveState()
}

func (f *folder) size() (int64, error) {
	info, err := os.Stat(f.path(datasetFile))
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

// rollBack removes the rows of an append that metadata.json never came to list.
func (f *folder) rollBack() error {
	size, err := f.size()
	switch {
	case err != nil || size <= f.state.Size:
		return err
	case f.state.Size == 0:
		return os.Remove(f.path(datasetFile))
	}
	return truncate(f.path(datasetFile), f.state.Size)
}

func truncate(path string, size int64) error {
	return cmp.Or(os.Truncate(path, size), files.Sync(path))
}

// checkRows compares dataset.csv with metadata.json after another program wrote them, and returns its length.
// sdmxflow, when killed, leaves rows after the last version that it recorded.
func (f *folder) checkRows(ctx context.Context, size int64) (int64, error) {
	const remedy = "restore it, or use another --out-dir"
	path := f.path(datasetFile)
	switch versions := len(f.meta.Versions); {
	case versions == 0 && size == 0:
		return 0, nil
	case versions == 0:
		return 0, fmt.Errorf("%s exists, but no %s lists its versions; restore that file, or use another --out-dir",
			path, metadataFile)
	case size == 0:
		return 0, fmt.Errorf("%s is missing or empty, but %s lists %d versions; %s", path, metadataFile, versions, remedy)
	}
	if _, err := f.layout(); err != nil {
		return 0, err
	}
	var last version
	for _, v := range f.meta.Versions {
		if v.Dataset.RowsAppended > 0 {
			last = v
		}
	}
	stamp := stampText(last.LastUpdatedDataAt)
	var end, lastRow, lines int64 // where the last listed version ends, where the last row ends, and that version's lines
	var later []string            // the stamps of rows after end
	err := eachRecord(ctx, path, func(record []string, offset int64) error {
		lastRow = offset
		switch {
		case end == 0 || record[0] == stamp:
			if end > 0 {
				for _, cell := range record { // sdmxflow counts lines, not rows
					lines += int64(strings.Count(cell, "\n"))
				}
				lines++
			}
			end, later = offset, nil
		case len(record[0]) == len(stamp) && len(later) < 2 && !slices.Contains(later, record[0]):
			later = append(later, strings.Clone(record[0]))
		}
		return nil
	})
	switch {
	case err != nil:
		return 0, err
	case lines < last.Dataset.RowsAppended:
		return 0, fmt.Errorf("%s has %d rows of version %s, but %s lists %d; %s",
			path, lines, stamp, metadataFile, last.Dataset.RowsAppended, remedy)
	case len(later) > 1:
		return 0, fmt.Errorf("%s has versions that %s does not list, such as %q; restore the two files from the same backup",
			path, metadataFile, later[0])
	case end < lastRow:
		return end, f.setAside(end)
	case end < size: // blank lines
		return end, truncate(path, end)
	}
	return size, nil
}

// setAside moves the end of dataset.csv to a file of its own, since the rows
// may be half a version, or all that is left of one.
func (f *folder) setAside(from int64) error {
	source, err := os.Open(f.path(datasetFile))
	if err != nil {
		return err
	}
	defer source.Close()
	if _, err := source.Seek(from, io.SeekStart); err != nil {
		return err
	}
	aside, err := createNew(f.path("unlisted-rows-"+now().Format(fileTime)), ".txt")
	if err != nil {
		return err
	}
	_, err = io.Copy(aside, source)
	if err := errors.Join(err, aside.Sync(), aside.Close()); err != nil {
		return err
	}
	f.warnings = append(f.warnings, fmt.Sprintf("%s ended in rows that %s does not list; they were moved to %s",
		datasetFile, metadataFile, aside.Name()))
	return truncate(f.path(datasetFile), from)
}

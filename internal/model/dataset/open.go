package dataset

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Built is one build of a dataset, open for reading without a lock. A rebuild
// replaces the dataset's folder, but the tables held open here stay readable.
type Built struct {
	*Manifest
	dir    string
	tables map[string]*os.File // by file name; a missing table has no entry
}

// Open is Load that also holds the tables open, so that they all belong to the manifest.
func Open(dir string) (*Built, error) {
	b := &Built{dir: dir}
	built, err := readOneBuild(dir, b.open)
	if err != nil {
		b.Close()
	}
	return built, err
}

func (b *Built) open(dir string) (_ *Built, err error) {
	b.Close() // An earlier attempt may hold the tables of another build.
	if b.Manifest, err = load(dir); err != nil {
		return nil, err
	}
	for _, t := range b.Tables {
		file, err := os.Open(filepath.Join(dir, t.File().Name))
		if err == nil {
			b.tables[t.File().Name] = file
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return b, nil
}

// Path returns a path by which this process can read one of the tables until Close.
// After that the path may name another file, so close any database that has read it first.
// On macOS its readers share one position, so read it only with DuckDB, files.Copy, store.SumFile or files.FromStart.
func (b *Built) Path(f File) string {
	file := b.tables[f.Name]
	if file == nil {
		return filepath.Join(b.dir, f.Name) // The table is missing, as whoever reads this path will report.
	}
	return fmt.Sprintf("/dev/fd/%d", file.Fd())
}

// Replaced reports whether the dataset's folder no longer has the table that is held open.
func (b *Built) Replaced(f File) bool {
	file := b.tables[f.Name]
	return file != nil && !isAt(file, filepath.Join(b.dir, f.Name))
}

// Close lets go of the tables.
func (b *Built) Close() {
	for _, file := range b.tables {
		_ = file.Close() // It was only read.
	}
	b.tables = map[string]*os.File{}
}

// ListTables names a dataset's tables, which is quicker than loading it. One that is not built has none.
func ListTables(dir string) (names []string) {
	entries, _ := readOneBuild(dir, os.ReadDir)
	for _, entry := range entries {
		if name, isTable := strings.CutSuffix(entry.Name(), ".parquet"); isTable {
			names = append(names, name)
		}
	}
	return names
}

// readOneBuild calls read, and calls it again for as long as a rebuild replaced dir meanwhile.
func readOneBuild[T any](dir string, read func(dir string) (T, error)) (none T, _ error) {
	for {
		// While the folder is open, no new folder can take its identity.
		folder, err := os.Open(dir)
		if err != nil {
			return none, err
		}
		result, err := read(dir)
		unchanged := isAt(folder, dir)
		_ = folder.Close() // It was only read.
		if unchanged {
			return result, err
		}
	}
}

// isAt reports whether path still leads to an open file.
func isAt(file *os.File, path string) bool {
	held, heldErr := file.Stat()
	current, err := os.Stat(path)
	return heldErr == nil && err == nil && os.SameFile(held, current)
}

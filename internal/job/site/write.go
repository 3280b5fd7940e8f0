package site

import (
	"context"
	"crypto/sha256"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"

	"github.com/etl/etl/internal/model/dataset"
)

//go:embed assets templates
var embedded embed.FS

// Summary says what a site holds.
type Summary struct {
	Datasets, Indicators int
	Sample               bool     // some of it is made-up data
	Left                 []string // obsolete files that stay, because someone changed them
}

func (s Summary) String() string {
	return count(s.Datasets, "dataset", "datasets") + " and " + count(s.Indicators, "indicator", "indicators")
}

// writer is one pass over a catalogue.
type writer struct {
	*Catalogue
	out  *folder
	data map[*dataset.Table]*tableData
}

// Write makes dir the catalogue's site. Tables that have not changed since it last did are not read again.
func (c *Catalogue) Write(ctx context.Context, dir string) (summary Summary, err error) {
	out, err := openFolder(dir)
	if err != nil {
		return summary, err
	}
	defer func() { err = errors.Join(err, out.close()) }()
	w := &writer{c, out, map[*dataset.Table]*tableData{}}
	if err := w.tables(ctx); err != nil {
		return summary, err
	}
	version, err := w.assets()
	if err != nil {
		return summary, err
	}
	if summary, err = w.pages(ctx, version); err != nil {
		return summary, err
	}
	summary.Left, err = out.commit()
	return summary, err
}

// assets returns a hash of them all, which keeps browsers from mixing two releases.
func (w *writer) assets() (version string, err error) {
	err = fs.WalkDir(embedded, "assets", func(name string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		content, err := embedded.ReadFile(name)
		version = shortHash(append([]byte(version), content...))
		return errors.Join(err, w.out.put(name, content))
	})
	return version, err
}

func shortHash(text []byte) string { return fmt.Sprintf("%.8x", sha256.Sum256(text)) }

// toJSON is for this package's own types, which always encode.
func toJSON[T any](value T) []byte {
	text, _ := json.Marshal(value)
	return text
}

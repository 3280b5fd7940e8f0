package site

import (
	"context"
	"crypto/sha256"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"html/template"
	"io/fs"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/etl/etl/internal/engine"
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
	return english.Plural(s.Datasets, "dataset", "datasets") + " and " + english.Plural(s.Indicators, "indicator", "indicators")
}

// writer is one pass over a catalogue.
type writer struct {
	*Catalogue
	out       *folder
	data      map[*dataset.Table]*tableData
	templates *template.Template
	markdown  *markdown
	version   string // a hash of the assets, which keeps browsers from mixing two releases
}

// Publish writes the site of a workspace's built datasets to dir. It does not wait for a build that is under way.
func Publish(ctx context.Context, eng *engine.Engine, dir string, private bool) (Summary, error) {
	unlock, err := eng.Workspace.Lock(ctx, "site", func() { eng.Note("Waiting for another 'etl site' to finish...") })
	if err != nil {
		return Summary{}, err
	}
	defer unlock()
	reader := eng.Read()
	defer reader.Close()
	catalogue, err := Load(ctx, eng, reader, private, false)
	if err != nil {
		return Summary{}, err
	}
	if unbuilt := catalogue.Unbuilt; len(unbuilt) > 0 {
		eng.Note("Left out, because 'etl run' has not built them: %d of the datasets, such as %s.", len(unbuilt), unbuilt[0])
	}
	catalogue.follow(ctx, eng)
	for _, warning := range catalogue.warnings {
		eng.Note("Warning: %s", warning)
	}
	return catalogue.writeIfChanged(ctx, dir, eng.Workspace.State)
}

// Write makes dir the catalogue's site. Tables that have not changed since it last did are not read again.
func (c *Catalogue) Write(ctx context.Context, dir string) (summary Summary, err error) {
	out, err := openFolder(dir)
	if err != nil {
		return summary, err
	}
	defer func() { err = errors.Join(err, out.close()) }()
	w := &writer{Catalogue: c, out: out, data: map[*dataset.Table]*tableData{}, markdown: newMarkdown()}
	w.templates = template.Must(template.New("").Funcs(functions(w.markdown)).ParseFS(embedded, "templates/*.html"))
	if err := w.tables(ctx); err != nil {
		return summary, err
	}
	if err := w.assets(); err != nil {
		return summary, err
	}
	if err := w.snapshotPages(ctx); err != nil {
		return summary, err
	}
	if summary, err = w.pages(ctx); err != nil {
		return summary, err
	}
	summary.Left, err = out.commit()
	return summary, err
}

func (w *writer) assets() error {
	contents := map[string][]byte{}
	err := fs.WalkDir(embedded, "assets", func(name string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() || strings.HasSuffix(name, ".d.ts") {
			return err
		}
		contents[name], err = embedded.ReadFile(name)
		w.version = shortHash(append([]byte(w.version), contents[name]...))
		return err
	})
	for name, content := range contents {
		// Modules import each other by fixed names, so their folder carries the version.
		err = errors.Join(err, w.out.put(strings.Replace(name, "/modules/", "/"+w.version+"/", 1), content))
	}
	return err
}

func shortHash(text []byte) string { return fmt.Sprintf("%.8x", sha256.Sum256(text)) }

// toJSON is for this package's own types, which always encode.
func toJSON[T any](value T) []byte {
	text, _ := json.Marshal(value)
	return text
}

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
	"github.com/etl/etl/internal/platform/activity"
	"github.com/etl/etl/internal/platform/parallel"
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

// writer makes a catalogue's files, all of them for 'etl site' and one at a time for 'etl serve'.
type writer struct {
	*Catalogue
	out       *folder
	tables    []*table // in run order
	tablesOf  map[*entry][]*table
	templates *template.Template
	markdown  *markdown
	assets    []file
	version   string // a hash of the assets, which keeps browsers from mixing two releases
}

// file is a file of the site that is made in memory, once the tables have been read as far as it shows them.
type file struct {
	name    string
	content func() ([]byte, error)
}

func newWriter(c *Catalogue, out *folder) *writer {
	w := &writer{Catalogue: c, out: out, tablesOf: map[*entry][]*table{}, markdown: newMarkdown()}
	w.templates = template.Must(template.New("").Funcs(functions(w.markdown)).ParseFS(embedded, "templates/*.html"))
	w.assets, w.version = assets()
	for _, e := range c.datasets() {
		for i := range e.Tables {
			t := newTable(e, &e.Tables[i])
			w.tables, w.tablesOf[e] = append(w.tables, t), append(w.tablesOf[e], t)
		}
	}
	return w
}

// Publish writes the site of a workspace's built datasets to dir. It does not wait for a build that is under way.
func Publish(ctx context.Context, eng *engine.Engine, dir string, o Options) (Summary, error) {
	unlock, err := eng.Workspace.Lock(ctx, "site", func() { eng.Note("Waiting for another 'etl site' to finish...") })
	if err != nil {
		return Summary{}, err
	}
	defer unlock()
	reader := eng.Read()
	defer reader.Close()
	catalogue, err := Load(ctx, eng, reader, o, false)
	if err != nil {
		return Summary{}, err
	}
	if unbuilt := catalogue.Unbuilt; len(unbuilt) > 0 {
		eng.Note("Left out, because 'etl run' has not built them: %d of the datasets, such as %s.", len(unbuilt), unbuilt[0])
	}
	for _, warning := range catalogue.follow(ctx, eng) {
		eng.Note("Warning: %s", warning)
	}
	return catalogue.writeIfChanged(ctx, dir, eng.Workspace.State)
}

// Write makes dir the catalogue's site. Tables that have not changed since it last did are not read again.
func (c *Catalogue) Write(ctx context.Context, dir string) (summary Summary, err error) {
	out, err := openFolder(ctx, dir)
	if err != nil {
		return summary, err
	}
	defer func() { err = errors.Join(err, out.close(ctx)) }()
	w := newWriter(c, out)
	if err := w.readChanged(ctx); err != nil {
		return summary, err
	}
	datasets, _ := c.listed()
	views, err := w.views(ctx, datasets)
	if err != nil {
		return summary, err
	}
	// The slowest come first, so that no core is left with one of them at the end.
	all := append([]file{w.search(views), w.home(views), w.statusPage(), w.places()}, w.assets...)
	for _, e := range c.snapshots() {
		all = append(all, w.snapshotPage(e))
	}
	summary.Datasets = len(views)
	for _, v := range views {
		all = append(append(all, w.datasetPage(v)), w.indicatorPages(v)...)
		summary.Indicators += len(v.Indicators)
		summary.Sample = summary.Sample || v.Sample
	}
	if err := w.putAll(ctx, all); err != nil {
		return summary, err
	}
	summary.Left, err = out.commit(ctx)
	return summary, err
}

func (w *writer) putAll(ctx context.Context, all []file) error {
	progress := activity.Begin(ctx, "writing pages", len(all))
	defer progress.End()
	return parallel.Each(ctx, parallel.Cores(), all, func(_ context.Context, f file) error {
		content, err := f.content()
		if err != nil {
			return err
		}
		progress.Add(1)
		return w.out.put(f.name, content)
	})
}

// assets lists the scripts, styles and images, and gives a hash of them all.
func assets() (all []file, version string) {
	hash := sha256.New()
	// Embedded files can always be read.
	_ = fs.WalkDir(embedded, "assets", func(name string, d fs.DirEntry, _ error) error {
		if !d.IsDir() && !strings.HasSuffix(name, ".d.ts") {
			content, _ := embedded.ReadFile(name)
			hash.Write(content)
			all = append(all, file{name, func() ([]byte, error) { return content, nil }})
		}
		return nil
	})
	version = fmt.Sprintf("%.8x", hash.Sum(nil))
	for i := range all {
		// Modules import each other by fixed names, so their folder carries the version.
		all[i].name = strings.Replace(all[i].name, "/modules/", "/"+version+"/", 1)
	}
	return all, version
}

func shortHash(text []byte) string { return fmt.Sprintf("%.8x", sha256.Sum256(text)) }

// toJSON is for this package's own types, which always encode.
func toJSON[T any](value T) []byte {
	text, _ := json.Marshal(value)
	return text
}

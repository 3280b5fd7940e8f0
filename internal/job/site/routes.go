package site

import (
	"bytes"
	"context"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/model/indicator"
)

// find makes one file of a catalogue's site, after reading what it shows. It returns nil if the site has no such file.
func (s *tableCache) find(ctx context.Context, c *Catalogue, eng *engine.Engine, name string) (io.ReadSeekCloser, error) {
	w, err := s.writer(ctx, c)
	if err != nil {
		return nil, err
	}
	switch name {
	case homeFile:
		return s.home(ctx, w)
	case searchFile:
		return s.search(ctx, w)
	case statusFile:
		return open(w.statusPage())
	case placesFile:
		if err := s.need(ctx, w, w.tables, partPlaces); err != nil {
			return nil, err
		}
		return open(w.places())
	}
	for _, e := range c.entries {
		if e.isDataset() && strings.HasPrefix(name, e.dir()) {
			return s.ofDataset(ctx, w, e, name)
		}
		if e.Page() == name {
			_ = c.readReleases(ctx, eng, []*entry{e}) // The page can do without them.
			return open(w.snapshotPage(e))
		}
	}
	return nil, nil
}

func (s *tableCache) home(ctx context.Context, w *writer) (io.ReadSeekCloser, error) {
	all, featured := w.listed()
	var tables []*table
	for _, e := range featured {
		tables = append(tables, w.tablesOf[e]...)
	}
	if err := s.need(ctx, w, tables, partList); err != nil {
		return nil, err
	}
	views, err := w.views(ctx, all)
	if err != nil {
		return nil, err
	}
	var shown []*indicatorView
	for _, v := range views[:len(featured)] {
		shown = append(shown, v.OnCard()...)
	}
	if err := s.detail(ctx, w, shown...); err != nil {
		return nil, err
	}
	return open(w.home(views))
}

func (s *tableCache) search(ctx context.Context, w *writer) (io.ReadSeekCloser, error) {
	if err := s.need(ctx, w, w.tables, partList, partEntities); err != nil {
		return nil, err
	}
	all, _ := w.listed()
	views, err := w.views(ctx, all)
	if err != nil {
		return nil, err
	}
	return open(w.search(views))
}

// ofDataset finds a file in a dataset's folder: its page, a download, or an indicator's page or series.
func (s *tableCache) ofDataset(ctx context.Context, w *writer, e *entry, name string) (io.ReadSeekCloser, error) {
	tables := w.tablesOf[e]
	if name == e.Page() {
		return s.datasetPage(ctx, w, e)
	}
	// The names of tables and indicators hold no dot.
	dir, base := path.Split(name)
	stem, _, _ := strings.Cut(base, ".")
	if dir == e.dir() {
		tables = slices.DeleteFunc(slices.Clone(tables), func(t *table) bool { return indicator.Slug(t.t.Name) != stem })
		if err := s.need(ctx, w, tables, partDownloads); err != nil {
			return nil, err
		}
		return s.stored(tables, name)
	}
	if content, err := s.stored(tables, name); content != nil || err != nil {
		return content, err
	}
	if err := s.need(ctx, w, tables, partList); err != nil {
		return nil, err
	}
	v, err := w.view(e)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(v.Indicators, func(ind *indicatorView) bool {
		return strings.HasSuffix(ind.Page, "/"+stem+".html") && strings.HasPrefix(name, ind.table.Data.dir())
	})
	if i < 0 {
		return nil, nil
	}
	if err := s.detail(ctx, w, v.Indicators[i]); err != nil {
		return nil, err
	}
	if name == v.Indicators[i].Page {
		return open(w.indicatorPages(v)[i])
	}
	return s.stored(tables, name)
}

func (s *tableCache) datasetPage(ctx context.Context, w *writer, e *entry) (io.ReadSeekCloser, error) {
	if err := s.need(ctx, w, w.tablesOf[e], partList, partDownloads); err != nil {
		return nil, err
	}
	v, err := w.view(e)
	if err != nil {
		return nil, err
	}
	if err := s.detail(ctx, w, v.Indicators[:min(len(v.Indicators), mostSparks)]...); err != nil {
		return nil, err
	}
	return open(w.datasetPage(v))
}

// pick opens the file of that name, or returns nil.
func pick(all []file, name string) (io.ReadSeekCloser, error) {
	for _, f := range all {
		if f.name == name {
			return open(f)
		}
	}
	return nil, nil
}

func open(f file) (io.ReadSeekCloser, error) {
	content, err := f.content()
	if err != nil {
		return nil, err
	}
	return inMemory{bytes.NewReader(content)}, nil
}

type inMemory struct{ *bytes.Reader }

func (inMemory) Close() error { return nil }

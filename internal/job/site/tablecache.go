package site

import (
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/etl/etl/internal/executor/series"
	"github.com/etl/etl/internal/model/indicator"
	"github.com/etl/etl/internal/platform/duck"
)

// tableCache reads of each table only what a server's pages have shown, and keeps that for as long as the table stays the same.
// Its files are in a folder that is never committed.
type tableCache struct {
	out    *folder
	tables map[string]*cachedTable // by key
}

// cachedTable is what has been read of a table.
type cachedTable struct {
	tableData
	done     map[part]bool
	detailed map[string]bool // the names of the indicators whose values were read
}

// part is something that is read of a table all at once.
type part int

const (
	partList part = iota // its indicators, with no more than their extent
	partEntities
	partDownloads
	partPlaces
)

// writer returns a writer that knows what was read of a catalogue's tables. What was read of any others is deleted.
func (s *tableCache) writer(ctx context.Context, c *Catalogue) (*writer, error) {
	if err := s.open(ctx); err != nil {
		return nil, err
	}
	w := newWriter(c, s.out)
	gone := maps.Clone(s.tables)
	for _, t := range w.tables {
		if s.tables[t.key] == nil {
			s.tables[t.key] = &cachedTable{done: map[part]bool{}, detailed: map[string]bool{}}
		}
		t.tableData = &s.tables[t.key].tableData
		delete(gone, t.key)
	}
	for key, old := range gone {
		for _, name := range old.files() {
			_ = os.Remove(s.out.path(stagedFiles + name)) // One that stays is never served.
		}
		delete(s.tables, key)
	}
	return w, nil
}

// open makes the folder, and makes it again if someone has cleared the temporary files.
func (s *tableCache) open(ctx context.Context) error {
	if s.out != nil && !s.out.lacks(stageDir) {
		return nil
	}
	s.clear()
	dir, err := os.MkdirTemp("", "etl-serve-")
	if err != nil {
		return err
	}
	s.out, err = openFolder(ctx, dir)
	return err
}

func (s *tableCache) clear() {
	if s.out != nil {
		_ = errors.Join(s.out.root.Close(), os.RemoveAll(s.out.root.Name())) // The system clears what is left.
	}
	s.out, s.tables = nil, map[string]*cachedTable{}
}

// need reads some parts of those tables that have them.
func (s *tableCache) need(ctx context.Context, w *writer, tables []*table, parts ...part) error {
	var tasks []task
	for _, t := range tables {
		for _, p := range parts {
			if needed, has := taskOf(w, t, p); has && !s.tables[t.key].done[p] {
				tasks = append(tasks, needed)
			}
		}
	}
	if err := w.read(ctx, tasks); err != nil {
		return err
	}
	for _, t := range tables {
		for _, p := range parts {
			s.tables[t.key].done[p] = true
		}
	}
	return nil
}

func taskOf(w *writer, t *table, p part) (_ task, has bool) {
	switch p {
	case partList:
		return task{table: t, work: t.readList}, t.e.Charted()
	case partEntities:
		return task{table: t, work: t.readEntities}, t.e.Charted()
	case partDownloads:
		return w.downloads(t), !t.e.Withheld
	}
	return task{table: t, work: t.readPlaces}, t.holdsPlaces()
}

func (t *table) readList(ctx context.Context, conn *duck.Conn, path string) error {
	extents, err := series.List(ctx, conn, t.t, path)
	t.Indicators = nil
	for _, x := range extents {
		t.Indicators = append(t.Indicators, outline{Selector: x.Selector, Values: x.Values, First: x.First, Last: x.Last})
	}
	return err
}

func (t *table) readEntities(ctx context.Context, conn *duck.Conn, path string) (err error) {
	t.Entities, err = series.Entities(ctx, conn, t.t, path)
	return err
}

// detail reads the values of some indicators, which completes their outlines and writes their series.
func (s *tableCache) detail(ctx context.Context, w *writer, indicators ...*indicatorView) error {
	wanted := map[*table]map[string]*outline{}
	for _, ind := range indicators {
		t := ind.table.Data
		if s.tables[t.key].detailed[ind.Name()] {
			continue
		}
		if wanted[t] == nil {
			wanted[t] = map[string]*outline{}
		}
		wanted[t][ind.Name()] = ind.Outline
	}
	var tasks []task
	for t, outlines := range wanted {
		tasks = append(tasks, task{table: t, work: func(ctx context.Context, conn *duck.Conn, path string) error {
			var only []indicator.Selector
			for _, o := range outlines {
				only = append(only, o.Selector)
			}
			out := seriesWriter{table: t, out: s.out, finished: func(o outline) {
				*outlines[o.Name()] = o
				s.tables[t.key].detailed[o.Name()] = true
			}}
			return series.Pick(ctx, conn, t.t, path, only, out.write)
		}})
	}
	return w.read(ctx, tasks)
}

// stored opens a file that was written from a table as it is now, or returns nil.
func (s *tableCache) stored(tables []*table, name string) (io.ReadSeekCloser, error) {
	if !slices.ContainsFunc(tables, func(t *table) bool { return slices.Contains(t.files(), name) }) {
		return nil, nil
	}
	file, err := os.Open(s.out.path(stagedFiles + name))
	if err != nil {
		s.clear() // Someone deleted it, so the next request starts afresh.
		return nil, err
	}
	return file, nil
}

package history

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/etl/etl/internal/executor/sqlstep"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/model/meta"
	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/platform/jsonfile"
	"github.com/etl/etl/internal/platform/store"
)

const (
	// format is the version of a record and its files. One in another version is made again.
	format     = 2
	recordFile = "record.json"
)

// subject is the snapshot or dataset that a history is of.
type subject struct {
	URI dag.URI `json:"uri"`
	// AnyVersion takes whichever version of the step was the newest at each commit.
	AnyVersion bool `json:"any_version"`
}

// record is what is known of a subject's history. It is written after the files that it names.
type record struct {
	Format int    `json:"format"`
	Engine string `json:"engine"`
	subject
	// Root and Tip are the first and the last commit that have been walked. Start is the time of Root.
	Root    string    `json:"root"`
	Tip     string    `json:"tip"`
	Start   time.Time `json:"start"`
	Shallow bool      `json:"shallow"`
	// Steps is all that the subject was ever built from.
	Steps    []dag.URI  `json:"steps"`
	Versions []*version `json:"versions"`
	Segments []*segment `json:"segments"`
	// Manifest is that of the newest version that has been built. It gives a result its titles and citations.
	Manifest *dataset.Manifest `json:"manifest,omitempty"`

	dir string
}

// version is a commit that changed the subject's recipe.
type version struct {
	Commit string    `json:"commit"`
	Time   time.Time `json:"time"`
	Recipe string    `json:"recipe"` // its hash; empty where the subject is gone
	// URI is the step as that commit names it.
	URI     dag.URI `json:"uri,omitempty"`
	Pin     string  `json:"pin,omitempty"` // a snapshot's md5
	Private bool    `json:"private,omitempty"`
	Sample  bool    `json:"sample,omitempty"`
	// FastForwarded means that Time is when it was held for review, and not when it was merged.
	FastForwarded bool `json:"fast_forwarded,omitempty"`
	// BrokenDAG means that the commit's DAG does not load, so that Recipe is of the part that does.
	BrokenDAG bool `json:"broken_dag,omitempty"`

	// Tables has the hash of each table, once their rows are in the segments. Until then it is nil.
	Tables  map[string]string `json:"tables"`
	Summary *Summary          `json:"summary,omitempty"`

	manifest *dataset.Manifest // of a build that has just ended
	failure  error             // It is not kept, so that the next command tries again.
}

func (v *version) gap() string {
	return fmt.Sprintf("%s at %.10s (%s): %v", v.URI, v.Commit, v.Time.Format(time.DateTime), v.failure)
}

// segment is a file with the rows that a table had under one list of columns.
type segment struct {
	Table   string        `json:"table"`
	Columns []duck.Column `json:"columns"`
	// Versions are the places in the record's Versions of the builds that it holds.
	Versions []int      `json:"versions"`
	Blob     store.Blob `json:"blob"`
}

func (r *record) path(s *segment) string { return filepath.Join(r.dir, s.Blob.MD5+".parquet") }

// last returns the newest version, or an empty one.
func (r *record) last() *version {
	if len(r.Versions) == 0 {
		return &version{}
	}
	return r.Versions[len(r.Versions)-1]
}

func (r *record) tableNames() (names []string) {
	for _, s := range r.Segments {
		names = meta.Union(names, s.Table)
	}
	return names
}

func (p *past) folderOf(s subject) string {
	name := string(s.URI)
	if s.AnyVersion {
		name = s.URI.Family()
	}
	return filepath.Join(Folder(p.eng.Workspace), store.Sum([]byte(name)).MD5)
}

// load returns what is known of a subject. That is nothing if its record is damaged, or is another engine's.
// It is nothing after ctx has ended too, so follow checks ctx before any record is saved.
func (p *past) load(ctx context.Context, s subject) *record {
	dir := p.folderOf(s)
	r := &record{dir: dir}
	err := jsonfile.Read(filepath.Join(dir, recordFile), r)
	r.subject = s
	isDamaged := func(s *segment) bool {
		found, err := store.SumFile(ctx, r.path(s))
		return err != nil || found != s.Blob
	}
	if err != nil || r.Format != format || r.Engine != engineHash() || slices.ContainsFunc(r.Segments, isDamaged) {
		r.reset()
	}
	return r
}

func engineHash() string { return store.Sum([]byte(sqlstep.Engine())).MD5 }

func (r *record) reset() {
	*r = record{Format: format, Engine: engineHash(), subject: r.subject, dir: r.dir}
}

// save writes the record, and then removes the files that it no longer names.
func (r *record) save() error {
	if err := os.MkdirAll(r.dir, 0o777); err != nil {
		return err
	}
	// Nothing is synced, since load notices damage and all of it can be made again.
	unfinished := filepath.Join(r.dir, "unfinished")
	if err := os.WriteFile(unfinished, jsonfile.Text(r), 0o666); err != nil {
		return err
	}
	if err := os.Rename(unfinished, filepath.Join(r.dir, recordFile)); err != nil {
		return err
	}
	entries, err := os.ReadDir(r.dir)
	for _, entry := range entries {
		file := filepath.Join(r.dir, entry.Name())
		isNamed := slices.ContainsFunc(r.Segments, func(s *segment) bool { return r.path(s) == file })
		if !isNamed && entry.Name() != recordFile {
			_ = os.Remove(file) // The next save tries again.
		}
	}
	return err
}

package status

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"time"

	"github.com/etl/etl/internal/executor/pull"
	"github.com/etl/etl/internal/model/access"
	"github.com/etl/etl/internal/platform/jsonfile"
	"github.com/etl/etl/internal/platform/store"
)

// The layout is in docs/formats.md. A job has two files, so that a process that only notifies never overwrites a run.
const (
	formatVersion = 1
	runsFile      = "runs.json"
	toldFile      = "told.json"
)

// scope tells apart the workspaces and branches that share a store.
type scope struct{ Workspace, Branch string }

func (s scope) String() string { return fmt.Sprintf("%s (branch %s)", s.Workspace, s.Branch) }

// record is what a job's runs have left.
type record struct {
	Version     int                       `json:"version"`
	Runs        []time.Time               `json:"runs"`   // the last run of each of the latest days that had one
	Commit      string                    `json:"commit"` // the branch's tip after the last run
	LastSuccess time.Time                 `json:"last_success,omitzero"`
	Failures    int                       `json:"failures"`
	Snapshots   map[string]snapshotRecord `json:"snapshots"` // by namespace/version/name.ext
}

// snapshotRecord is what runs have seen of one snapshot.
type snapshotRecord struct {
	State   State     `json:"state"` // ok, held or failing
	Reason  string    `json:"reason,omitempty"`
	Checked time.Time `json:"checked,omitzero"`
	Changed time.Time `json:"changed,omitzero"`
	Pin     string    `json:"pin"`            // the md5 on the branch
	Read    string    `json:"read,omitempty"` // the md5 that Coverage is of
	pull.Coverage
	// Arrivals are the latest days on which new data came. The first of all is when the snapshot was first seen.
	Arrivals []time.Time `json:"arrivals,omitempty"`
}

// told is the state that was last posted.
type told struct {
	Version int   `json:"version"`
	State   State `json:"state"`
}

// place is where a job's files are.
type place struct {
	store   store.Store
	folder  string
	private bool
	// privacyErr is why the job's privacy cannot be told. No run of such a job is written down.
	privacyErr error
}

// placeOf puts a job in the private store if any of its snapshots is private, here or on the main branch.
func (b *Board) placeOf(ctx context.Context, j *job) place {
	stores := b.eng.Stores
	scope := store.Sum([]byte(b.scope.Workspace + "\n" + b.scope.Branch)).MD5
	p := place{folder: "etl-status/" + scope + "/job-" + url.QueryEscape(j.Name) + "/"}
	for _, d := range j.Descriptors {
		private, err := b.guard.Private(d)
		if err == nil && !private {
			err = b.guard.CheckMain(ctx, d)
		}
		if private || errors.Is(err, access.ErrStale) {
			p.private = true
		} else if err != nil {
			p.privacyErr = err
		}
	}
	if !p.private && (j.Err != nil || p.privacyErr != nil) {
		// What cannot be read may be private, so only a job that has a public record already stays public.
		p.private = true
		if stores.Public != nil {
			_, err := stores.Public.Size(ctx, p.folder+runsFile)
			p.private = err != nil
		}
	}
	p.store = stores.Shared(p.private)
	if p.store == nil {
		p.store = stores.Local
	}
	return p
}

// document is the content of one of a job's files.
type document interface{ version() *int }

func (r *record) version() *int { return &r.Version }
func (t *told) version() *int   { return &t.Version }

// load leaves into as it is if there is no such file.
func (p place) load(ctx context.Context, file string, into document) error {
	body, err := p.store.Get(ctx, p.folder+file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var text []byte
	if err == nil {
		defer body.Close()
		text, err = io.ReadAll(body)
	}
	if err != nil {
		return fmt.Errorf("cannot read the record of runs: %w", err)
	}
	err = json.Unmarshal(text, into)
	switch {
	case *into.version() > formatVersion:
		return fmt.Errorf("%s/%s was written by a newer etl; upgrade this one", p.store, p.folder+file)
	case err != nil:
		return fmt.Errorf("%s/%s is damaged (%w); delete it, and the next run starts afresh", p.store, p.folder+file, err)
	}
	return nil
}

func (p place) save(ctx context.Context, file string, content document) error {
	*content.version() = formatVersion
	text := jsonfile.Text(content)
	return p.store.Put(ctx, p.folder+file, bytes.NewReader(text), int64(len(text)))
}

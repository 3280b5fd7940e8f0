// Package pull asks producers for data, checks what they send, and pins it.
package pull

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"runtime"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/etl/etl/internal/model/access"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/download"
	"github.com/etl/etl/internal/platform/files"
	"github.com/etl/etl/internal/platform/store"
	"github.com/etl/etl/internal/platform/workspace"
	"github.com/etl/etl/internal/tabular/parsed"
)

// Puller pulls the snapshots of one workspace. It is safe for concurrent use.
type Puller struct {
	ws        *workspace.Workspace
	stores    *snapshot.Stores
	parsed    parsed.Folder
	downloads *download.Client
	guard     *access.Guard
	graph     func() (*dag.Graph, error)
	sweep     sync.Once
	hints     func() string // the folder that holds them
	// Downloads wait on hosts; only this many may parse or run scripts at once.
	cores, scripts *semaphore.Weighted
}

// New returns a Puller. The observer may be nil.
func New(ws *workspace.Workspace, stores *snapshot.Stores, tables parsed.Folder, observer download.Observer) *Puller {
	return &Puller{
		downloads: ws.Settings.Download.Client(observer),
		ws:        ws, stores: stores, parsed: tables,
		hints:   sync.OnceValue(func() string { return hintFolder(ws) }),
		guard:   access.NewGuard(ws, stores),
		graph:   sync.OnceValues(func() (*dag.Graph, error) { return dag.LoadOrEmpty(ws.Sources, workspace.DAGFile) }),
		cores:   semaphore.NewWeighted(int64(runtime.GOMAXPROCS(0))),
		scripts: semaphore.NewWeighted(int64(max(4, runtime.GOMAXPROCS(0)))),
	}
}

// Options vary one pull.
type Options struct {
	Force      bool   // ignore hints, replace a dated version, accept shrinkage
	DryRun     bool   // pull and check, but keep nothing
	NoUpload   bool   // keep the bytes in .etl/store alone, for a commit to upload
	File       string // pin this file instead of asking the producer
	NeedSource bool   // a descriptor with no source is an error, not skipped
	Private    bool   // whatever the descriptor and the main DAG say
	Named      bool   // the caller's own DAG names the snapshot, and Private says how
	// ByTables keeps the pin if other bytes give SQL steps the same tables, as a zip with a new timestamp does.
	ByTables bool
	// Gated leaves lost rows and columns to the caller's gate, which knows a rolling window and asks a person.
	Gated bool
	// Guard, if set, is the guard of a caller that has fetched the main branch already.
	Guard *access.Guard
	// Revise, if set, sees the fetched file before it is checked, and returns the descriptor to check it by.
	Revise func(ctx context.Context, d *snapshot.Descriptor, file string) (*snapshot.Descriptor, error)
}

// job is the pull of one descriptor.
type job struct {
	*Puller
	Options
	d       *snapshot.Descriptor
	scratch string
	known   hint // about the present pin
}

// fetched is what a source gave.
type fetched struct {
	path       string // empty if the producer says that the pin is current
	origin     string // where it came from, for messages
	sourceHash string
	state      upstream
	secrets    download.Secrets
	header     http.Header // of a download
	isBorrowed bool        // A script made the file, which may be a link to one that it goes on writing.
	isWhole    bool        // its pages have been held to what they say of themselves
}

// Pull asks d's source for its data, and judges that against d's pin. New bytes
// are stored, but the descriptor is only returned: see Update.
func (p *Puller) Pull(ctx context.Context, d *snapshot.Descriptor, o Options) (Result, error) {
	j := &job{Puller: p, Options: o, d: d}
	fetch, err := j.source()
	if err != nil {
		return Result{}, err
	}
	if why, err := j.skip(fetch != nil); why != "" || err != nil {
		return Result{Descriptor: d, Skipped: why, RowsBefore: Unknown, RowsAfter: Unknown}, err
	}
	j.Guard = cmp.Or(o.Guard, p.guard)
	if j.Private, err = j.isPrivate(); err != nil {
		return Result{}, err
	}
	var removeScratch func()
	if j.scratch, removeScratch, err = p.newScratch(ctx); err != nil {
		return Result{}, err
	}
	defer removeScratch()
	j.known = p.loadHint(d)

	got, err := fetch(ctx)
	if err != nil {
		return Result{}, err
	}
	if got.path == "" {
		return j.unchanged(ctx)
	}
	if err := j.refusePartial(got); err != nil {
		return Result{}, got.secrets.Hide(err)
	}
	if o.Revise != nil {
		if j.d, err = o.Revise(ctx, d, got.path); err != nil {
			return Result{}, got.secrets.Hide(err)
		}
	}
	result, err := j.pin(ctx, got)
	return result, got.secrets.Hide(err)
}

func (j *job) frozen() bool { return j.d.Frozen() && !j.Force && j.File == "" }

// skip says why the producer is not asked, if so.
func (j *job) skip(hasSource bool) (why string, err error) {
	name := j.d.URI.Path()
	switch frozen := j.frozen(); {
	case frozen && j.d.OtherQuery():
		return "", fmt.Errorf("its source changed since this dated version was pinned; undo the edit, "+
			"make a new version, or replace the data with 'etl snapshot %s --force'", name)
	case frozen:
		return "a dated version keeps its pin unless --force is given", nil
	case hasSource:
		return "", nil
	case j.NeedSource:
		return "", fmt.Errorf("%s has no source, script or origin.url_download to pull from; "+
			"add one, or pin a file with 'etl snapshot %s --path-to-file FILE'", j.d.Path, name)
	}
	return "it has no source, so it is pinned by hand with --path-to-file", nil
}

func (j *job) pin(ctx context.Context, got fetched) (Result, error) {
	info, err := os.Stat(got.path)
	if err != nil {
		return Result{}, err
	}
	// A file of another size is new, so its check need not wait for its hash.
	sum := sync.OnceValues(func() (store.Blob, error) { return store.SumFile(ctx, got.path) })
	old := j.d.Pin()
	if old != nil && old.Size == info.Size() && !j.d.OtherQuery() && (!old.Sample || j.File != "") {
		blob, err := sum()
		if err != nil {
			return Result{}, err
		}
		if blob == old.Blob {
			return j.samePin(ctx, got)
		}
	}
	if j.d.Frozen() && !j.Force {
		return Result{}, errors.New("this dated version is already pinned to other data; make a new version, or add --force to replace it")
	}

	isLarge := info.Size() >= parsed.MinSize
	if isLarge {
		// Both are asked for again below, which reports any failure.
		go func() { _, _ = sum() }()
		go func() { _ = files.Sync(got.path) }()
	}
	after, err := j.examine(ctx, got.path, isLarge && !j.DryRun && j.hasSQLReader())
	if err != nil {
		// The temporary file is gone by the time anyone reads this.
		return Result{}, fmt.Errorf("%s is not pinned: %s", got.origin, strings.ReplaceAll(err.Error(), j.scratch+"/", ""))
	}
	blob, err := sum()
	if err != nil {
		return Result{}, err
	}
	pin := snapshot.Pin{Blob: blob, SourceHash: got.sourceHash, ContentHash: after.ContentHash}
	if !j.d.OtherQuery() && j.sameContent(ctx, after) {
		j.known.Shape = after
		j.remember(old.Blob, got.state, after)
		return j.unchanged(ctx)
	}
	before := j.shapeOfPin(ctx)
	if err := j.judge(before, after, blob); err != nil {
		return Result{}, fmt.Errorf("not pinned: %w", err)
	}
	if err := j.admit(ctx); err != nil {
		return Result{}, fmt.Errorf("not pinned: %w", err)
	}
	pinned, err := j.d.Pulled(pin, today())
	if err == nil && j.Private {
		// A private pin is marked as one, because it can be carried to a DAG that does not say so.
		pinned, err = pinned.AsPrivate()
	}
	if err != nil {
		return Result{}, err
	}
	if err := j.keep(ctx, got, blob); err != nil {
		return Result{}, err
	}
	if !j.DryRun {
		// Without the tables, a step reads the file itself.
		_ = j.parsed.Keep(ctx, parsed.Snapshot{URI: j.d.URI, Pin: blob, Read: j.d.Read}, after.scratch, after.forStep)
	}
	j.remember(blob, got.state, after)
	for _, warning := range after.warnings {
		j.note("warning: %s", got.secrets.Scrub(warning))
	}
	return Result{Descriptor: pinned, Changed: true,
		RowsBefore: before.rows(), RowsAfter: after.rows(), Newest: after.Newest}, nil
}

// samePin ends a pull that gave the pinned bytes again.
func (j *job) samePin(ctx context.Context, got fetched) (Result, error) {
	blob := j.d.Pin().Blob
	// Storing again is what repairs a store that lost the bytes.
	if err := j.keep(ctx, got, blob); err != nil {
		return Result{}, err
	}
	j.remember(blob, got.state, j.known.Shape)
	return j.unchanged(ctx)
}

func today() string { return time.Now().UTC().Format(time.DateOnly) }

// pinIsKept reports whether the pinned bytes are still somewhere.
func (j *job) pinIsKept(ctx context.Context) bool {
	blob := j.d.Pin().Blob
	if shared := j.stores.Shared(j.Private); shared != nil {
		if _, local := shared.(store.Folder); !local {
			if size, err := shared.Size(ctx, blob.Key()); err == nil && size == blob.Size {
				return true
			}
		}
	}
	_, err := j.stores.Get(ctx, blob, j.Private)
	return err == nil
}

func (j *job) keep(ctx context.Context, got fetched, checked store.Blob) error {
	if j.DryRun {
		return nil
	}
	put := j.stores.Move
	if got.isBorrowed {
		put = j.stores.Keep
	}
	err := put(ctx, got.path, checked)
	if errors.Is(err, store.ErrCorrupt) {
		return errStillWritten(got.origin)
	} else if err != nil {
		return err
	}
	return j.upload(ctx, checked)
}

func errStillWritten(file string) error {
	return fmt.Errorf("%s changed while it was being pinned; try again once it is complete", file)
}

func (j *job) unchanged(ctx context.Context) (Result, error) {
	// The store may have been set after the pin was made.
	if err := j.upload(ctx, j.d.Pin().Blob); err != nil {
		return Result{}, err
	}
	s := j.known.Shape
	result := Result{Descriptor: j.d, RowsBefore: s.rows(), RowsAfter: s.rows()}
	if s != nil {
		result.Newest = s.Newest
	}
	return result, nil
}

func (j *job) note(format string, args ...any) {
	j.downloads.Observer.Note(string(j.d.URI) + ": " + fmt.Sprintf(format, args...))
}

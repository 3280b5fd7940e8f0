package pull

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/parallel"
)

// Unknown is the row count of a file that is no table, or was not read.
const Unknown = -1

// Result is the outcome of a pull.
type Result struct {
	Descriptor *snapshot.Descriptor // with the new pin; the given one unless Changed
	Changed    bool
	Skipped    string // why the producer was not asked
	// RowsBefore is Unknown for a first pull, and where the old pin is a sample.
	RowsBefore, RowsAfter int64
	Newest                string // the latest period or date in the data, if it has any
}

// String is the outcome in a few words.
func (r Result) String() string {
	switch {
	case r.Skipped != "":
		return "skipped: " + r.Skipped
	case !r.Changed:
		return "unchanged"
	}
	text := "updated, " + humanize.Bytes(uint64(r.Descriptor.Pin().Size))
	if r.RowsAfter != Unknown {
		text += ", " + rows(r.RowsAfter)
		if r.RowsBefore != Unknown {
			text += " (was " + humanize.Comma(r.RowsBefore) + ")"
		}
	}
	if r.Newest != "" {
		text += ", up to " + r.Newest
	}
	return text
}

func rows(n int64) string {
	if n == 1 {
		return "1 row"
	}
	return humanize.Comma(n) + " rows"
}

// Check finds the mistakes in settings and descriptors that would stop these
// pulls, and asks no producer.
func (p *Puller) Check(descriptors []*snapshot.Descriptor, o Options) error {
	var errs []error
	for _, d := range descriptors {
		_, err := (&job{Puller: p, Options: o, d: d}).source()
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// Update is Pull that also writes the descriptor.
func (p *Puller) Update(ctx context.Context, d *snapshot.Descriptor, o Options) (Result, error) {
	result, err := p.Pull(ctx, d, o)
	if err != nil || o.DryRun {
		return result, err
	}
	if !result.Changed {
		return result, p.markKeptPin(d, o)
	}
	if result.Descriptor, err = p.save(d, result.Descriptor); err != nil {
		return Result{}, err
	}
	return result, nil
}

// ForBuild is a Puller as a build uses it.
type ForBuild struct{ Puller *Puller }

// Pull pins a snapshot that cannot be built from, or refreshes one that can.
func (b ForBuild) Pull(ctx context.Context, d *snapshot.Descriptor, private bool) (changed bool, err error) {
	_, needed := d.NeedsPull()
	result, err := b.Puller.Update(ctx, d, Options{NeedSource: needed, Private: private, Named: true})
	return result.Changed, err
}

// save writes pinned over base. A download can take long, so an edit made
// meanwhile is kept, with the new pin on top.
func (p *Puller) save(base, pinned *snapshot.Descriptor) (*snapshot.Descriptor, error) {
	file := p.ws.Path(base.Path)
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	if !bytes.Equal(text, base.Text) {
		edited, err := snapshot.Parse(base.Path, text)
		if err != nil {
			return nil, err
		}
		if edited.SourceHash() != base.SourceHash() || edited.URI != base.URI {
			return nil, fmt.Errorf("not pinned: the source in %s was edited during the pull; pull again", base.Path)
		}
		if pinned.URI.Private() {
			if edited, err = edited.AsPrivate(); err != nil {
				return nil, err
			}
		}
		if pinned, err = edited.Pulled(*pinned.Pin(), today()); err != nil {
			return nil, err
		}
	}
	return pinned, pinned.Save(file)
}

// Each calls pull, which is a Puller's Pull or Update, for all descriptors side
// by side, and done for each as it ends, one at a time.
func Each(ctx context.Context, descriptors []*snapshot.Descriptor,
	pull func(context.Context, *snapshot.Descriptor, Options) (Result, error), o Options,
	done func(i int, result Result, err error),
) {
	// Hosts and cores have their own limits. This one only bounds open files,
	// and is high so that a slow host does not hold up the others.
	const workers = 128
	var reporting sync.Mutex
	// The loop outlives ctx, so that done hears of every descriptor.
	_ = parallel.For(context.WithoutCancel(ctx), workers, len(descriptors), func(_ context.Context, i int) error {
		var result Result
		err := ctx.Err()
		if err == nil {
			result, err = pull(ctx, descriptors[i], o)
		}
		reporting.Lock()
		defer reporting.Unlock()
		done(i, result, err)
		return nil
	})
}

package build

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"

	"github.com/etl/etl/internal/model/access"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/model/meta"
	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/store"
)

// Descriptor reads a snapshot step's descriptor.
func (d *LocalFiles) Descriptor(step *dag.Step) (*snapshot.Descriptor, error) {
	descriptor, err := snapshot.Load(d.ws.Sources, step.URI.Source())
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s:%d: %s has no descriptor; write %s, or correct the URI",
			step.File, step.Line, step.URI, step.URI.Source())
	case err != nil:
		return nil, err
	}
	if err := access.CheckDescriptor(step, descriptor); err != nil {
		return nil, fmt.Errorf("%s:%d: %w", step.File, step.Line, err)
	}
	return descriptor, nil
}

func descriptorDigest(d *snapshot.Descriptor) string { return store.Sum(d.Text).MD5 }

// SnapshotManifest describes a pinned snapshot from its descriptor alone.
func SnapshotManifest(u dag.URI, d *snapshot.Descriptor) (*dataset.Manifest, error) {
	if why, needed := d.NeedsPull(); needed {
		return nil, fmt.Errorf("%s: %s; run 'etl snapshot %s'", d.Path, why, u.Path())
	}
	origin := d.Origin().Publishable()
	return &dataset.Manifest{
		URI:      u,
		Snapshot: &dataset.Snapshot{File: dataset.File{Name: path.Base(u.Path()), Blob: d.Pin().Blob}, Read: d.Read, Origin: origin},
		Meta: meta.Dataset{
			Title:       cmp.Or(origin.TitleSnapshot, origin.Title),
			Description: cmp.Or(origin.DescriptionSnapshot, origin.Description),
			Licenses:    meta.Union(nil, origin.License),
		},
		Sample:  d.Pin().Sample,
		Private: u.Private(),
	}, nil
}

func (r *run) snapshotStep(ctx context.Context, n *node) error {
	u := n.step.URI
	d, err := r.Files.Descriptor(n.step)
	if err != nil {
		return err
	}
	why, needed := d.NeedsPull()
	pulled := false
	if needed || n.refresh {
		why = cmp.Or(why, "asked to refresh")
		mayChange := needed || u.Version() == dag.Latest || d.Pin().Sample
		if r.DryRun && mayChange {
			n.wouldBuild(why)
			return nil
		}
		if !r.DryRun {
			r.started(n, why)
			if pulled, err = r.Puller.Pull(ctx, d, u.Private()); err != nil {
				return err
			}
			if d, err = r.Files.Descriptor(n.step); err != nil {
				return err
			}
		}
	}
	m, err := SnapshotManifest(u, d)
	if err != nil {
		return err
	}
	n.sourcesHash = descriptorDigest(d)
	n.setOutput(m, n.sourcesHash)
	return r.ensureBytes(ctx, n, m, pulled)
}

// ensureBytes brings a snapshot's pinned bytes to this machine unless they are deferred, and says what changed.
func (r *run) ensureBytes(ctx context.Context, n *node, m *dataset.Manifest, pulled bool) error {
	blob := m.Snapshot.Blob
	hadBytes := len(n.last.outputs) > 0
	mayDefer := r.mayDefer(n) && !pulled && !n.force
	file, here := "", false
	if hadBytes || !mayDefer {
		file, here = r.Files.stores.Find(ctx, blob, m.Private)
	}
	if mayDefer && !here {
		n.end(Fresh, "fetched only if a step reads it")
		r.saveLastRun(n, true, nil)
		return nil
	}
	sameBytes := hadBytes && n.outputHashes[0] == blob.MD5
	samePlace := hadBytes && filepath.Base(n.last.outputs[0]) == path.Base(blob.Key())
	switch {
	case pulled:
		n.end(Built, "the producer has new data")
	case !here:
		n.end(Built, "the pinned bytes are not on this machine")
	case n.force:
		n.end(Built, forced)
	case hadBytes && !sameBytes && !samePlace:
		n.end(Built, "the pin changed")
	case sameBytes && n.metadataKey() != n.last.metadataKey:
		n.end(Metadata, "the descriptor changed")
	case !hadBytes && !slices.ContainsFunc(n.step.Dependants, r.isHere):
		n.end(Built, "not verified yet")
	default:
		n.end(Fresh, upToDate)
	}
	if !here && !r.DryRun {
		r.started(n, n.result.Reason)
		var err error
		if file, err = r.Files.Path(ctx, m, m.Snapshot.File); err != nil {
			return err
		}
	}
	r.saveLastRun(n, false, []dataset.File{{Name: file, Blob: blob}})
	return nil
}

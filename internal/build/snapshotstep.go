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
		return nil, fmt.Errorf("%s:%d: %s has no descriptor; write %s, or correct the URI", step.File, step.Line, step.URI, step.URI.Source())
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
	origin := d.Origin()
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
	if needed || r.Refresh && !n.late.active {
		why = cmp.Or(why, "asked to refresh")
		if r.DryRun && (needed || u.Version() == "latest" || d.Pin().Sample) {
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
	n.sources = descriptorDigest(d)
	n.become(m, n.sources)

	blob := m.Snapshot.Blob
	known, lazy := n.last.seal != "" && !n.last.deferred, r.lazy(n) && !pulled && !r.Force
	file, here := "", false
	if known || !lazy {
		file, here = r.Files.stores.Find(blob, m.Private)
	}
	if m.Deferred = lazy && !here; m.Deferred {
		if n.conclude(Fresh, "not read on this machine"); !r.DryRun {
			r.remember(n, true, nil)
		}
		return nil
	}
	switch {
	case pulled:
		n.conclude(Built, "the producer has new data")
	case !here:
		n.conclude(Built, "the pinned bytes are not on this machine")
	case r.Force:
		n.conclude(Built, forced)
	case known && n.outputs[0] != blob.MD5 && filepath.Base(n.last.outputs[0]) != path.Base(blob.Key()):
		n.conclude(Built, "the pin changed")
	case known && n.seal() != n.last.seal && n.outputs[0] == blob.MD5:
		n.conclude(Metadata, "the descriptor changed")
	case !known && !slices.ContainsFunc(n.step.Dependants, r.everBuilt):
		n.conclude(Built, "not verified yet")
	default:
		n.conclude(Fresh, upToDate)
	}
	if r.DryRun {
		return nil
	}
	if !here {
		r.started(n, n.result.Reason)
		if file, err = r.Files.stores.Get(ctx, blob, m.Private); err != nil {
			return fmt.Errorf("%s: %w", d.Path, err)
		}
	}
	r.remember(n, false, []dataset.File{{Name: file, Blob: blob}})
	return nil
}

func (r *run) everBuilt(step *dag.Step) bool {
	return exists(filepath.Join(dataset.Dir(r.Files.ws.Data, step.URI), dataset.IndexFile))
}

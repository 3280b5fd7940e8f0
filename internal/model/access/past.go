package access

import (
	"slices"

	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/snapshot"
)

// PrivateNow reports whether any of an old revision's steps is private today,
// in this checkout or on the main branch that was given to Against.
func (g *Guard) PrivateNow(steps []dag.URI) (bool, error) {
	onMain, err := g.main.hasPrivate(steps)
	if onMain || err != nil {
		return onMain, err
	}
	return g.here.hasPrivate(steps)
}

// hasPrivate judges a step that has since been replaced by the versions that took its place.
func (r *recipe) hasPrivate(steps []dag.URI) (bool, error) {
	if _, err := r.graph(); err != nil {
		return false, err
	}
	for _, u := range steps {
		today := r.versions()[u.Family()]
		if i := slices.IndexFunc(today, func(s *dag.Step) bool { return s.URI.Path() == u.Path() }); i >= 0 {
			today = today[i : i+1]
		}
		if u.Kind() == dag.Snapshot && r.saysPrivate(u) {
			return true, nil
		}
		for _, step := range today {
			if step.Restricted || u.Kind() == dag.Snapshot && r.saysPrivate(step.URI) {
				return true, nil
			}
		}
	}
	return false, nil
}

// saysPrivate reports whether a snapshot has a descriptor that makes it private.
func (r *recipe) saysPrivate(u dag.URI) bool {
	d, err := snapshot.Load(r.sources, u.Source())
	return err == nil && d.URI.Private()
}

package site

import (
	"bytes"
	"io/fs"
	"slices"

	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/meta"
)

// Restrictions are worked out over the whole DAG, so they hold whichever steps
// are built. Steps go by path here, which one keeps when it turns private.

// sources are the steps that k reads now, and those that it was built from.
func (k known) sources() []dag.URI {
	uris := slices.Clone(k.m.Inputs)
	for _, dep := range k.Deps {
		uris = append(uris, dep.URI)
	}
	return uris
}

func (k known) readsAny(paths map[string]bool) bool {
	return slices.ContainsFunc(k.sources(), func(u dag.URI) bool { return paths[u.Path()] })
}

// markPrivate passes privacy on to all that is, or was, built from a private step.
func markPrivate(steps []known) {
	private := map[string]bool{}
	for _, k := range steps {
		private[k.URI.Path()] = k.private
	}
	for i, k := range steps {
		steps[i].private = k.private || k.readsAny(private)
		private[k.URI.Path()] = steps[i].private
	}
}

// withheld finds what may not be redistributed. That is usually declared in
// garden, so it also covers the same producer's earlier stages, which hold the
// same numbers, and whatever else was made from those.
func withheld(sources fs.FS, steps []known) map[string]bool {
	asBuilt, released, all := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, k := range steps {
		asBuilt[k.URI.Path()] = !k.m.Meta.Redistributable()
	}
	for _, k := range slices.Backward(steps) {
		path, own := k.URI.Path(), declared(sources, k.URI)
		released[path] = own.NonRedistributable != nil && own.Redistributable()
		if !all[path] && own.Redistributable() && (!asBuilt[path] || k.readsAny(asBuilt)) {
			continue // at most it inherits the restriction, which says nothing of its other inputs
		}
		all[path] = true
		for _, u := range k.sources() {
			all[u.Path()] = all[u.Path()] || u.Namespace() == k.URI.Namespace()
		}
	}
	for _, k := range steps {
		path := k.URI.Path()
		all[path] = all[path] || asBuilt[path] || !released[path] && k.readsAny(all)
	}
	return all
}

// declared is what a step's .meta.yml says now, which need not wait for a rebuild.
// In one that is broken, a mention of the key counts as a restriction.
func declared(sources fs.FS, u dag.URI) meta.Dataset {
	name := u.Source() + ".meta.yml"
	text, _ := fs.ReadFile(sources, name) // it need not exist
	spec, err := meta.ParseSpec(name, text)
	switch {
	case err == nil:
		return spec.Dataset
	case bytes.Contains(text, []byte("non_redistributable")):
		return meta.Dataset{NonRedistributable: new(true)}
	}
	return meta.Dataset{}
}

package access

import (
	"bytes"
	"fmt"
	"io/fs"
	"slices"

	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/model/meta"
)

// Output is a step, with what this machine knows of the data that it last made.
type Output struct {
	*dag.Step
	Built *dataset.Manifest // not nil, but empty if nothing is known
}

// Unbuilt gives steps as outputs of which nothing is known, in run order, so that only the DAG and the .meta.yml files count.
func Unbuilt(steps []*dag.Step) []Output {
	outputs := make([]Output, len(steps))
	for i, step := range steps {
		outputs[i] = Output{step, &dataset.Manifest{}}
	}
	slices.SortFunc(outputs, func(a, b Output) int { return a.Index - b.Index })
	return outputs
}

// sources are the steps that it reads now, and those that it was built from.
func (o Output) sources() []dag.URI {
	uris := slices.Clone(o.Built.Inputs)
	for _, dep := range o.Deps {
		uris = append(uris, dep.URI)
	}
	return uris
}

// Steps is a set of steps. They are matched by their files, not by URI, because the URI changes when a step becomes private.
type Steps map[string]bool

// Has reports whether the set holds a step.
func (s Steps) Has(u dag.URI) bool { return s[u.Source()] }

func (s Steps) add(u dag.URI) { s[u.Source()] = true }

func (s Steps) feeds(o Output) bool { return slices.ContainsFunc(o.sources(), s.Has) }

// PrivateSteps finds all that is, or was, built from something private. outputs are in run order.
func PrivateSteps(outputs []Output) Steps {
	private := Steps{}
	for _, o := range outputs {
		if o.Restricted || o.Built.Private {
			private.add(o.URI)
		}
	}
	for _, o := range outputs {
		if private.feeds(o) {
			private.add(o.URI)
		}
	}
	return private
}

// WithheldSteps finds what may not be redistributed. That is usually declared in garden, so it also covers
// the same producer's earlier stages, which hold the same numbers, and whatever else was made from those.
// A .meta.yml counts as soon as it is saved. outputs are in run order.
func WithheldSteps(sources fs.FS, outputs []Output) Steps {
	asBuilt, lifted, withheld := Steps{}, Steps{}, Steps{}
	for _, o := range outputs {
		if !o.Built.Meta.Redistributable() {
			asBuilt.add(o.URI)
		}
	}
	for _, o := range slices.Backward(outputs) {
		own := declared(sources, o.URI)
		if own.NonRedistributable != nil && own.Redistributable() {
			lifted.add(o.URI)
		}
		// A step that only inherits the restriction says nothing of its other inputs.
		declaredWhenBuilt := asBuilt.Has(o.URI) && !asBuilt.feeds(o)
		if own.Redistributable() && !declaredWhenBuilt && !withheld.Has(o.URI) {
			continue
		}
		withheld.add(o.URI)
		for _, u := range o.sources() {
			if u.Namespace() == o.URI.Namespace() {
				withheld.add(u)
			}
		}
	}
	for _, o := range outputs {
		if asBuilt.Has(o.URI) || withheld.feeds(o) && !lifted.Has(o.URI) {
			withheld.add(o.URI)
		}
	}
	return withheld
}

// declared is what a step's metadata files say now of redistribution.
// In one that is broken, a mention of the key counts as a restriction.
func declared(sources fs.FS, u dag.URI) meta.Dataset {
	if u.Output() == "" {
		return meta.Dataset{}
	}
	mentions := func(name string) bool {
		text, _ := fs.ReadFile(sources, name) // It need not exist.
		// A zero byte means UTF-16, in which the key is spelled with other bytes.
		return bytes.Contains(text, []byte("non_redistributable")) || slices.Contains(text, 0)
	}
	if !slices.ContainsFunc(meta.PolicyFiles(u), mentions) {
		return meta.Dataset{}
	}
	spec, err := meta.LoadPolicy(sources, u)
	if err != nil {
		return meta.Dataset{NonRedistributable: new(true)}
	}
	return spec.Dataset
}

// Exports decides which export steps may run.
type Exports struct {
	sources  fs.FS
	withheld Steps
}

// NewExports reads what every step that is connected to an export says of redistribution.
func NewExports(sources fs.FS, exports []*dag.Step) Exports {
	// A restriction can reach an export only from its inputs, or from a later stage of one of them.
	var upstream []*dag.Step
	seen := map[*dag.Step]bool{}
	for queue := slices.Clone(exports); len(queue) > 0; queue = queue[1:] {
		if step := queue[0]; !seen[step] {
			seen[step] = true
			upstream = append(upstream, step)
			queue = append(queue, step.Deps...)
		}
	}
	var connected []*dag.Step
	clear(seen)
	for queue := upstream; len(queue) > 0; queue = queue[1:] {
		step := queue[0]
		if seen[step] {
			continue
		}
		seen[step] = true
		connected = append(connected, step)
		for _, later := range step.Dependants {
			if later.URI.Namespace() == step.URI.Namespace() && later.URI.Kind() == dag.Data {
				queue = append(queue, later)
			}
		}
	}
	return Exports{sources, WithheldSteps(sources, Unbuilt(connected))}
}

// Withholds reports whether the .meta.yml files make non_redistributable one of the steps that NewExports was given.
func (e Exports) Withholds(step *dag.Step) bool { return e.withheld.Has(step.URI) }

// Check fails if an export would hand on non_redistributable data, and its .meta.yml does not lift that.
// inputs are the manifests that it would read; with none, only the .meta.yml files count.
func (e Exports) Check(export *dag.Step, inputs []*dataset.Manifest) error {
	restricted := e.withheld.Has(export.URI)
	if !restricted && slices.ContainsFunc(inputs, func(m *dataset.Manifest) bool { return !m.Meta.Redistributable() }) {
		restricted = declared(e.sources, export.URI).NonRedistributable == nil
	}
	if restricted {
		return fmt.Errorf("it would export data that is non_redistributable; if the licence allows this export, "+
			"write 'dataset: {non_redistributable: false}' in %s.meta.yml", export.URI.Source())
	}
	return nil
}

package history

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/model/access"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/meta"
	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/activity"
	"github.com/etl/etl/internal/platform/git"
	"github.com/etl/etl/internal/platform/jsonfile"
	"github.com/etl/etl/internal/platform/store"
	"github.com/etl/etl/internal/platform/workspace"
)

// watch is the files and folders in which a commit could change something. A nil one covers everything.
type watch map[string]bool

func (w watch) sees(touched []string) bool {
	return w == nil || slices.ContainsFunc(touched, func(name string) bool { return w[name] || w[path.Dir(name)] })
}

func watching(names []string) watch {
	w := watch{}
	for _, name := range names {
		w[name] = true
	}
	return w
}

// follower is a record on its way along the timeline.
type follower struct {
	*record
	next  int // the first commit that the record has not seen
	watch watch
}

// follow brings records up to the main branch's tip, in one pass over the commits that they have not seen.
func (p *past) follow(ctx context.Context, records []*record) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	tip := p.main.Tip.Hash.String()
	if !slices.ContainsFunc(records, func(r *record) bool { return r.Tip != tip || r.Shallow }) {
		return nil
	}
	line, err := p.timeline()
	if err != nil {
		return err
	}
	root, first := line.Arrivals[0], len(line.Arrivals)
	var followers []*follower
	for _, r := range records {
		seen := git.ParseHash(r.Tip)
		next := 1 + slices.IndexFunc(line.Arrivals, func(a git.Arrival) bool { return a.Hash == seen })
		if next == 0 || r.Root != root.Hash.String() { // The branch was rewritten, or the clone was deepened.
			r.reset()
			next = 0
		}
		followers = append(followers, &follower{record: r, next: next})
		first = min(first, next)
	}
	if err := p.walk(ctx, line.Arrivals, first, followers); err != nil {
		return err
	}
	for _, r := range records {
		r.Root, r.Tip, r.Start, r.Shallow = root.Hash.String(), tip, root.Time, line.Shallow
		if err := r.save(); err != nil {
			return err
		}
	}
	return nil
}

func (p *past) walk(ctx context.Context, arrivals []git.Arrival, first int, followers []*follower) error {
	work := activity.Begin(ctx, "reading commits", len(arrivals)-first)
	defer work.End()
	touched, err := p.repo.Touched(ctx, arrivals[first:])
	if err != nil {
		return err
	}
	at := &commit{past: p}
	for i := first; i < len(arrivals) && ctx.Err() == nil; i++ {
		work.Add(1)
		at.Arrival, at.revision = arrivals[i], nil
		hasNewDAG := at.dagFiles.sees(touched[at.Hash])
		if hasNewDAG {
			if err := at.loadDAG(); err != nil {
				return err
			}
		}
		for _, f := range followers {
			if i >= f.next && (hasNewDAG || f.watch.sees(touched[at.Hash])) {
				if err := at.show(f); err != nil {
					return err
				}
			}
		}
	}
	return ctx.Err()
}

// commit is where a walk stands. It reads as little as it can, since most commits concern other steps.
type commit struct {
	*past
	git.Arrival
	revision *git.Revision // nil until it is read

	graph    *dag.Graph // as much of it as loads
	isBroken bool
	versions map[string][]*dag.Step
	dagFiles watch
}

func (c *commit) read() (err error) {
	if c.revision == nil {
		c.revision, err = c.repo.Revision(c.Hash)
	}
	return err
}

func (c *commit) loadDAG() error {
	if err := c.read(); err != nil {
		return err
	}
	graph, invalid := dag.Salvage(c.revision.FS(), workspace.DAGFile)
	names := meta.Union(slices.Clone(graph.Files), workspace.DAGFile)
	contents, linked, err := c.revision.Contents(names)
	if err != nil {
		return err
	}
	c.graph, c.versions, c.dagFiles = graph, graph.Versions(), watching(names)
	c.isBroken = invalid != nil && !contents[0].IsZero()
	if linked || c.isBroken {
		c.dagFiles = nil
	}
	return nil
}

// step finds a subject in the DAG, or returns nil.
func (c *commit) step(s subject) *dag.Step {
	for _, step := range slices.Backward(c.versions[s.URI.Family()]) {
		if s.AnyVersion || step.URI.Path() == s.URI.Path() {
			return step
		}
	}
	return nil
}

// show adds the commit to a record if it changes the recipe.
func (c *commit) show(f *follower) error {
	if err := c.read(); err != nil {
		return err
	}
	v := &version{Commit: c.Hash.String(), Time: c.Time, URI: f.URI, FastForwarded: c.revision.WasFastForwarded()}
	describe := c.describeDataset
	if f.URI.Kind() == dag.Snapshot {
		describe = c.describeSnapshot
	}
	steps, err := describe(f, v)
	if err != nil {
		return err
	}
	v.BrokenDAG = c.isBroken && f.URI.Kind() != dag.Snapshot
	// While the DAG did not load, the branch built nothing. Once it is mended, only a recipe that came and went is missing.
	for !c.isBroken && f.last().BrokenDAG && (f.last().Recipe == "" || f.last().Recipe == v.Recipe) {
		f.Versions = f.Versions[:len(f.Versions)-1]
	}
	if v.Recipe == f.last().Recipe || c.awaitsPull(steps) {
		return nil
	}
	if v.Recipe == "" && !v.BrokenDAG {
		v.Tables = map[string]string{} // The subject is gone, so there is nothing to build.
	}
	f.Steps = meta.Union(f.Steps, steps...)
	f.Versions = append(f.Versions, v)
	return nil
}

// awaitsPull reports whether a snapshot among steps has no pin for its source. The release comes with the pin.
func (c *commit) awaitsPull(steps []dag.URI) bool {
	return slices.ContainsFunc(steps, func(u dag.URI) bool {
		if u.Kind() != dag.Snapshot {
			return false
		}
		d, err := snapshot.Load(c.revision.FS(), u.Source())
		if err != nil {
			return false // Building it will name the fault.
		}
		_, needed := d.NeedsPull()
		return needed
	})
}

// describeDataset fills in a version, and returns the steps that it is built from.
func (c *commit) describeDataset(f *follower, v *version) (steps []dag.URI, err error) {
	target := c.step(f.subject)
	if target == nil {
		f.watch = watch{} // Only the DAG can bring it back.
		return nil, nil
	}
	ws := c.eng.Workspace.WithSources(c.revision.FS())
	finder := build.NewFinder(ws, nil)
	var lines, names []string
	watched := []string{workspace.SettingsFile, build.MacrosDir}
	for _, step := range c.graph.Upstream([]*dag.Step{target}) {
		listing, err := finder.List(step.URI)
		if err != nil {
			return nil, err
		}
		line := fmt.Sprint(step.URI, " ", listing.Interpreter)
		for _, dep := range step.Deps {
			line += " " + string(dep.URI)
		}
		steps, lines, names = append(steps, step.URI), append(lines, line), append(names, listing.All()...)
		watched = append(watched, path.Dir(step.URI.Source()))
	}
	// Other steps of the DAG can change the order in which these come.
	slices.Sort(lines)
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	contents, linked, err := c.revision.Contents(names)
	f.watch = watching(append(watched, names...))
	if linked {
		f.watch = nil
	}
	v.URI, v.Private = target.URI, target.Restricted
	v.Recipe = store.Sum(fmt.Append(nil, lines, names, contents)).MD5
	return steps, err
}

// describeSnapshot is describeDataset for a snapshot, which need not be in the DAG.
func (c *commit) describeSnapshot(f *follower, v *version) (steps []dag.URI, err error) {
	if step := c.step(f.subject); step != nil {
		v.URI = step.URI
	}
	names := []string{v.URI.Source()}
	contents, linked, err := c.revision.Contents(names)
	if err != nil {
		return nil, err
	}
	f.watch = watching(names)
	if linked {
		f.watch = nil
	}
	d, invalid := snapshot.Load(c.revision.FS(), names[0])
	switch {
	case errors.Is(invalid, fs.ErrNotExist):
		return nil, nil
	case invalid != nil || d.Pin() == nil:
		v.Recipe, v.Private = contents[0].String(), v.URI.Private()
	default:
		v.Pin, v.Sample, v.Private = d.Pin().MD5, d.Pin().Sample, access.IsPrivate(c.graph, d)
		recipe := []string{v.URI.Path(), v.Pin, string(jsonfile.Text(d.Read)), fmt.Sprint(v.Sample, v.Private)}
		v.Recipe = store.Sum([]byte(strings.Join(recipe, "\n"))).MD5
	}
	return []dag.URI{v.URI}, nil
}

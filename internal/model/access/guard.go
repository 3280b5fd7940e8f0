package access

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"

	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/git"
	"github.com/etl/etl/internal/platform/workspace"
)

// ErrUnknown means that bytes cannot be shown to be public, so they must stay on this machine.
var ErrUnknown = errors.New("it is not known to be public")

// ErrStale means that the main branch has made a snapshot private, and this checkout has not.
var ErrStale = errors.New("someone made it private")

// Guard says whether a checkout's snapshots are private. It is safe for concurrent use.
type Guard struct {
	ws     *workspace.Workspace
	stores *snapshot.Stores
	here   *recipe

	findMain sync.Once
	main     *recipe // nil where there is no main branch
	mainName string
	// unreachable is why main is only as new as the last fetch.
	unreachable error
}

// NewGuard returns a Guard that reads nothing until it is asked.
func NewGuard(ws *workspace.Workspace, stores *snapshot.Stores) *Guard {
	return &Guard{ws: ws, stores: stores, here: newRecipe(ws.Sources)}
}

// Against returns a Guard for a caller that has just fetched the main branch itself.
func (g *Guard) Against(name string, main fs.FS) *Guard {
	other := &Guard{ws: g.ws, stores: g.stores, here: g.here, main: newRecipe(main), mainName: name}
	other.findMain.Do(func() {})
	return other
}

// Private reports whether the descriptor or this checkout's DAG makes a snapshot private.
func (g *Guard) Private(d *snapshot.Descriptor) (bool, error) {
	private, err := g.here.private(d)
	if err != nil && g.main != nil {
		// A DAG that someone is halfway through editing gives way to the main branch's.
		return g.main.private(d)
	}
	return private, err
}

// ConfirmPublic must pass before the bytes of a snapshot that is not Private leave this machine.
// named means that the caller's own DAG names it as public. The error matches ErrStale or ErrUnknown
// where it has that cause.
func (g *Guard) ConfirmPublic(ctx context.Context, d *snapshot.Descriptor, named bool) error {
	if err := g.CheckMain(ctx, d); err != nil {
		return err
	}
	if g.unreachable != nil {
		return fmt.Errorf("%w, since the main branch may have made it private: %w", ErrUnknown, g.unreachable)
	}
	if named || d.Meta.IsPublic != nil || g.namedInDAG(d) || !g.mayBePrivate(ctx, d) {
		return nil
	}
	return fmt.Errorf("%w, since no step of the DAG names it; add one, or write is_public: true (or false) under meta in %s", ErrUnknown, d.Path)
}

// CheckMain fails if the main branch has made private a snapshot that is public here, or another version of it.
// Where that branch cannot be fetched, it goes by the last fetch.
func (g *Guard) CheckMain(ctx context.Context, d *snapshot.Descriptor) error {
	g.findMain.Do(func() { g.fetchMain(ctx) })
	if g.main == nil {
		return nil
	}
	for _, version := range g.here.publicVersions(d) {
		private, err := g.main.privateAt(version)
		if err != nil {
			return fmt.Errorf("on %s: %w", g.mainName, err)
		}
		if private {
			return fmt.Errorf("on %s %w (%s); bring this checkout up to date with 'git pull' or, if it is to be public again, get that change there first",
				g.mainName, ErrStale, version.Path)
		}
	}
	return nil
}

// Withholds reports whether a step that is built from these snapshots is
// declared non_redistributable, here or on the main branch that was given to Against.
func (g *Guard) Withholds(snapshots []*snapshot.Descriptor) bool {
	return g.here.withholds(snapshots) || g.main.withholds(snapshots)
}

// Unreachable is why CheckMain could not fetch the main branch, or nil.
func (g *Guard) Unreachable() error { return g.unreachable }

func (g *Guard) namedInDAG(d *snapshot.Descriptor) bool {
	step, err := g.here.step(d)
	if err != nil && g.main != nil {
		step, _ = g.main.step(d)
	}
	return step != nil
}

// mayBePrivate looks for any sign that a snapshot which no step names was, or is about to be, private.
func (g *Guard) mayBePrivate(ctx context.Context, d *snapshot.Descriptor) bool {
	if graph, err := g.here.graph(); err == nil && len(graph.Files) == 0 {
		return false // Where there is no DAG, descriptors alone say what is private.
	}
	if g.ws.Settings.PrivateStore != "" || g.here.mentionsPrivate() {
		return true
	}
	// Without a private store, private bytes are those that were kept from the public one.
	for _, version := range g.here.publicVersions(d) {
		pin := g.pinOnMain(version)
		if pin == nil || pin.Sample {
			continue
		}
		if published, _ := g.stores.Published(ctx, pin.Blob, false); !published {
			return true
		}
	}
	return false
}

// pinOnMain is the pin that the team has had for a snapshot: the main branch's or, without one, the checkout's.
func (g *Guard) pinOnMain(d *snapshot.Descriptor) *snapshot.Pin {
	if g.main == nil {
		return d.Pin()
	}
	if theirs, err := snapshot.Load(g.main.sources, d.Path); err == nil {
		return theirs.Pin()
	}
	return nil
}

// fetchMain finds the main branch. It asks the remote only if the workspace has a shared place that bytes could reach.
func (g *Guard) fetchMain(ctx context.Context) {
	repo, err := git.Open(g.ws.Root)
	if err != nil {
		if !errors.Is(err, git.ErrNoRepository) {
			g.unreachable = err
		}
		return
	}
	settings := g.ws.Settings
	if settings.Store != "" || settings.Cache != "" || settings.Warehouse != "" {
		var branch git.Branch
		remote, err := repo.Remote(settings.Git.Remote)
		if err == nil {
			branch, err = remote.Fetch(ctx, settings.Git.Branch)
		}
		if branch.Tip != nil {
			g.main, g.mainName = newRecipe(branch.Tip.FS()), remote.Name+"/"+branch.Name
			return
		}
		if !errors.Is(err, git.ErrNoRemote) && !errors.Is(err, git.ErrEmptyRemote) {
			g.unreachable = err
		}
	}
	if branch, err := repo.MainBranch(settings.Git.Remote, settings.Git.Branch); err == nil {
		g.main, g.mainName = newRecipe(branch.Tip.FS()), branch.Name
	}
}

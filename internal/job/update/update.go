// Package update pushes new pins from unattended jobs that share a checkout
// and a branch. The blob goes to the store first, then the commit to the remote,
// and only then does the checkout change. So the next run can finish one that was killed.
package update

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/executor/pull"
	"github.com/etl/etl/internal/model/access"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/git"
	"github.com/etl/etl/internal/platform/usage"
	"github.com/etl/etl/internal/platform/workspace"
)

// Options are common to Commit and Autoupdate.
type Options struct {
	Branch string // a review branch; default: the main one
	DryRun bool
	Log    Log
}

// Log hears of progress.
type Log interface {
	// Section starts a stage of the work.
	Section(title string)
	Note(line string)
	// Failed says that the current stage went wrong.
	Failed()
}

// updater is a workspace and where it pushes to.
type updater struct {
	Options
	engine *engine.Engine // in a dry run that builds, a sandbox
	ws     *workspace.Workspace
	guard  *access.Guard
	repo   *git.Repo
	remote *git.Remote // nil if open found a problem with git
	last   *lastFetch  // shared by the jobs of a run

	// These are for an update that builds what it is about to push.
	graph    *dag.Graph
	noBuild  bool
	decision decision
	puller   *pull.Puller // nil in a commit
	turn     *turn        // nil unless other jobs run beside this one
}

// open returns problems with git beside a usable updater, so that they can be listed with others.
func open(eng *engine.Engine, o Options) (u *updater, gitProblem, err error) {
	ws := eng.Workspace
	u = &updater{Options: o, engine: eng, ws: ws, guard: access.NewGuard(ws, eng.Stores), last: &lastFetch{}}
	for _, name := range []string{o.Branch, ws.Settings.Git.Branch} {
		if err := git.CheckBranchName(cmp.Or(name, "main")); err != nil {
			return nil, nil, usage.Mark(err)
		}
	}
	remote := ws.Settings.Git.Remote
	u.repo, gitProblem = git.Open(ws.Root)
	switch {
	case errors.Is(gitProblem, git.ErrNoRepository):
		gitProblem = fmt.Errorf("%w, and so has no remote; run 'git init', commit the workspace, "+
			"then 'git remote add %s URL' and 'git push -u %[2]s HEAD'", gitProblem, remote)
	case gitProblem == nil:
		u.remote, gitProblem = u.repo.Remote(remote)
	}
	return u, gitProblem, nil
}

// prepareToBuild loads the DAG. A dry run goes on in a sandbox, which done removes.
func (u *updater) prepareToBuild() (done func(), err error) {
	if u.graph, err = dag.LoadOrEmpty(u.ws.Sources, workspace.DAGFile); err != nil {
		return nil, usage.Mark(err)
	}
	if !u.DryRun {
		return func() {}, nil
	}
	u.engine, done, err = u.engine.Sandbox()
	return done, err
}

func (u *updater) lock(ctx context.Context) (unlock func(), err error) {
	return u.repo.Lock(ctx, func() { u.Log.Note("Waiting for another update in this repository") })
}

// target is the branch to push to, freshly fetched.
type target struct {
	git.Branch
	parent *git.Revision // what the next commit goes on
	pulled *git.Revision // the last of parent's history that the checkout has
	// mainName names the main branch, and isMain says that the target is that one.
	mainName string
	isMain   bool
	// followed means that the checkout pulls this branch, and so should hold what is pushed to it.
	followed bool
	guard    *access.Guard // judges privacy by the main branch as it was fetched
}

// fetch gets the main branch, and the review branch if there is one. The caller holds the lock.
func (u *updater) fetch(ctx context.Context) (*target, error) {
	main, guard, err := u.fetchMain(ctx)
	if err != nil {
		return nil, err
	}
	t := &target{Branch: main, parent: main.Tip, followed: true, mainName: main.Name, guard: guard}
	t.isMain = u.Branch == "" || u.Branch == main.Name
	if !t.isMain {
		if t.Branch, err = u.remote.Fetch(ctx, u.Branch); err != nil {
			return nil, err
		}
		t.followed = u.repo.Branch() == u.Branch
		// A review branch that is new, or has been merged, starts from the main one.
		if t.Tip != nil && !main.Tip.Includes(t.Tip) {
			t.parent = t.Tip
		}
	}
	t.pulled, err = u.repo.ForkPoint(t.parent)
	return t, err
}

// fetchAndCompare fetches the branch, and compares a job's descriptors with it.
func (u *updater) fetchAndCompare(ctx context.Context, job Job) (t *target, files []*file, err error) {
	unlock, err := u.lock(ctx)
	if err != nil {
		return nil, nil, err
	}
	defer unlock()
	t, err = u.fetch(ctx)
	if err != nil {
		return nil, nil, err
	}
	files, _, err = u.compare(t, job.paths())
	return t, files, err
}

func (u *updater) nameOf(t *target) string { return u.remote.Name + "/" + t.Name }

// descriptorAt returns nil if v has no such file.
func (u *updater) descriptorAt(v *git.Revision, path string) (*snapshot.Descriptor, error) {
	version, err := v.Version(path)
	if err != nil || version.IsZero() {
		return nil, err
	}
	text, err := u.repo.Text(version)
	if err != nil {
		return nil, err
	}
	d, err := snapshot.Parse(path, text)
	if err != nil {
		return nil, fmt.Errorf("in commit %s: %w", v, err)
	}
	return d, nil
}

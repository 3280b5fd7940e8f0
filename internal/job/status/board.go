package status

import (
	"cmp"
	"context"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/executor/pull"
	"github.com/etl/etl/internal/job/update"
	"github.com/etl/etl/internal/model/access"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/files"
	"github.com/etl/etl/internal/platform/git"
	"github.com/etl/etl/internal/platform/workspace"
)

// Options say whose runs are meant.
type Options struct {
	Branch string // the one that the jobs push to; default: the main one
	// Offline goes by the last fetch, and does not contact the git remote.
	Offline bool
}

// Board is a workspace's jobs, with the branch that they push to.
type Board struct {
	// Unreachable is why the branch is only as new as the last fetch, or nil.
	Unreachable error

	eng    *engine.Engine
	jobs   []*job
	graph  *dag.Graph // nil if the DAG does not load
	guard  *access.Guard
	scope  scope
	puller *pull.Puller

	repo    *git.Repo     // nil outside a repository
	tip     *git.Revision // nil where the branch is not known
	fetched bool          // tip is what the remote has now
}

// job is an update job, or a script whose descriptors name none.
type job struct {
	update.Job
	scripts   []string // the names of those that update it
	recorded  bool     // this process has seen a run of it
	recordErr error    // why that run is not in the store
}

// fetchTimeout is short, because the last fetch will do.
const fetchTimeout = time.Minute

// Open lists the jobs, and fetches the branch.
func Open(ctx context.Context, eng *engine.Engine, o Options) (*Board, error) {
	ws := eng.Workspace
	jobs, err := listJobs(ws)
	if err != nil {
		return nil, err
	}
	b := &Board{eng: eng, jobs: jobs, puller: eng.Puller(nil), scope: scope{Workspace: ws.Root, Branch: ws.Settings.Git.Branch}}
	b.graph, _ = dag.LoadOrEmpty(ws.Sources, workspace.DAGFile) // The guard reports a DAG that does not load.
	b.guard = access.NewGuard(ws, eng.Stores).Against("this checkout", ws.Sources)
	if repo, err := git.Open(ws.Root); err == nil && len(jobs) > 0 {
		b.repo = repo
		b.findBranch(ctx, o)
	}
	b.scope.Workspace = cmp.Or(ws.Settings.StatusID, b.scope.Workspace)
	return b, nil
}

func (b *Board) findBranch(ctx context.Context, o Options) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	settings := b.eng.Workspace.Settings.Git
	remote, err := b.repo.Remote(settings.Remote)
	if err == nil {
		b.scope.Workspace = strings.TrimSuffix(remote.Identity()+"/"+b.repo.Folder(), "/.")
	}
	if o.Offline {
		remote = nil
	}
	b.follow(ctx, remote, settings.Branch)
	if b.tip != nil {
		b.guard = b.guard.Against(settings.Remote+"/"+b.scope.Branch, b.tip.FS())
	}
	if o.Branch != "" && o.Branch != b.scope.Branch {
		b.follow(ctx, remote, o.Branch)
	}
}

// follow makes a branch the Board's, the default one for "". Without a remote that answers, it goes by the last fetch.
func (b *Board) follow(ctx context.Context, remote *git.Remote, name string) {
	b.scope.Branch, b.fetched = name, false
	if remote != nil {
		var branch git.Branch
		branch, b.Unreachable = remote.Fetch(ctx, name)
		b.scope.Branch = cmp.Or(branch.Name, name)
		b.fetched = b.Unreachable == nil
		if branch.Tip != nil {
			b.tip = branch.Tip
			return
		}
	}
	b.readTip()
}

// readTip takes the branch as it was last fetched or pushed. A review branch that is yet to be made leaves the tip as it is.
func (b *Board) readTip() {
	if b.repo == nil {
		return
	}
	remote := b.eng.Workspace.Settings.Git.Remote
	if branch, err := b.repo.MainBranch(remote, b.scope.Branch); err == nil {
		b.scope.Branch, b.tip = strings.TrimPrefix(branch.Name, remote+"/"), branch.Tip
	}
}

// lock is in the git folder if there is one, since a commit leaves nothing new in the working tree.
func (b *Board) lock(ctx context.Context, name string) (unlock func(), err error) {
	if b.repo == nil {
		return b.eng.Workspace.Lock(ctx, name, func() {})
	}
	return files.Lock(ctx, filepath.Join(b.repo.NotesDir(), "status", name+".lock"), func() {})
}

// listJobs returns what 'etl buildkite' would schedule, by job.
func listJobs(ws *workspace.Workspace) ([]*job, error) {
	named, err := update.Jobs(ws.Sources)
	var jobs []*job
	for _, j := range named {
		jobs = append(jobs, &job{Job: j})
	}
	if err != nil || !update.HasScripts(ws.Sources) {
		return jobs, err
	}
	schedule, _ := update.Schedule(ws) // Scripts that overlap are for 'etl buildkite' to report.
	for _, script := range schedule {
		own := &job{Job: update.Job{Name: script.Names[0]}, scripts: script.Names[:1]}
		for _, path := range slices.Compact(slices.Sorted(slices.Values(script.Descriptors))) {
			at := slices.IndexFunc(jobs, func(j *job) bool { return j.owns(path) })
			if at >= 0 {
				jobs[at].scripts = own.scripts
			} else if d, err := snapshot.Load(ws.Sources, path); err == nil {
				own.Descriptors = append(own.Descriptors, d)
			}
		}
		if at := slices.IndexFunc(jobs, func(j *job) bool { return j.Name == own.Name }); at >= 0 {
			jobs[at].Descriptors = append(jobs[at].Descriptors, own.Descriptors...)
		} else if len(own.Descriptors) > 0 {
			jobs = append(jobs, own)
		}
	}
	slices.SortFunc(jobs, func(a, b *job) int { return strings.Compare(a.Name, b.Name) })
	return jobs, nil
}

func (j *job) owns(path string) bool {
	return slices.ContainsFunc(j.Descriptors, func(d *snapshot.Descriptor) bool { return d.Path == path })
}

// onBranch returns the branch's copy of a descriptor or, failing that, the checkout's.
func (b *Board) onBranch(d *snapshot.Descriptor) *snapshot.Descriptor { return versionAt(b.tip, d) }

// versionAt returns a commit's copy of a descriptor or, failing that, d.
func versionAt(v *git.Revision, d *snapshot.Descriptor) *snapshot.Descriptor {
	if v == nil {
		return d
	}
	text, err := fs.ReadFile(v.FS(), d.Path)
	if err != nil || string(text) == string(d.Text) {
		return d
	}
	theirs, _ := snapshot.Parse(d.Path, text) // The guard reports one that does not load.
	return cmp.Or(theirs, d)
}

func pinnedMD5(d *snapshot.Descriptor) string {
	if d.Pin() == nil {
		return ""
	}
	return d.Pin().MD5
}

// repinned reports whether the branch has been given another pin since the job last ran.
func (b *Board) repinned(d *snapshot.Descriptor, r record) bool {
	seen, found := r.Snapshots[d.URI.Path()]
	if !found || b.tip == nil || seen.Pin == pinnedMD5(b.onBranch(d)) {
		return false
	}
	if b.fetched {
		return true
	}
	// Without a fetch, it may be this clone that has the older pin.
	then, err := b.repo.Revision(git.ParseHash(r.Commit))
	return err == nil && b.tip.Includes(then)
}

// paused returns why a job is paused, or "". The branch decides, unless this checkout has edited the key.
func (b *Board) paused(j *job) string {
	var current update.Job
	for _, d := range j.Descriptors {
		if theirs := b.onBranch(d); theirs.Autoupdate.Paused != d.Autoupdate.Paused {
			if pulled, err := b.repo.ForkPoint(b.tip); err == nil && versionAt(pulled, d).Autoupdate.Paused == d.Autoupdate.Paused {
				d = theirs
			}
		}
		current.Descriptors = append(current.Descriptors, d)
	}
	return current.Paused()
}

package update

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"github.com/etl/etl/internal/dag"
	"github.com/etl/etl/internal/gitrepo"
	"github.com/etl/etl/internal/snapshot"
	"github.com/etl/etl/internal/workspace"
)

// Push is what was pushed or, in a dry run, would be.
type Push struct {
	Branch string   `json:"branch,omitempty"` // such as origin/main
	Commit string   `json:"commit,omitempty"` // empty in a dry run
	Files  []string `json:"files,omitempty"`  // none if the remote had them already
}

func (p Push) String() string {
	switch {
	case len(p.Files) == 0:
		return "No changes to commit: " + p.Branch + " is up to date"
	case p.Commit == "":
		return "Would push to " + p.Branch + ":\n  " + strings.Join(p.Files, "\n  ")
	}
	return fmt.Sprintf("Pushed %.10s to %s:\n  %s", p.Commit, p.Branch, strings.Join(p.Files, "\n  "))
}

// Commit pushes the named descriptors as the working tree has them, and nothing else. Names start at dir.
func Commit(ctx context.Context, ws *workspace.Workspace, dir string, names []string, message string, o Options) (Push, error) {
	u, gitProblem, err := open(ws, o)
	if err != nil {
		return Push{}, err
	}
	descriptors, err := allowlist(ws, dir, names)
	if err = errors.Join(err, gitProblem); err != nil {
		return Push{}, SetupError{err}
	}
	p := proposal{message: message}
	for _, d := range descriptors {
		p.paths = append(p.paths, d.Path)
	}
	return u.push(ctx, p)
}

// proposal is a commit that can be made on any tip.
type proposal struct {
	message string
	paths   []string // the allowlist
	// edits, unless nil, stand in for the working tree's.
	edits map[string]*file
	graph *dag.Graph // loaded if nil
}

// Whoever wins a race is done, so this many jobs can start at once.
const maxAttempts = 100

// push makes the commit on the remote's tip, again each time it loses a race.
func (u *updater) push(ctx context.Context, p proposal) (Push, error) {
	unlock, err := u.lock(ctx)
	if err != nil {
		return Push{}, err
	}
	defer unlock()
	var lost *attempt
	for tries, stuck := 0, 0; ; tries++ {
		t, err := u.fetch(ctx)
		switch {
		case err != nil && lost != nil:
			return Push{}, errors.Join(lost.err, err)
		case err != nil:
			return Push{}, err
		case lost == nil:
		case t.Tip != nil && t.Tip.Includes(lost.commit): // only the answer was lost
			return u.finish(lost), nil
		case tries == maxAttempts:
			return Push{}, lost.err
		case tipOf(t) != tipOf(lost.target):
			u.Log.Note(u.nameOf(t) + " moved; committing again on " + t.parent.String())
		case !errors.Is(lost.err, gitrepo.ErrBusy) || stuck == 4:
			return Push{}, lost.err
		default:
			stuck++
		}
		a, err := u.try(ctx, t, &p)
		if err != nil {
			return Push{}, err
		}
		if a.err == nil {
			return u.finish(a), nil
		}
		lost = a
		select {
		case <-time.After(rand.N(time.Duration(min(tries+1, 20)) * 50 * time.Millisecond)):
		case <-ctx.Done():
			return Push{}, a.err
		}
	}
}

func tipOf(t *target) (hash gitrepo.Hash) {
	if t.Tip != nil {
		hash = t.Tip.Hash
	}
	return hash
}

// attempt is one try at a push.
type attempt struct {
	*target
	files  []*file
	ledger *ledger
	commit *gitrepo.Revision // nil if nothing was to be pushed
	err    error             // the push's own, which may be a lost race
}

func (u *updater) try(ctx context.Context, t *target, p *proposal) (a *attempt, err error) {
	a = &attempt{target: t}
	if a.files, a.ledger, err = u.compare(t, p.paths); err != nil {
		return nil, err
	}
	for _, f := range a.files {
		if given := p.edits[f.path()]; given != nil {
			f.edit, f.disk = edit{base: given.base, ours: given.ours, pushed: f.orphan}, given.disk
		}
	}
	if err := u.merge(t, a.files); err != nil {
		return nil, err
	}
	texts := map[string][]byte{}
	for _, f := range a.files {
		if !f.changes() {
			continue
		}
		if err := p.needGraph(u.ws, t); err != nil {
			return nil, err
		}
		if err := u.confirm(ctx, f.merged, isPrivate(p.graph, f.merged)); err != nil {
			return nil, err
		}
		texts[f.path()] = f.merged.Text
	}
	if len(texts) == 0 || u.DryRun {
		return a, nil
	}
	if a.commit, err = u.repo.Commit(t.parent, p.message, texts); err != nil {
		return nil, err
	}
	for _, f := range a.files {
		if f.changes() {
			f.history.offer(a.commit.Hash.String())
		}
	}
	if err := a.ledger.save(); err != nil {
		return nil, err
	}
	a.err = u.remote.Push(ctx, t.Branch, a.commit, p.paths)
	return a, nil
}

// needGraph loads the DAG, which has a say in which store a blob goes to. One
// that someone is halfway through editing gives way to the remote's.
func (p *proposal) needGraph(ws *workspace.Workspace, t *target) (err error) {
	if p.graph != nil {
		return nil
	}
	if p.graph, err = loadGraph(ws.Sources); err != nil {
		if p.graph, _ = loadGraph(t.parent.FS()); p.graph == nil {
			return fmt.Errorf("the DAG says which snapshots are private, and does not load: %w", err)
		}
	}
	return nil
}

// finish reports an attempt that succeeded, and lets the checkout know.
func (u *updater) finish(a *attempt) Push {
	pushed := Push{Branch: u.nameOf(a.target)}
	for _, f := range a.files {
		if f.changes() {
			pushed.Files = append(pushed.Files, f.path())
		}
	}
	if a.commit != nil {
		pushed.Commit = a.commit.Hash.String()
	}
	if u.DryRun {
		return pushed
	}
	if err := u.catchUp(a); err != nil {
		u.Log.Note(fmt.Sprintf("Warning: %s is as it should be, but this checkout could not follow it, so 'git pull' may refuse until the next run: %v", pushed.Branch, err))
	}
	return pushed
}

// catchUp gives the working tree and the index what the remote now has of the
// owned files, since 'git pull' refuses while they differ from both HEAD and the remote.
func (u *updater) catchUp(a *attempt) error {
	tip := cmp.Or(a.commit, a.parent)
	var paths []string
	var errs []error
	for _, f := range a.files {
		if f.merged == nil || f.pristine && !f.changes() {
			continue
		}
		f.history.landed(tip.Hash.String())
		f.history.Verbatim = !a.followed && sameText(f.merged, f.ours)
		paths = append(paths, f.path())
		// An edit made in the meantime stays, for the next commit.
		if now, err := os.ReadFile(u.ws.Path(f.path())); a.followed && err == nil && bytes.Equal(now, f.disk) && !bytes.Equal(now, f.merged.Text) {
			errs = append(errs, u.save(f.merged))
		}
	}
	if len(paths) == 0 {
		return nil
	}
	if err := errors.Join(append(errs, a.ledger.save())...); err != nil || !a.followed {
		return err
	}
	if err := u.repo.Stage(tip, paths); err != nil || a.commit == nil {
		return err
	}
	return u.repo.FastForward(a.Name, a.commit)
}

// save prefers a temporary file outside snapshots/, where a kill would leave it for git to list.
func (u *updater) save(d *snapshot.Descriptor) error {
	if os.MkdirAll(u.ws.State, 0o777) == nil && renameio.WriteFile(u.ws.Path(d.Path), d.Text, 0o666, renameio.WithTempDir(u.ws.State)) == nil {
		return nil
	}
	return d.Save(u.ws.Path(d.Path)) // the state folder is on another file system
}

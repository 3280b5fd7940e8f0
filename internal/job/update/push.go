package update

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/etl/etl/internal/platform/git"
)

// Push is what was pushed or, in a dry run, would be.
type Push struct {
	Branch string   `json:"branch,omitempty"` // such as origin/main
	Commit string   `json:"commit,omitempty"` // empty in a dry run
	Files  []string `json:"files,omitempty"`  // none if the remote had them already
	// followed means that the checkout now has these pins.
	followed bool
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

// proposal is a commit that can be made on any tip.
type proposal struct {
	message string
	paths   []string // the allowlist
	// edits, unless nil, stand in for the working tree's.
	edits map[string]*file
	// checked, unless nil, is each path as it was when its data was checked.
	checked []*file
}

const (
	// maxAttempts is how many jobs can start at once, since each race has a winner that is then done.
	maxAttempts = 100
	// maxBusyRetries limits retries while the remote says that it is busy but its branch does not move.
	maxBusyRetries = 4
)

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
		case lost == nil: // This is the first attempt.
		case t.Tip != nil && t.Tip.Includes(lost.commit): // The push landed, and only the server's answer was lost.
			return u.finish(lost), nil
		case tries == maxAttempts:
			return Push{}, lost.err
		case hashOf(t.Tip) != hashOf(lost.Tip):
			u.Log.Note(u.nameOf(t) + " moved; committing again on " + t.parent.String())
		case !errors.Is(lost.err, git.ErrBusy) || stuck == maxBusyRetries:
			return Push{}, lost.err
		default:
			stuck++
		}
		a, err := u.try(ctx, t, p)
		if err != nil {
			return Push{}, err
		}
		if a.err == nil {
			return u.finish(a), nil
		}
		lost = a
		if !backOff(ctx, tries) {
			return Push{}, a.err
		}
	}
}

// backOff waits a random while after a lost race, and reports whether to go on.
func backOff(ctx context.Context, tries int) bool {
	select {
	case <-time.After(rand.N(time.Duration(min(tries+1, 20)) * 50 * time.Millisecond)):
		return true
	case <-ctx.Done():
		return false
	}
}

func hashOf(tip *git.Revision) (hash git.Hash) {
	if tip != nil {
		hash = tip.Hash
	}
	return hash
}

// attempt is one try at a push.
type attempt struct {
	*target
	files  []*file
	ledger *ledger
	commit *git.Revision // nil if nothing was to be pushed
	err    error         // the push's own, which may be a lost race
}

// prepare returns the texts that a commit on t must write, once their bytes are in the store.
func (u *updater) prepare(ctx context.Context, t *target, p proposal) (a *attempt, texts map[string][]byte, err error) {
	a = &attempt{target: t}
	if a.files, a.ledger, err = u.compare(t, p.paths); err != nil {
		return nil, nil, err
	}
	for i, f := range a.files {
		if p.checked != nil && !bytes.Equal(f.disk, p.checked[i].disk) {
			return nil, nil, fmt.Errorf("nothing was pushed, because %s was edited while it was being checked; run again", f.path())
		}
		if given := p.edits[f.path()]; given != nil {
			f.edit = edit{base: given.base, ours: given.ours, pushed: f.latePush}
			f.disk = given.disk
		}
	}
	if err := u.merge(t, a.files); err != nil {
		return nil, nil, err
	}
	texts = map[string][]byte{}
	for _, f := range a.files {
		if !f.changes() {
			continue
		}
		if err := u.confirm(ctx, t, f.merged); err != nil {
			return nil, nil, err
		}
		texts[f.path()] = f.merged.Text
	}
	return a, texts, nil
}

// try commits on t and pushes once. A refused push is reported in the attempt, since it may be worth another.
func (u *updater) try(ctx context.Context, t *target, p proposal) (*attempt, error) {
	a, texts, err := u.prepare(ctx, t, p)
	if err != nil {
		return nil, err
	}
	if len(texts) == 0 || u.DryRun {
		return a, nil
	}
	if a.commit, err = u.repo.Commit(t.parent, p.message, texts); err != nil {
		return nil, err
	}
	for _, f := range a.files {
		if f.changes() {
			f.pushes.offer(a.commit.Hash.String())
		}
	}
	if err := a.ledger.save(); err != nil {
		return nil, err
	}
	a.err = u.remote.Push(ctx, t.Branch, a.commit, p.paths)
	return a, nil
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
	pushed.followed = a.followed
	if err := u.catchUp(a); err != nil {
		u.Log.Note(fmt.Sprintf("Warning: %s is as it should be, but this checkout could not follow it, "+
			"so 'git pull' may refuse until the next run: %v", pushed.Branch, err))
	}
	return pushed
}

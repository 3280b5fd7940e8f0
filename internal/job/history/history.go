// Package history reads every past release from the commits of the main branch and the store.
// It never asks a producer, and writes only to its own folder and to the shared log in the store (shared.go).
//
// A record lists the commits that changed one step's recipe (record.go, walk.go). Log reads those of
// snapshots. Vintages builds each (build.go), and keeps a row once, with the builds that had it (ranges.go).
package history

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/model/access"
	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/platform/git"
	"github.com/etl/etl/internal/platform/parallel"
	"github.com/etl/etl/internal/platform/usage"
	"github.com/etl/etl/internal/platform/workspace"
)

// Options say which releases are wanted.
type Options struct {
	Since     string // a date, a time or a revision; by default, all releases
	Private   bool   // allow data that was private then, or is now
	AllowGaps bool   // go on without releases that cannot be built

	readLatest int // for Recent: how many of each snapshot's releases to read
}

// Folder holds all that this package keeps. Whoever holds the Lock owns it.
func Folder(ws *workspace.Workspace) string { return filepath.Join(ws.State, "history") }

// Lock waits until no other process is using the Folder.
func Lock(ctx context.Context, eng *engine.Engine) (unlock func(), err error) {
	return eng.Workspace.Lock(ctx, "history", func() { eng.Note("Waiting for another etl that is reading history...") })
}

// past is one command's view of the main branch.
type past struct {
	Options
	eng      *engine.Engine
	repo     *git.Repo
	main     git.Branch
	timeline func() (git.Timeline, error) // read only if a record is behind
	guard    *access.Guard
	start    time.Time // what Since means
}

func open(eng *engine.Engine, o Options) (*past, error) {
	ws := eng.Workspace
	repo, err := git.Open(ws.Root)
	if errors.Is(err, git.ErrNoRepository) {
		return nil, usage.Errorf("%w, so it has no history; start one with 'git init && git add . && git commit'", err)
	} else if err != nil {
		return nil, err
	}
	main, err := repo.MainBranch(ws.Settings.Git.Remote, ws.Settings.Git.Branch)
	if err != nil {
		return nil, usage.Mark(err)
	}
	p := &past{Options: o, eng: eng, repo: repo, main: main, timeline: sync.OnceValues(main.Tip.Timeline)}
	p.guard = access.NewGuard(ws, eng.Stores).Against(main.Name, main.Tip.FS())
	if o.readLatest == 0 && ws.Settings.Git.Remote+"/"+repo.Branch() == main.Name {
		if head, err := repo.Resolve("HEAD"); err == nil && !main.Tip.Includes(head) {
			eng.Note("History is that of %s, so commits that you have not pushed are left out.", main.Name)
		}
	}
	if o.Since != "" {
		p.start, err = p.startOf(o.Since)
	}
	return p, usage.Mark(err)
}

// startOf returns the start of a date, or the time at which a revision reached the main branch.
func (p *past) startOf(when string) (time.Time, error) {
	revision, err := p.repo.Resolve(when)
	if err != nil {
		if first, _, isTime := git.ParseTime(when); isTime {
			return first, nil
		}
		return time.Time{}, fmt.Errorf("%w, or a date such as 2026-03-31", err)
	}
	line, err := p.timeline()
	if err != nil {
		return time.Time{}, err
	}
	for _, arrival := range line.Arrivals {
		if arrival.Hash == revision.Hash {
			return arrival.Time, nil
		}
	}
	return time.Time{}, fmt.Errorf("%s never pointed at %s; give a date, or a commit that 'etl log' shows", p.main.Name, when)
}

// isPrivate reports whether any release that is asked for was private then, or is now.
func (p *past) isPrivate(r *record) (bool, error) {
	for _, v := range r.Versions {
		if v.Private && !v.Time.Before(p.start) {
			return true, nil
		}
	}
	return p.guard.PrivateNow(r.Steps)
}

func errPrivate(name string) error {
	return usage.Errorf("%s has data that was private then, or is now; add --private", name)
}

// truncation describes what a shallow clone hides of the releases that are asked for, or is empty.
func (p *past) truncation(r *record) []string {
	if !r.Shallow || p.start.After(r.Start) {
		return nil
	}
	const text = "all before %s: this clone is shallow; run 'git fetch --unshallow'"
	return []string{fmt.Sprintf(text, r.Start.Format(time.DateTime))}
}

// reportGaps names the releases that are missing: in an error or, if the user allows gaps, in a warning.
func (p *past) reportGaps(gaps []string) error {
	if len(gaps) == 0 {
		return nil
	}
	for i := range gaps {
		gaps[i] = "\n  " + strings.ReplaceAll(gaps[i], "\n", "\n    ")
	}
	if p.AllowGaps {
		p.eng.Note("Warning: these releases are missing:%s", strings.Join(gaps, ""))
		return nil
	}
	return fmt.Errorf("these releases are missing:%s\nAdd --allow-gaps to go on without them, or start later with --since",
		strings.Join(gaps, ""))
}

// warnIfUndated tells the user of a release whose time may be too early.
func (p *past) warnIfUndated(v *version) {
	if v.FastForwarded {
		p.eng.Note("Warning: %s at %.10s is dated %s, when it was held for review. It was merged later, by a fast-forward, "+
			"of which git keeps no time.", v.URI, v.Commit, v.Time.Format(time.DateTime))
	}
}

// workers is how many releases are read side by side. Each has a database of its own.
// A small memory limit is shared among fewer, since DuckDB cannot spill a large table in much less than leastShare.
func (p *past) workers() int {
	const most, leastShare = 8, 300e6
	n := min(parallel.Cores(), most)
	if limit := p.eng.Workspace.Settings.MemoryBytes(); limit > 0 {
		n = min(n, max(1, int(limit/leastShare)))
	}
	return n
}

// workFolder returns an empty folder for work in progress, in place of any that a killed process left.
func (p *past) workFolder() (string, error) {
	dir := filepath.Join(Folder(p.eng.Workspace), "work")
	return dir, errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o777))
}

// sandbox returns an engine that downloads into dir, so that old pins do not pile up on this machine.
// It adds nothing to the shared cache, since what an old commit has as public may be private by now.
func (p *past) sandbox(dir string) *engine.Engine {
	sandbox := p.eng.SandboxIn(dir)
	// Bytes move from one store to the other when a snapshot's privacy changes.
	for _, private := range []bool{false, true} {
		if shared := sandbox.Stores.Shared(private); shared != nil && p.Private {
			sandbox.Stores.Mirrors = append(sandbox.Stores.Mirrors, shared)
		}
	}
	return sandbox
}

// database opens one that spills into dir. It has one worker's core and share of the memory.
func (p *past) database(ctx context.Context, dir string) (*duck.Conn, error) {
	memory := p.eng.Workspace.Settings.MemoryBytes() / uint64(p.workers())
	return duck.Open(ctx, duck.Options{Threads: 1, Memory: memory, Spill: filepath.Join(dir, "spill")})
}

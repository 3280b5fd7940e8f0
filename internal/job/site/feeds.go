package site

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/executor/pull"
	"github.com/etl/etl/internal/job/history"
	"github.com/etl/etl/internal/job/status"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/hints"
	"github.com/etl/etl/internal/platform/parallel"
)

// feed is how a snapshot's updates are going.
type feed struct {
	Job            string // "" if it has none that may be shown
	Checked        *time.Time
	Oldest, Newest string
	Due            string // the day after which this pin is overdue, or ""
	Overdue        bool
}

// storeTimeout keeps a store that does not answer from holding up the pages. Under 'etl serve' a reader is waiting.
func (c *Catalogue) storeTimeout() time.Duration {
	if c.Serving {
		return 3 * time.Second
	}
	return 10 * time.Second
}

// follow adds what the record of runs and git say of the snapshots. Pages can do without either, so a failure is a warning.
func (c *Catalogue) follow(ctx context.Context, eng *engine.Engine) (warnings []string) {
	var pastErr error
	var reading sync.WaitGroup
	reading.Go(func() { pastErr = c.readReleases(ctx, eng, c.snapshots()) })
	err := c.readJobs(ctx, eng)
	if err != nil {
		warnings = append(warnings, fmt.Sprintf("The pages lack the state of the update jobs: %v", err))
	}
	reading.Wait()
	if pastErr != nil {
		warnings = append(warnings, fmt.Sprintf("The pages lack past releases: %v", pastErr))
	}
	return warnings
}

// readReleases finds the past releases of some snapshots, which only their own pages show.
func (c *Catalogue) readReleases(ctx context.Context, eng *engine.Engine, snapshots []*entry) error {
	if len(snapshots) == 0 {
		return nil
	}
	var uris []dag.URI
	for _, e := range snapshots {
		uris = append(uris, e.URI)
	}
	past, err := history.Recent(ctx, eng, uris, c.Private)
	c.Shallow = past.Shallow
	releases := map[string][]history.Release{}
	for _, r := range past.Releases {
		releases[r.URI.Path()] = append(releases[r.URI.Path()], r)
	}
	for _, e := range snapshots {
		e.Releases = releases[e.URI.Path()]
	}
	return err
}

// readJobs lists the jobs, and judges each snapshot's pin even where the record of runs cannot be read.
func (c *Catalogue) readJobs(ctx context.Context, eng *engine.Engine) (err error) {
	defer func() { c.JobsUnknown = err != nil }()
	board, err := status.Open(ctx, eng, status.Options{Offline: true})
	if err != nil {
		return err
	}
	limited, cancel := context.WithTimeout(ctx, c.storeTimeout())
	defer cancel()
	jobs, err := board.Read(limited, nil)
	if err == nil {
		c.Jobs = slices.DeleteFunc(jobs, func(j status.Job) bool { return j.Private && !c.Private })
	}
	recorded, jobOf := map[string]status.Snapshot{}, map[string]string{}
	for _, j := range c.Jobs {
		for _, s := range j.Snapshots {
			recorded[s.URI.Path()], jobOf[s.URI.Path()] = s, j.Name
		}
	}
	kept := hints.Load(filepath.Join(eng.Workspace.State, "site-coverage"))
	parallel.Visit(ctx, c.snapshots(), func(e *entry) {
		s := recorded[e.URI.Path()]
		checked := s.LastCheck
		// The record is of the main branch, which may be ahead of this checkout.
		if s.Pin != e.Snapshot.MD5 {
			s = board.JudgePin(e.descriptor, coverage(ctx, eng, kept, e))
		}
		e.Feed = feed{Job: jobOf[e.URI.Path()], Checked: checked, Oldest: s.Oldest, Newest: s.Newest}
		if s.Due != nil && !e.Sample {
			e.Feed.Due = s.Due.UTC().Format(time.DateOnly)
			e.Feed.Overdue = e.Feed.Due < c.today
		}
	})
	_ = kept.Save() // A failure only costs time.
	return err
}

// coverage reads the periods of a pin that can turn overdue, once, and only if its bytes are on this machine.
func coverage(ctx context.Context, eng *engine.Engine, kept *hints.Hints, e *entry) (c pull.Coverage) {
	if e.descriptor.Frozen() || e.Sample {
		return c
	}
	key, pin := string(e.URI), shortHash(toJSON(e.Snapshot))
	if fields := kept.Get(key); len(fields) == 2 && fields[0] == pin && json.Unmarshal([]byte(fields[1]), &c) == nil {
		return c
	}
	if _, found := eng.Stores.Find(ctx, e.Snapshot.Blob, e.Private); !found {
		return c
	}
	c, _ = eng.Puller(nil).Coverage(ctx, e.descriptor, e.Private) // A file that cannot be read is judged by its date.
	if ctx.Err() == nil {
		kept.Set(key, pin, string(toJSON(c)))
	}
	return c
}

// Snapshots lists the snapshots that an entry is built from, the nearest first.
func (e *entry) Snapshots() []*entry {
	e.findSnapshots.Do(func() {
		seen := map[*entry]bool{}
		for queue := slices.Clone(e.inputs); len(queue) > 0; queue = queue[1:] {
			if next := queue[0]; !seen[next] {
				seen[next] = true
				queue = append(queue, next.inputs...)
				if next.Snapshot != nil {
					e.snapshots = append(e.snapshots, next)
				}
			}
		}
	})
	return e.snapshots
}

// OverdueSnapshots lists those of its snapshots that are overdue.
func (e *entry) OverdueSnapshots() []*entry {
	return slices.DeleteFunc(slices.Clone(e.Snapshots()), func(s *entry) bool { return !s.Feed.Overdue })
}

// Samples lists those of its snapshots that are made up. It is empty where the pins may not be those that were built from.
func (e *entry) Samples() []*entry {
	if e.OutOfDate {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(e.Snapshots()), func(s *entry) bool { return !s.Sample })
}

// PartlySample reports whether some of its snapshots are made up, and some real.
func (e *entry) PartlySample() bool {
	return e.Sample && len(e.Samples()) > 0 && len(e.Samples()) < len(e.Snapshots())
}

// Updated is the last day on which a source brought new data. A dated snapshot
// does not count beside one that is kept up to date, and none hides one that is overdue.
func (e *entry) Updated() string {
	all := e.Origins()
	current := slices.Clone(all)
	for _, s := range e.Snapshots() {
		if s.Sample || s.descriptor.Frozen() {
			current = slices.DeleteFunc(current, s.isOrigin)
		}
	}
	day := cmp.Or(lastAccess(current), lastAccess(all))
	for _, s := range e.OverdueSnapshots() {
		day = min(day, cmp.Or(s.Retrieved(), day))
	}
	return day
}

// Due is the day after which the first of its snapshots is overdue, or "".
// If none has such a day, the dataset's own update_period_days counts.
func (e *entry) Due() (due string) {
	for _, s := range e.Snapshots() {
		if s.Feed.Due != "" {
			due = min(cmp.Or(due, s.Feed.Due), s.Feed.Due)
		}
	}
	days := e.Meta.UpdatePeriodDays
	if due != "" || days == nil || *days <= 0 {
		return due
	}
	updated, err := time.Parse(time.DateOnly, e.Updated())
	if err != nil {
		return ""
	}
	return status.DueAfter(updated, *days).Format(time.DateOnly)
}

// pulledFrom names the provider or host alone, since any other part of an address may be a key.
func pulledFrom(d *snapshot.Descriptor) string {
	if query := d.Source.SDMX; query != nil {
		return fmt.Sprintf("The SDMX dataflow %s of %s", query.Dataflow, query.Provider)
	}
	address, err := url.Parse(d.Address())
	if err != nil {
		return ""
	}
	return address.Hostname()
}

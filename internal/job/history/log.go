package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/meta"
	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/activity"
	"github.com/etl/etl/internal/platform/parallel"
	"github.com/etl/etl/internal/platform/usage"
)

// Release is a commit of the main branch that gave a snapshot other bytes.
type Release struct {
	URI    dag.URI   `json:"uri"`
	Commit string    `json:"commit"`
	Date   time.Time `json:"date"`
	Summary
	Sample bool   `json:"sample,omitempty"`
	Error  string `json:"error,omitempty"` // why it cannot be read
}

// Log lists the releases of the snapshots that match any pattern, or of all, newest first.
// A pattern may be a snapshot's URI. Beside an error that names gaps, it still returns the list.
func Log(ctx context.Context, eng *engine.Engine, patterns []string, o Options) ([]Release, error) {
	p, err := open(eng, o)
	if err != nil {
		return nil, err
	}
	descriptors, err := snapshot.Select(p.main.Tip.FS(), patterns)
	if err != nil {
		return nil, usage.Errorf("on %s: %w", p.main.Name, err)
	}
	unlock, err := Lock(ctx, eng)
	if err != nil {
		return nil, err
	}
	defer unlock()
	var records []*record
	for _, d := range descriptors {
		records = append(records, p.load(ctx, subject{URI: publicURI(d.URI)}))
	}
	if err := p.follow(ctx, records); err != nil {
		return nil, err
	}
	records, err = p.allowed(records)
	if err != nil {
		return nil, err
	}
	listed, err := p.summarizeAll(ctx, records)
	if err != nil {
		return nil, err
	}
	var gaps []string
	for _, r := range records {
		gaps = meta.Union(gaps, p.truncation(r)...)
	}
	for _, c := range listed {
		if c.failure != nil {
			gaps = append(gaps, c.gap())
		}
	}
	return p.describe(listed), p.reportGaps(gaps)
}

// describe turns changes into releases, newest first.
func (p *past) describe(listed []*change) []Release {
	releases := []Release{}
	for _, c := range listed {
		release := Release{URI: c.URI, Commit: c.Commit, Date: c.Time, Summary: c.summary, Sample: c.Sample}
		if c.before != nil && c.before.Private && !p.Private {
			release.Changes = nil
		}
		if c.failure != nil {
			release.Error = c.failure.Error()
		}
		p.warnIfUndated(c.version)
		releases = append(releases, release)
	}
	slices.SortStableFunc(releases, func(a, b Release) int { return b.Date.Compare(a.Date) })
	return releases
}

// allowed leaves out the private snapshots, unless they were asked for or there are no others.
func (p *past) allowed(records []*record) (public []*record, err error) {
	if p.Private {
		return records, nil
	}
	for _, r := range records {
		private, err := p.isPrivate(r)
		if err != nil {
			return nil, err
		}
		if !private {
			public = append(public, r)
		}
	}
	switch {
	case len(public) == len(records):
	case len(public) == 0:
		return nil, errPrivate(string(records[0].URI))
	default:
		p.eng.Note("Private snapshots are left out: %d. --private lists them too.", len(records)-len(public))
	}
	return public, nil
}

// change is a release of a snapshot, with the version that it replaced.
type change struct {
	*version
	before  *version // nil for the first
	summary Summary
}

// changes lists a snapshot's releases that are asked for, with the summaries that are known.
func (p *past) changes(r *record) (listed []*change) {
	var before *version
	for _, v := range r.Versions {
		if v.Recipe == "" {
			continue
		}
		if before != nil && before.Sample && !v.Sample {
			before = nil // Real numbers are no revision of made-up ones.
		}
		isRelease := before == nil || v.Pin != before.Pin
		if isRelease && !v.Time.Before(p.start) {
			listed = append(listed, &change{version: v, before: before, summary: *cmp.Or(v.Summary, &Summary{})})
		}
		if v.Pin != "" { // Otherwise the descriptor does not load.
			before = v
		}
	}
	return listed
}

// summarizeAll returns the releases that are asked for. It reads those that neither this clone nor the store has summaries of.
func (p *past) summarizeAll(ctx context.Context, records []*record) (listed []*change, err error) {
	changes, logs := make([][]*change, len(records)), make([]*sharedLog, len(records))
	for i, r := range records {
		changes[i] = p.changes(r)
		if len(p.toRead(changes[i])) > 0 {
			if logs[i], err = p.sharedLogOf(r); err != nil {
				return nil, err
			}
		}
	}
	eachLog := func(do func(i int)) error {
		const requests = 16
		return parallel.For(ctx, requests, len(logs), func(_ context.Context, i int) error {
			if logs[i] != nil {
				do(i)
			}
			return nil
		})
	}
	if err := eachLog(func(i int) { logs[i].fill(ctx, changes[i]) }); err != nil {
		return nil, err
	}
	err = p.readUnread(ctx, changes)
	for i, r := range records {
		if logs[i] != nil {
			err = errors.Join(err, r.save()) // What was read before an interruption is kept.
		}
	}
	if err != nil {
		return nil, err
	}
	return slices.Concat(changes...), eachLog(func(i int) { logs[i].add(ctx, changes[i]) })
}

func isUnread(c *change) bool { return c.Summary == nil }

// toRead picks those of a snapshot's releases that need a summary.
func (p *past) toRead(changes []*change) []*change {
	if p.readLatest > 0 && len(changes) > 0 {
		// The first release changed nothing, and most snapshots have no other.
		changes = changes[max(1, len(changes)-p.readLatest):]
	}
	return slices.DeleteFunc(slices.Clone(changes), func(c *change) bool { return !isUnread(c) })
}

// readUnread fills in the missing summaries of each snapshot's releases.
func (p *past) readUnread(ctx context.Context, bySnapshot [][]*change) error {
	// Each worker takes a run of releases, so that it has the one before at hand.
	var runs [][]*change
	total := 0
	for _, changes := range bySnapshot {
		unread := p.toRead(changes)
		runs = slices.AppendSeq(runs, slices.Chunk(unread, min(batchSize, len(unread)/p.workers()+1)))
		total += len(unread)
	}
	if total == 0 {
		return nil
	}
	if total > batchSize {
		p.eng.Note("Reading %d releases; later commands reuse them.", total)
	}
	work, err := p.workFolder()
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	reading := activity.Begin(ctx, "reading releases", total)
	defer reading.End()
	return parallel.For(ctx, p.workers(), len(runs), func(ctx context.Context, i int) error {
		return p.summarizeRun(ctx, runs[i], filepath.Join(work, fmt.Sprint(i)), reading)
	})
}

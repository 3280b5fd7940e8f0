package status

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/job/update"
	"github.com/etl/etl/internal/model/snapshot"
)

// run is what became of one run of a job.
type run struct {
	State  State // OK, Held, Failing or Paused
	Reason string
	Pushed bool // it made a commit on the branch
}

func runOf(r update.Result) run {
	switch r.Status {
	case update.Failed:
		return run{State: Failing, Reason: strings.ReplaceAll(r.Error, context.Canceled.Error(), "interrupted, or timed out")}
	case update.Held:
		reason := "a release waits for review at " + cmp.Or(r.Request, r.Branch)
		if len(r.Findings) > 0 {
			reason += "; " + r.Findings[0].String()
		}
		return run{State: Held, Reason: reason}
	case update.Paused:
		return run{State: Paused}
	default:
		return run{State: OK, Pushed: r.Status == update.Pushed}
	}
}

// MayBeAJob reports cheaply whether any of these descriptors may belong to a job, so that other work need not open a Board.
func MayBeAJob(eng *engine.Engine, descriptors []*snapshot.Descriptor) bool {
	if eng.Stores.Public == nil && eng.Stores.Private == nil {
		return false
	}
	namesAJob := func(d *snapshot.Descriptor) bool { return d.Autoupdate.Name != "" }
	return slices.ContainsFunc(descriptors, namesAJob) || update.HasScripts(eng.Workspace.Sources)
}

// RecordJob writes down a job's run of 'etl autoupdate', and posts any change of state.
func (b *Board) RecordJob(ctx context.Context, result update.Result) error {
	at := slices.IndexFunc(b.jobs, func(j *job) bool { return j.Name == result.Name })
	if at < 0 {
		return nil // Its descriptor was saved after the jobs were listed.
	}
	return b.record(ctx, b.jobs[at], b.jobs[at].Descriptors, runOf(result))
}

// RecordCommit counts an 'etl commit' as a run of the jobs that own its descriptors.
// If it failed, and no script updates the job, then a person ran it and has seen the error.
func (b *Board) RecordCommit(ctx context.Context, listed []*snapshot.Descriptor, result update.Result) error {
	latest := runOf(result)
	var errs []error
	for _, j := range b.jobs {
		own := slices.DeleteFunc(slices.Clone(listed), func(d *snapshot.Descriptor) bool { return !j.owns(d.Path) })
		isPersonal := latest.State == Failing && len(j.scripts) == 0
		if len(own) > 0 && !isPersonal && !b.editsOnlyText(result, own) {
			errs = append(errs, b.record(ctx, j, own, latest))
		}
	}
	return errors.Join(errs...)
}

// editsOnlyText reports whether a commit was pushed that left these pins as they were, and so says nothing of the producer.
func (b *Board) editsOnlyText(result update.Result, descriptors []*snapshot.Descriptor) bool {
	if result.Status != update.Pushed || b.repo == nil {
		return false
	}
	parent, err := b.repo.Resolve(result.Commit + "^")
	return err == nil && !slices.ContainsFunc(descriptors, func(d *snapshot.Descriptor) bool {
		before, err := snapshot.Load(parent.FS(), d.Path)
		return err != nil || pinnedMD5(before) != pinnedMD5(b.onBranch(d))
	})
}

// Pull is what 'etl snapshot' made of one descriptor.
type Pull struct {
	Descriptor *snapshot.Descriptor
	Current    bool // the producer was asked, and has nothing new
	Err        error
}

// MayBeScripted is MayBeAJob for pulls. Without a shared store, a workspace has no scheduled jobs.
func MayBeScripted(eng *engine.Engine, pulls []Pull) bool {
	isLastWord := func(p Pull) bool { return p.Current || p.Err != nil }
	return slices.ContainsFunc(pulls, isLastWord) && MayBeAJob(eng, nil)
}

// RecordPulls counts an 'etl snapshot' as a run of the scripts' jobs for which it is the last word: it failed,
// or found the branch's pin current. New data is left to the commit. An edited source is someone's experiment.
func (b *Board) RecordPulls(ctx context.Context, pulls []Pull) error {
	var errs []error
	for _, j := range b.jobs {
		var current, failed []*snapshot.Descriptor
		var causes []error
		for _, p := range pulls {
			d := p.Descriptor
			switch {
			case len(j.scripts) == 0 || !j.owns(d.Path) || d.SourceHash() != b.onBranch(d).SourceHash():
			case p.Err != nil:
				failed = append(failed, d)
				causes = append(causes, fmt.Errorf("%s: %w", d.URI, p.Err))
			case p.Current && b.fetched && pinnedMD5(d) == pinnedMD5(b.onBranch(d)):
				current = append(current, d)
			}
		}
		if len(failed) > 0 {
			errs = append(errs, b.record(ctx, j, failed, runOf(update.Result{Status: update.Failed, Error: errors.Join(causes...).Error()})))
		} else if len(current) > 0 {
			errs = append(errs, b.record(ctx, j, current, run{State: OK}))
		}
	}
	return errors.Join(errs...)
}

// recordTimeout allows for reading a large pin that this machine has not seen.
const recordTimeout = 10 * time.Minute

// record writes down a run that covered some of a job's descriptors. It outlives ctx, so that a job that timed out is failing.
func (b *Board) record(ctx context.Context, j *job, covered []*snapshot.Descriptor, latest run) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), recordTimeout)
	defer cancel()
	j.recorded = true
	b.readTip() // The run has fetched, and may have pushed.
	err := b.write(ctx, j, covered, latest)
	if err != nil {
		err = fmt.Errorf("the run of %s is not on record: %w", j.Name, err)
		j.recordErr = err
	}
	return errors.Join(err, b.notify(ctx, []*job{j}, func(State) bool { return true }))
}

func (b *Board) write(ctx context.Context, j *job, covered []*snapshot.Descriptor, latest run) error {
	place := b.placeOf(ctx, j)
	if j.Err != nil || place.privacyErr != nil {
		return nil // The job is failing for as long as its files do not load, with no record needed.
	}
	unlock, err := b.lock(ctx, "record-"+url.PathEscape(j.Name))
	if err != nil {
		return err
	}
	defer unlock()
	r := record{Snapshots: map[string]snapshotRecord{}}
	if err := place.load(ctx, runsFile, &r); err != nil {
		return err
	}
	latest.Reason = forRecord(latest.Reason)
	if latest.Reason != "" && !place.private && b.mayQuoteRestricted(j) {
		latest.Reason = "see its log; the cause is not on record, since it may quote restricted data"
	}
	now := time.Now().UTC().Truncate(time.Second)
	r.Runs = withDay(r.Runs, now)
	if latest.State != Paused {
		for _, d := range covered {
			r.Snapshots[d.URI.Path()] = b.updateSnapshot(ctx, b.onBranch(d), r.Snapshots[d.URI.Path()], latest, now)
		}
		r.count(j, latest, now)
	}
	if b.tip != nil {
		r.Commit = b.tip.Hash.String()
	}
	return place.save(ctx, runsFile, &r)
}

// count keeps the last success, and the failures since. A script may have pulled only some of a job's snapshots.
func (r *record) count(j *job, latest run, now time.Time) {
	isFailing := func(d *snapshot.Descriptor) bool { return r.Snapshots[d.URI.Path()].State == Failing }
	switch {
	case latest.State == Failing:
		r.Failures++
	case slices.ContainsFunc(j.Descriptors, isFailing):
	case latest.State == OK:
		r.Failures, r.LastSuccess = 0, now
	default:
		r.Failures = 0
	}
}

// updateSnapshot brings what is known of a snapshot up to date with a run, after which the branch has the descriptor d.
func (b *Board) updateSnapshot(ctx context.Context, d *snapshot.Descriptor, seen snapshotRecord, latest run, now time.Time) snapshotRecord {
	seen.State, seen.Reason = latest.State, latest.Reason
	if latest.State != Failing {
		seen.Checked = now
	}
	if seen.Pin != pinnedMD5(d) {
		seen.Pin, seen.Changed = pinnedMD5(d), accessed(d)
		if latest.Pushed && (seen.Changed.IsZero() || date(seen.Changed) == date(now)) {
			seen.Changed = now
		}
	}
	if d.Pin() == nil || d.Pin().Sample || seen.Read == seen.Pin {
		return seen
	}
	private, _ := b.guard.Private(d) // placeOf has seen that this can be told.
	// A pin that cannot be read now is tried again by the next run.
	if coverage, err := b.puller.Coverage(ctx, d, private); err == nil {
		seen.observe(coverage, now)
		seen.Read = seen.Pin
	}
	return seen
}

// accessed is the day on which a descriptor was last pinned, or zero.
func accessed(d *snapshot.Descriptor) time.Time {
	day, _ := time.Parse(time.DateOnly, d.Origin().DateAccessed)
	return day
}

// Package status keeps the record of each update job's runs in the store, says
// from it which jobs need a person, and posts a message when that changes.
package status

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/etl/etl/internal/job/update"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/parallel"
	"github.com/etl/etl/internal/platform/usage"
)

// State is how a job or one of its snapshots is doing.
type State string

// The states.
const (
	OK       State = "ok"
	Held     State = "held"
	Failing  State = "failing"
	Overdue  State = "overdue"
	Paused   State = "paused"
	NeverRun State = "never-run"
)

// NeedsPerson reports whether someone should look.
func (s State) NeedsPerson() bool { return s == Held || s == Failing || s == Overdue }

// worseThan orders the states of snapshots. A job has the state of its worst one.
func (s State) worseThan(other State) bool {
	order := []State{NeverRun, OK, Overdue, Held, Failing}
	return slices.Index(order, s) > slices.Index(order, other)
}

// Job is the state of an update job. A time that is not known is nil.
type Job struct {
	Name        string     `json:"name"`
	State       State      `json:"state"`
	Reason      string     `json:"reason"`
	LastSuccess *time.Time `json:"last_success"`
	LastChange  *time.Time `json:"last_change"`
	Failures    int        `json:"failures"` // in a row
	Newest      string     `json:"newest"`
	Snapshots   []Snapshot `json:"snapshots"`
	// Private means that a public page must not show the job.
	Private bool `json:"-"`
}

// Snapshot is the state of one snapshot of a job, as the branch pins it.
type Snapshot struct {
	URI        dag.URI    `json:"uri"`
	State      State      `json:"state"`
	Reason     string     `json:"reason"`
	LastCheck  *time.Time `json:"last_check"` // when the producer last gave an answer that could be used
	LastChange *time.Time `json:"last_change"`
	Oldest     string     `json:"oldest"`
	Newest     string     `json:"newest"`
	Due        *time.Time `json:"due"` // when it turns overdue unless new data comes
	// Pin is the md5 of the data that Oldest, Newest and Due are of, or "" if no run has read any.
	Pin string `json:"-"`
}

// requests is how many records are read at once.
const requests = 16

// Read returns the state of the named jobs, or of all, sorted by name. It writes nothing to the store.
func (b *Board) Read(ctx context.Context, names []string) ([]Job, error) {
	picked, err := b.pick(names)
	if err != nil {
		return nil, usage.Mark(err)
	}
	jobs := make([]Job, len(picked))
	return jobs, parallel.For(ctx, requests, len(picked), func(ctx context.Context, i int) (err error) {
		jobs[i], err = b.judge(ctx, picked[i], time.Now())
		return err
	})
}

func (b *Board) pick(names []string) ([]*job, error) {
	return update.Pick(b.jobs, func(j *job) []string { return append([]string{j.Name}, j.scripts...) }, names)
}

// judge works out a job's state from its record and the branch. Beside an error, it says that the job is failing.
func (b *Board) judge(ctx context.Context, j *job, now time.Time) (Job, error) {
	place := b.placeOf(ctx, j)
	state := Job{Name: j.Name, State: NeverRun, Private: place.private, Snapshots: []Snapshot{}}
	var r record
	if err := place.load(ctx, runsFile, &r); err != nil {
		state.State, state.Reason = Failing, forRecord(err.Error())
		return state, err
	}
	state.LastSuccess, state.Failures = known(r.LastSuccess), r.Failures

	// A held release is over once the branch has another pin, as after its request is merged.
	released := slices.ContainsFunc(j.Descriptors, func(d *snapshot.Descriptor) bool { return b.repinned(d, r) })
	var lastChange, newestStart time.Time
	for _, d := range j.Descriptors {
		seen := r.Snapshots[d.URI.Path()]
		if seen.State == Held && released {
			seen.State, seen.Reason = OK, ""
		}
		if b.repinned(d, r) {
			// Only the next run reads the new pin, so until then nothing is known of its periods.
			seen = snapshotRecord{State: seen.State, Reason: seen.Reason, Checked: seen.Checked, Changed: accessed(b.onBranch(d))}
		}
		s := b.judgeSnapshot(d, seen, now)
		state.Snapshots = append(state.Snapshots, s)
		if s.State.worseThan(state.State) {
			state.State, state.Reason = s.State, s.Reason
		}
		if seen.Changed.After(lastChange) {
			lastChange = seen.Changed
		}
		if seen.NewestStart.After(newestStart) {
			newestStart, state.Newest = seen.NewestStart, seen.Newest
		}
	}
	state.LastChange = known(lastChange)

	broken := errors.Join(j.Err, place.privacyErr, j.recordErr)
	switch paused := b.paused(j); {
	case paused != "":
		state.State, state.Reason = Paused, paused
		for i := range state.Snapshots {
			state.Snapshots[i].State, state.Snapshots[i].Reason = Paused, paused
		}
	case broken != nil:
		state.State, state.Reason = Failing, forRecord(broken.Error())
	case len(r.Runs) == 0 && place.private && b.eng.Stores.Private == nil:
		state.Reason = "it is private, and no private_store is configured here"
	case len(r.Runs) == 0:
		state.Reason = fmt.Sprintf("%s has no run of it for %s", place.store, b.scope)
	case hasStopped(r.Runs, now) && (state.State == OK || state.State == Overdue):
		state.State = Overdue
		state.Reason = fmt.Sprintf("it has not run since %s; check its schedule", date(r.Runs[len(r.Runs)-1]))
	}
	return state, nil
}

func (b *Board) judgeSnapshot(d *snapshot.Descriptor, seen snapshotRecord, now time.Time) Snapshot {
	s := Snapshot{
		URI: d.URI, State: seen.State, Reason: seen.Reason, Oldest: seen.Oldest, Newest: seen.Newest,
		LastCheck: known(seen.Checked), LastChange: known(seen.Changed), Pin: seen.Read,
	}
	if s.State == "" {
		s.State = NeverRun
	}
	if d.Frozen() {
		return s
	}
	s.Due = known(seen.due(b.promisedDays(d)))
	if s.State == OK && s.Due != nil && now.After(*s.Due) {
		s.State = Overdue
		s.Reason = fmt.Sprintf("%s %s, and more was due by %s", d.URI.Path(), seen.whatIsStale(), date(*s.Due))
	}
	return s
}

func known(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	return &t
}

func date(t time.Time) string { return t.UTC().Format(time.DateOnly) }

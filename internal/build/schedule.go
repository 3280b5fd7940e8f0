package build

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/platform/activity"
)

// How many snapshots are fetched, and how many steps restored, at once. They wait more than they compute.
const downloadSlots, restoreSlots = 8, 24

// lane is the ready steps of one sort, and a limit on how many run at once.
type lane struct {
	ready          []*node
	running, slots int
}

// scheduler is dependency counters and three queues. One goroutine uses it.
type scheduler struct {
	*run
	unblocked []*node // steps whose dependencies have finished, and that are in no lane yet
	stopped   bool    // a failure has ended the run, so no step may start
	done      chan *node

	downloads, restores, workers lane
}

// schedule gives every selected step a result.
func (r *run) schedule(ctx context.Context) {
	s := &scheduler{run: r, done: make(chan *node)}
	s.downloads.slots, s.restores.slots, s.workers.slots = downloadSlots, restoreSlots, r.Workers
	for _, n := range r.order {
		if n.waiting == 0 {
			s.unblocked = append(s.unblocked, n)
		}
	}
	for {
		for len(s.unblocked) > 0 {
			s.admit(pop(&s.unblocked))
		}
		for _, l := range s.lanes() {
			for len(l.ready) > 0 && l.running < l.slots {
				s.start(ctx, pop(&l.ready))
			}
		}
		switch {
		case len(s.unblocked) > 0: // A step was skipped, and its dependants are next.
		case s.unfinished() == 0:
			return
		default:
			s.collect(<-s.done)
		}
	}
}

func pop(queue *[]*node) *node {
	n := (*queue)[0]
	*queue = (*queue)[1:]
	return n
}

func (s *scheduler) lanes() []*lane { return []*lane{&s.downloads, &s.restores, &s.workers} }

func (s *scheduler) laneOf(n *node) *lane {
	switch {
	case n.step.URI.Kind() == dag.Snapshot:
		return &s.downloads
	case n.restoring:
		return &s.restores
	}
	return &s.workers
}

func (s *scheduler) unfinished() (count int) {
	for _, l := range s.lanes() {
		count += l.running + len(l.ready)
	}
	return count
}

// admit finishes an unblocked step that has nothing to do, and queues any other.
func (s *scheduler) admit(n *node) {
	if reason := n.whyBlocked(); reason != "" {
		n.end(Skipped, reason)
		s.finish(n)
	} else if n.earlier.Status == Failed { // It has been reported, and is not tried twice.
		n.result = n.earlier
		s.unblockDependants(n)
	} else if s.isFresh(n) {
		s.keepLastRun(n)
		s.finish(n)
	} else {
		n.restoring = s.Cached != nil && !s.DryRun && n.step.URI.Output() != ""
		s.enqueue(n)
	}
}

func (s *scheduler) enqueue(n *node) {
	l := s.laneOf(n)
	l.ready = append(l.ready, n)
}

func (s *scheduler) start(ctx context.Context, n *node) {
	if s.stopped || ctx.Err() != nil {
		n.end(Skipped, "the run stopped first")
		s.finish(n)
		return
	}
	s.laneOf(n).running++
	share := s.Workers
	if s.unfinished() == 1 {
		share = 1 // Nothing else can start before it ends.
	}
	go func() {
		s.execute(ctx, n, share)
		s.done <- n
	}()
}

// collect takes back a step whose goroutine has ended.
func (s *scheduler) collect(n *node) {
	s.laneOf(n).running--
	if n.restoring && n.result.Status == "" {
		n.restoring = false
		s.enqueue(n)
	} else {
		s.finish(n)
	}
}

func (s *scheduler) finish(n *node) {
	s.emit(n.result)
	if s.stops(n) {
		s.stopped = true
	}
	s.unblockDependants(n)
}

func (s *scheduler) unblockDependants(n *node) {
	for _, step := range n.step.Dependants {
		next := s.nodes[step.URI]
		if next == nil || !next.selected {
			continue
		}
		next.waiting--
		if next.waiting == 0 {
			s.unblocked = append(s.unblocked, next)
		}
	}
}

// stops reports whether a step's result ends the run.
func (r *run) stops(n *node) bool {
	return n.result.Status == Failed && !r.ContinueOnFailure && !r.DryRun
}

// whyBlocked says why one of a step's dependencies has no output, or "".
func (n *node) whyBlocked() string {
	for _, dep := range n.deps {
		switch dep.result.Status {
		case Failed:
			return fmt.Sprintf("%s failed", dep.step.URI)
		case Skipped:
			return dep.result.Reason
		}
	}
	return ""
}

func (r *run) execute(ctx context.Context, n *node, share int) {
	ctx = activity.InStep(ctx, string(n.step.URI))
	start := time.Now()
	var err error
	switch n.step.URI.Kind() {
	case dag.Snapshot:
		err = r.snapshotStep(ctx, n)
	case dag.Data, dag.Export:
		err = r.datasetStep(ctx, n, share)
	case dag.Grapher, dag.Warehouse:
		err = r.loadStep(ctx, n, share)
	default:
		err = Unpinnable(n.step.URI)
	}
	n.result.Seconds = secondsSince(start)
	switch {
	case err == nil:
	case ctx.Err() != nil:
		n.end(Skipped, "interrupted")
	case slices.ContainsFunc(n.deps, (*node).isLost):
		r.putOff(n)
	default:
		n.end(Failed, err.Error())
		n.result.Err = err
	}
}

func secondsSince(start time.Time) float64 {
	return time.Since(start).Round(time.Microsecond).Seconds()
}

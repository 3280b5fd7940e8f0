package build

import (
	"context"
	"fmt"
	"time"

	"github.com/etl/etl/internal/model/dag"
)

// How many snapshots are fetched, and how many steps restored, at once. They wait more than they compute.
const downloadSlots, restoreSlots = 8, 24

// lane is the ready steps of one sort, and a limit on how many run at once.
type lane struct {
	ready          []*node
	running, slots int
}

// schedule is the one scheduler: dependency counters and three queues, on one goroutine.
func (r *run) schedule(ctx context.Context) {
	steps, downloads, restores := &lane{slots: r.Workers}, &lane{slots: downloadSlots}, &lane{slots: restoreSlots}
	lanes := []*lane{downloads, restores, steps}
	laneOf := func(n *node) *lane {
		switch {
		case n.step.URI.Kind() == dag.Snapshot:
			return downloads
		case n.restoring:
			return restores
		}
		return steps
	}
	unfinished := func() (count int) {
		for _, l := range lanes {
			count += l.running + len(l.ready)
		}
		return count
	}
	var unblocked []*node
	for _, n := range r.order {
		if n.waiting == 0 {
			unblocked = append(unblocked, n)
		}
	}
	stopped := false
	finish := func(n *node) {
		r.emit(n.result)
		stopped = stopped || n.result.Status == Failed && !r.ContinueOnFailure && !r.DryRun
		for _, step := range n.step.Dependants {
			if next := r.nodes[step]; next != nil && next.selected {
				if next.waiting--; next.waiting == 0 {
					unblocked = append(unblocked, next)
				}
			}
		}
	}

	done := make(chan *node)
	for {
		for len(unblocked) > 0 {
			n := unblocked[0]
			if unblocked = unblocked[1:]; r.blocked(n) || r.settle(n) {
				finish(n)
			} else {
				n.restoring = r.Cached != nil && !r.DryRun && n.step.URI.Output() != ""
				laneOf(n).ready = append(laneOf(n).ready, n)
			}
		}
		for _, l := range lanes {
			for len(l.ready) > 0 && l.running < l.slots {
				n := l.ready[0]
				if l.ready = l.ready[1:]; stopped || ctx.Err() != nil {
					n.result.Status, n.result.Reason = Skipped, "the run stopped first"
					finish(n)
					continue
				}
				l.running++
				share := r.Workers
				if unfinished() == 1 {
					share = 1 // nothing else can start before it ends
				}
				go func() {
					r.execute(ctx, n, share)
					done <- n
				}()
			}
		}
		if len(unblocked) > 0 {
			continue
		}
		if unfinished() == 0 {
			return
		}
		n := <-done
		laneOf(n).running--
		if n.restoring && n.result.Status == "" { // a miss, which needs a worker
			n.restoring, steps.ready = false, append(steps.ready, n)
		} else {
			finish(n)
		}
	}
}

// blocked skips a step whose dependency did not finish, and reports whether it did.
func (r *run) blocked(n *node) bool {
	for _, dep := range n.deps {
		switch dep.result.Status {
		case Failed:
			n.result.Status, n.result.Reason = Skipped, fmt.Sprintf("%s failed", dep.step.URI)
			return true
		case Skipped:
			n.result.Status, n.result.Reason = Skipped, dep.result.Reason
			return true
		}
	}
	return false
}

func (r *run) execute(ctx context.Context, n *node, share int) {
	start := time.Now()
	var err error
	switch n.step.URI.Kind() {
	case dag.Snapshot:
		err = r.snapshotStep(ctx, n)
	case dag.Data, dag.Export:
		err = r.datasetStep(ctx, n, share)
	case dag.Grapher:
		err = r.grapherStep(ctx, n)
	default:
		err = unpinnable(n.step.URI)
	}
	n.result.Seconds = time.Since(start).Round(time.Microsecond).Seconds()
	switch {
	case err != nil && ctx.Err() != nil:
		n.result.Status, n.result.Reason = Skipped, "interrupted"
	case err != nil && n.misled():
		n.late.diverged.Store(true)
		n.result.Status, n.result.Reason = Skipped, "an input was built again, to other bytes"
	case err != nil:
		n.result.Status, n.result.Reason, n.result.Err = Failed, err.Error(), err
	}
}

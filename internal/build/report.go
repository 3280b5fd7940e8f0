package build

import (
	"time"

	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
)

// Status is what became of a step or, in a dry run, what would.
type Status string

// The statuses. Running appears in events only.
const (
	Running  Status = "running"
	Built    Status = "built"
	Metadata Status = "metadata"
	Restored Status = "restored"
	Fresh    Status = "fresh"
	Failed   Status = "failed"
	Skipped  Status = "skipped"
)

// Result is also the event that reports a step's start and its end.
type Result struct {
	URI     dag.URI `json:"uri"`
	Status  Status  `json:"status"`
	Reason  string  `json:"reason"` // why it ran, or the error
	Err     error   `json:"-"`      // why it failed
	Seconds float64 `json:"seconds"`
	Sample  bool    `json:"sample,omitempty"`
	// OneThread lists the statements that could not use every core.
	OneThread []dataset.OneThread `json:"one_thread,omitempty"`
	Target    bool                `json:"-"` // asked for, not just depended on
	Again     bool                `json:"-"` // about a step that has ended once already
}

func (r Result) succeeded() bool { return r.Status != "" && r.Status != Failed && r.Status != Skipped }

// Report is the outcome of a run, in run order.
type Report struct {
	Steps   []Result      `json:"steps"`
	Elapsed time.Duration `json:"-"`
}

// With returns the steps that have a status.
func (r Report) With(status Status) []Result {
	var results []Result
	for _, step := range r.Steps {
		if step.Status == status {
			results = append(results, step)
		}
	}
	return results
}

// Count returns how many steps have a status.
func (r Report) Count(status Status) (count int) {
	for i := range r.Steps {
		if r.Steps[i].Status == status {
			count++
		}
	}
	return count
}

// OK reports whether every step is now up to date.
func (r Report) OK() bool { return r.Count(Failed)+r.Count(Skipped) == 0 }

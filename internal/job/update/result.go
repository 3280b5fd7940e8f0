package update

import (
	"fmt"
	"strings"

	"github.com/etl/etl/internal/executor/pull"
	"github.com/etl/etl/internal/model/dag"
)

// Status is what became of a job.
type Status string

// The statuses.
const (
	Pushed    Status = "pushed"
	WouldPush Status = "would-push"
	Unchanged Status = "unchanged"
	Failed    Status = "failed"
	Held      Status = "held" // the release waits for a person
	Paused    Status = "paused"
)

// Result is the outcome of a job.
type Result struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	Push
	Snapshots []Pulled `json:"snapshots"`
	Diff      string   `json:"diff,omitempty"` // what changed in the tables downstream
	Error     string   `json:"error,omitempty"`
	Reason    string   `json:"reason,omitempty"`  // why the job is paused
	Request   string   `json:"request,omitempty"` // the address of the pull request
}

// Pulled is the outcome of one pull, against the remote's pin. Counts are left out where unknown.
type Pulled struct {
	URI        dag.URI `json:"uri"`
	Changed    bool    `json:"changed"`
	RowsBefore *int64  `json:"rows_before,omitempty"`
	RowsAfter  *int64  `json:"rows_after,omitempty"`
	Newest     string  `json:"newest,omitempty"`
	words      string
}

// pulled describes a pull. A descriptor that the remote lacks is a change, whatever its pin.
func pulled(got pull.Result, added bool) Pulled {
	known := func(rows int64) *int64 {
		if rows == pull.Unknown {
			return nil
		}
		return &rows
	}
	if added && !got.Changed && got.Descriptor.Pin() != nil {
		got.Changed, got.Skipped, got.RowsBefore = true, "", pull.Unknown
	}
	return Pulled{got.Descriptor.URI, got.Changed, known(got.RowsBefore), known(got.RowsAfter), got.Newest, got.String()}
}

func (p Pulled) String() string { return fmt.Sprintf("%s: %s", p.URI, p.words) }

// pause reports whether the job is paused, and notes why.
func (r *Result) pause(job Job) bool {
	r.Reason = job.Paused()
	if r.Reason == "" {
		return false
	}
	r.Status = Paused
	return true
}

func (r *Result) conclude(err error) {
	switch {
	case err != nil:
		r.Status, r.Error = Failed, err.Error()
	case r.Status != "": // The job was held or paused.
	case r.Commit != "":
		r.Status = Pushed
	case len(r.Files) > 0:
		r.Status = WouldPush
	default:
		r.Status = Unchanged
	}
}

// Changes says what is new in the data. It is the body of the commit message, and of the job's summary.
func (r Result) Changes() string {
	var lines []string
	for _, p := range r.Snapshots {
		if p.Changed {
			lines = append(lines, p.String())
		}
	}
	return strings.TrimSpace(strings.Join(lines, "\n") + "\n\n" + r.Diff)
}

// String is the job's summary.
func (r Result) String() string {
	outcome, details := string(r.Status), r.Changes()
	switch r.Status {
	case Pushed:
		outcome = fmt.Sprintf("pushed %.10s to %s", r.Commit, r.Branch)
	case WouldPush:
		outcome = "would push to " + r.Branch
	case Failed:
		details = r.Error
	case Paused:
		details = r.Reason
	case Unchanged:
		details = ""
	}
	return strings.ReplaceAll(strings.TrimSpace(r.Name+": "+outcome+"\n"+details), "\n", "\n  ")
}

package update

import (
	"fmt"
	"slices"
	"strings"

	"github.com/etl/etl/internal/executor/pull"
	"github.com/etl/etl/internal/job/diff"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/platform/duck"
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
	// Findings are what looks wrong in the release.
	Findings []diff.Finding `json:"findings"`
	// Rejected means that the provider still sends a release that a person turned down.
	Rejected bool `json:"rejected,omitempty"`
	// Warning is trouble with the forge, which changes no status.
	Warning string `json:"warning,omitempty"`
	advice  string // how to decide on a held release
	Reason  string `json:"reason,omitempty"`  // why the job is paused
	Request string `json:"request,omitempty"` // the address of the pull request
}

// Pulled is the outcome of one pull, against the remote's pin. Counts are left out where unknown.
type Pulled struct {
	URI        dag.URI `json:"uri"`
	Changed    bool    `json:"changed"`
	RowsBefore *int64  `json:"rows_before,omitempty"`
	RowsAfter  *int64  `json:"rows_after,omitempty"`
	Newest     string  `json:"newest,omitempty"`
	words      string
	private    bool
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
	return Pulled{
		URI: got.Descriptor.URI, Changed: got.Changed, Newest: got.Newest, words: got.String(),
		RowsBefore: known(got.RowsBefore), RowsAfter: known(got.RowsAfter),
	}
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
	if r.Findings == nil {
		r.Findings = []diff.Finding{}
	}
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

// NeedsPerson reports whether the job ended in a way that someone should hear of.
func (r Result) NeedsPerson() bool { return r.Status == Failed || r.Status == Held || r.Warning != "" }

// changes says what looks wrong, and what is new in the data. If it is to be published, as in a
// commit message, it says of a private snapshot only that it changed.
func (r Result) changes(published bool) string {
	var findings, pulls []string
	for _, f := range r.Findings {
		findings = append(findings, duck.Printable(f.String()))
	}
	for _, p := range r.Snapshots {
		if p.private && published {
			p.words = "updated"
		}
		if p.Changed {
			pulls = append(pulls, duck.Printable(p.String()))
		}
	}
	return joinParts("\n\n", strings.Join(findings, "\n"), strings.Join(pulls, "\n"), r.Diff)
}

// joinParts joins the parts that are not empty.
func joinParts(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

// String is the job's summary.
func (r Result) String() string {
	outcome, details := string(r.Status), r.changes(false)
	switch r.Status {
	case Pushed:
		outcome = fmt.Sprintf("pushed %.10s to %s", r.Commit, r.Branch)
	case WouldPush:
		outcome = "would push to " + r.Branch
	case Held:
		outcome = "held for review on " + r.Branch
		if r.Commit == "" {
			outcome = "would be " + outcome
		}
		details = joinParts("\n\n", details, r.advice)
	case Failed:
		details = r.Error
	case Paused:
		details = r.Reason
	case Unchanged:
		details = ""
		if r.Rejected {
			details = "This release is rejected. The job goes on when the provider sends another."
		}
	}
	text := joinParts("\n", r.Name+": "+outcome, details, r.Request)
	if r.Warning != "" {
		text += "\nWarning: " + r.Warning
	}
	return strings.ReplaceAll(text, "\n", "\n  ")
}

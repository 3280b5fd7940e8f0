package build

import (
	"strings"
	"time"

	"github.com/etl/etl/internal/model/dag"
)

// Failure is how the last attempt at a step ended, if no later run has brought the step up to date.
type Failure struct {
	URI   dag.URI
	Time  time.Time
	Error string // It may quote data and this machine's paths.
}

func failureKey(u dag.URI) string { return "failure of " + string(u) }

// LastFailure returns a step's failure, or nil.
func (d *LocalFiles) LastFailure(u dag.URI) *Failure {
	fields := d.hints.Get(failureKey(u))
	if len(fields) != 2 {
		return nil
	}
	when, _ := time.Parse(time.RFC3339, fields[0])
	return &Failure{URI: u, Time: when, Error: fields[1]}
}

// noteOutcome keeps a failure among the hints, which a run reads anyway, so that one without failures touches no other file.
func (d *LocalFiles) noteOutcome(result Result) {
	switch {
	case result.Status == Failed:
		withoutSeparators := strings.NewReplacer("\x00", " ", "\x1f", " ")
		d.hints.Set(failureKey(result.URI), time.Now().UTC().Format(time.RFC3339), withoutSeparators.Replace(result.Reason))
	case result.succeeded() && d.LastFailure(result.URI) != nil:
		d.hints.Set(failureKey(result.URI), "")
	}
}

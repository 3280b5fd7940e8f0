// Package pin is 'etl snapshot': it pulls snapshots and rewrites their descriptors.
package pin

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/etl/etl/internal/executor/pull"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/usage"
)

// Outcome is what became of one snapshot.
type Outcome struct {
	URI     dag.URI `json:"uri"`
	Changed bool    `json:"changed"`
	Skipped string  `json:"skipped,omitempty"`
	Error   string  `json:"error,omitempty"`
}

// Run pulls the descriptors side by side, and calls pulled for each that succeeds, one at a time.
// A failed pull stops no other, and is in its Outcome; the error is for a run that could not start or finish.
func Run(ctx context.Context, puller *pull.Puller, descriptors []*snapshot.Descriptor, o pull.Options,
	pulled func(dag.URI, pull.Result),
) ([]Outcome, error) {
	if err := puller.Check(descriptors, o); err != nil {
		return nil, usage.Mark(err)
	}
	outcomes := make([]Outcome, len(descriptors))
	pull.Each(ctx, descriptors, puller.Update, o, func(i int, result pull.Result, err error) {
		outcomes[i] = Outcome{URI: descriptors[i].URI, Changed: result.Changed, Skipped: result.Skipped}
		if err != nil {
			outcomes[i].Error = err.Error()
		} else {
			pulled(descriptors[i].URI, result)
		}
	})
	return outcomes, ctx.Err()
}

// Failures returns one error for all the pulls that failed, or nil.
func Failures(outcomes []Outcome) error {
	var failures []string
	for _, outcome := range outcomes {
		if outcome.Error != "" {
			failures = append(failures, fmt.Sprintf("%s: %s", outcome.URI, outcome.Error))
		}
	}
	switch {
	case len(failures) == 0:
		return nil
	case len(outcomes) == 1:
		return errors.New(failures[0])
	}
	return fmt.Errorf("%d of %d snapshots failed, and keep their pins:\n%s",
		len(failures), len(outcomes), strings.Join(failures, "\n"))
}

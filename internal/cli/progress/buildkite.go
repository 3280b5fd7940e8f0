package progress

import (
	"fmt"
	"io"
	"strings"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/cli/buildkite"
)

// Begin puts what follows in a collapsed group, under Buildkite. Steps run side
// by side and groups do not nest, so they all share it.
func Begin(out io.Writer, steps int) {
	if buildkite.Active() {
		buildkite.Group(out, fmt.Sprintf("Build (%d selected)", steps))
	}
}

// Conclude prints a run's outcome and then its failures, and returns them as an annotation. Under Buildkite
// the outcome and each failure get an expanded group.
func Conclude(out io.Writer, report build.Report, dataDir string) buildkite.Annotation {
	var summary strings.Builder
	outcome(&summary, report, dataDir)
	Failures(&summary, report)
	if buildkite.Active() {
		buildkite.OpenGroup(out, "Summary")
		outcome(out, report, dataDir)
		for _, r := range report.With(build.Failed) {
			buildkite.OpenGroup(out, "failed "+string(r.URI))
			buildkite.Text(out, r.Reason)
		}
	} else {
		fmt.Fprint(out, summary.String())
	}
	return buildkite.Annotation{Failed: !report.OK(), Title: "Build", Details: summary.String()}
}

package progress

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/cli/buildkite"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
)

const listed = 6

// outcome says what was built and where, and whether it rests on samples.
func outcome(out io.Writer, report build.Report, dataDir string) {
	if report.Count(build.Fresh) == len(report.Steps) {
		fmt.Fprint(out, "Nothing to do: ")
	}
	fmt.Fprintf(out, "%s (%s).\n", counts(report), duration(report.Elapsed))
	if cwd, err := os.Getwd(); err == nil {
		if relative, err := filepath.Rel(cwd, dataDir); err == nil && filepath.IsLocal(relative) {
			dataDir = relative
		}
	}
	var outputs, samples []string
	for _, r := range report.Steps {
		if r.Status == build.Failed || r.Status == build.Skipped {
			continue
		}
		if r.Target && r.URI.Output() != "" && r.Status != build.Fresh {
			outputs = append(outputs, dataset.Dir(dataDir, r.URI)+string(filepath.Separator))
		}
		if r.Sample && r.URI.Kind() == dag.Snapshot {
			samples = append(samples, r.URI.Path())
		}
	}
	if len(outputs) > listed {
		outputs = []string{dataDir + string(filepath.Separator)}
	}
	if len(outputs) > 0 {
		fmt.Fprintf(out, "The results are in:\n  %s\n", strings.Join(outputs, "\n  "))
	}
	oneThreadNotice(out, report)
	sampleNotice(out, report, samples)
}

// oneThreadNotice names the slowest of the statements that could not use every core.
func oneThreadNotice(out io.Writer, report build.Report) {
	const worthMending = 0.5 // seconds
	var slow []dataset.OneThread
	for _, r := range report.Steps {
		slow = append(slow, r.OneThread...)
	}
	slow = slices.DeleteFunc(slow, func(st dataset.OneThread) bool { return st.Seconds < worthMending })
	slices.SortStableFunc(slow, func(a, b dataset.OneThread) int { return cmp.Compare(b.Seconds, a.Seconds) })
	for _, st := range slow[:min(listed, len(slow))] {
		fmt.Fprintf(out, "%s:%d ran on one thread (%.1fs): %s.\n  To use every core, %s.\n",
			st.File, st.Line, st.Seconds, st.Cause, st.Advice)
	}
	if len(slow) > listed {
		fmt.Fprintf(out, "So did %d more; --json lists them all.\n", len(slow)-listed)
	}
}

// counts says how many steps ended in each way.
func counts(report build.Report) string {
	var parts []string
	for _, status := range []build.Status{build.Built, build.Restored, build.Metadata, build.Fresh, build.Failed, build.Skipped} {
		if n := report.Count(status); n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, strings.Replace(string(status), "metadata", "with new metadata", 1)))
		}
	}
	if len(parts) == 0 {
		return "no step is selected"
	}
	return strings.Join(parts, ", ")
}

func sampleNotice(out io.Writer, report build.Report, samples []string) {
	if !slices.ContainsFunc(report.Steps, func(r build.Result) bool { return r.Sample }) {
		return
	}
	fmt.Fprintln(out, "SAMPLE DATA: these numbers are made up, and must not be published.")
	if len(samples) > 0 {
		fmt.Fprintf(out, "Pinned to samples: %s\n", strings.Join(samples[:min(listed, len(samples))], ", "))
	}
	fmt.Fprintln(out, "To download the real data and build from it, run again with --refresh.")
}

// Failures recaps each failed step with its whole message.
func Failures(out io.Writer, report build.Report) {
	for _, r := range report.With(build.Failed) {
		fmt.Fprintf(out, "\nFAILED %s\n  %s\n", r.URI, strings.ReplaceAll(r.Reason, "\n", "\n  "))
	}
}

// Plan prints a dry run: each step that would run, and why.
func Plan(out io.Writer, report build.Report) {
	verbs := map[build.Status]string{build.Built: "build", build.Failed: "fail", build.Skipped: "skip"}
	for _, r := range report.Steps {
		verb, renamed := verbs[r.Status]
		if !renamed {
			verb = string(r.Status)
		}
		if r.Status != build.Fresh {
			reason, _, _ := strings.Cut(r.Reason, "\n")
			fmt.Fprintf(out, "%-8s  %s  (%s)\n", verb, r.URI, reason)
		}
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

package buildkite

import (
	"context"
	"fmt"
	"html"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"
)

// Active reports whether this process is part of a Buildkite job.
func Active() bool { return os.Getenv("BUILDKITE") == "true" }

// Group starts a collapsed group of the log.
func Group(w io.Writer, title string) { fmt.Fprintln(w, "---", oneLine(title)) }

// OpenGroup starts an expanded group.
func OpenGroup(w io.Writer, title string) { fmt.Fprintln(w, "+++", oneLine(title)) }

// Expand opens the current group after all, to show a failure.
func Expand(w io.Writer) { fmt.Fprintln(w, "^^^ +++") }

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// Text writes lines so that none can start a group.
func Text(w io.Writer, text string) {
	fmt.Fprintln(w, "  "+strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", "\n  "))
}

// Annotation is a summary at the top of the build's page. All its text is shown as it is.
type Annotation struct {
	Failed  bool
	Title   string
	Details string
}

// Buildkite refuses an annotation over 1 MiB.
const maxDetails = 100_000

// Send adds the annotation if buildkite-agent is there. It replaces an earlier
// one with the same topic from this step, as after a retry.
func (a Annotation) Send(ctx context.Context, topic string) error {
	if agent, _ := exec.LookPath("buildkite-agent"); agent == "" || !Active() {
		return nil
	}
	style := "success"
	if a.Failed {
		style = "error"
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, "buildkite-agent", "annotate", "--style", style,
		"--context", "etl-"+topic+"-"+os.Getenv("BUILDKITE_STEP_ID"))
	cmd.Stdin = strings.NewReader(a.html())
	if said, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("buildkite-agent annotate: %w: %s", err, oneLine(string(said)))
	}
	return nil
}

// html renders the annotation. Buildkite reads it as Markdown, which leaves the text inside these HTML blocks alone.
func (a Annotation) html() string {
	text := "<p><strong>" + html.EscapeString(oneLine(a.Title)) + "</strong></p>\n"
	if details := strings.TrimSpace(a.Details); details != "" {
		if len(details) > maxDetails {
			details = strings.ToValidUTF8(details[:maxDetails], "") + "\n(the rest is in the log)"
		}
		text += "\n<pre><code>" + html.EscapeString(details) + "</code></pre>\n"
	}
	return text
}

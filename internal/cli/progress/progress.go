package progress

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/model/dag"
)

// Display shows one build on a Screen, whose lock guards it. It is safe for concurrent use.
type Display struct {
	*Screen
	total, done int
	outputs     map[dag.URI]*stepOutput
}

// Build starts a display of total steps. Call Close before printing anywhere but to the Screen.
func (s *Screen) Build(total int) *Display {
	return &Display{Screen: s, total: total, outputs: map[dag.URI]*stepOutput{}}
}

// Event shows a step's start or end.
func (d *Display) Event(r build.Result) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.running = slices.DeleteFunc(d.running, func(s runningStep) bool { return s.build == d && s.name == string(r.URI) })
	if r.Status == build.Running {
		d.running = append(d.running, runningStep{d, string(r.URI), time.Now()})
		d.wake()
	} else if !r.Again {
		d.done++
	}
	if output := d.outputs[r.URI]; output != nil && output.partial != "" { // It did not end with a line break.
		d.draw(output.labelled(output.partial))
	}
	delete(d.outputs, r.URI)
	switch {
	case r.Status == build.Fresh || r.Status == build.Skipped:
	case r.Status == build.Running && d.columns != nil:
	default:
		d.draw(Line(r))
	}
}

// Line is an event on one line.
func Line(r build.Result) string {
	switch r.Status {
	case build.Running:
		return fmt.Sprintf("%-8s  %s  (%s)\n", r.Status, r.URI, r.Reason)
	case build.Failed:
		return fmt.Sprintf("%-8s  %s\n", r.Status, r.URI)
	}
	return fmt.Sprintf("%-8s  %s  %s\n", r.Status, r.URI, duration(time.Duration(r.Seconds*float64(time.Second))))
}

func duration(d time.Duration) string {
	if d < time.Second {
		return d.Round(time.Millisecond).String()
	}
	return d.Round(100 * time.Millisecond).String()
}

// Output returns a writer for what a step prints, which shows each line under the step's name.
func (d *Display) Output(u dag.URI) io.Writer {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.outputs[u] = &stepOutput{display: d, name: u.Path()}
	return d.outputs[u]
}

type stepOutput struct {
	display *Display
	name    string
	partial string
}

func (o *stepOutput) Write(p []byte) (int, error) {
	const longest = 64 << 10
	lines := strings.Split(o.partial+string(p), "\n")
	// The unfinished last line waits for its end, unless it has grown too long.
	o.partial = ""
	if last := len(lines) - 1; len(lines[last]) < longest {
		o.partial = lines[last]
		lines = lines[:last]
	}
	_, err := io.WriteString(o.display, o.labelled(lines...))
	return len(p), err
}

func (o *stepOutput) labelled(lines ...string) string {
	var text strings.Builder
	for _, line := range lines {
		fmt.Fprintf(&text, "  %s | %s\n", o.name, line)
	}
	return text.String()
}

// Close takes the build's steps off the live area.
func (d *Display) Close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.running = slices.DeleteFunc(d.running, func(s runningStep) bool { return s.build == d })
	d.draw("")
}

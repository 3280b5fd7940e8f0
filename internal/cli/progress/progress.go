// Package progress renders a run's events for people: live on a terminal, as plain lines elsewhere.
package progress

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/cli/buildkite"
	"github.com/etl/etl/internal/model/dag"
)

// Display shows steps as they run. It is safe for concurrent use.
type Display struct {
	mu      sync.Mutex
	out     io.Writer
	columns func() int // nil unless out is a terminal
	total   int
	done    int
	running []started
	drawn   int // lines of the live area
	stop    func()
	outputs map[dag.URI]*stepOutput
}

type started struct {
	uri dag.URI
	at  time.Time
}

// New starts a display of total steps. Call Close before printing anything else.
func New(out io.Writer, total int) *Display {
	d := &Display{out: out, total: total, stop: func() {}, outputs: map[dag.URI]*stepOutput{}}
	file, ok := out.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) || os.Getenv("TERM") == "dumb" || buildkite.Active() {
		return d
	}
	d.columns = func() int {
		width, _, _ := term.GetSize(int(file.Fd())) // 0 where unknown
		return max(width, 20)
	}
	ticker := time.NewTicker(100 * time.Millisecond)
	closed := make(chan struct{})
	d.stop = sync.OnceFunc(func() { ticker.Stop(); close(closed) })
	go func() {
		for {
			select {
			case <-ticker.C:
				d.Print("")
			case <-closed:
				return
			}
		}
	}()
	return d
}

// Event shows a step's start or end.
func (d *Display) Event(r build.Result) {
	d.mu.Lock()
	d.running = slices.DeleteFunc(d.running, func(s started) bool { return s.uri == r.URI })
	if r.Status == build.Running {
		d.running = append(d.running, started{r.URI, time.Now()})
	} else if !r.Again {
		d.done++
	}
	output := d.outputs[r.URI]
	delete(d.outputs, r.URI)
	d.mu.Unlock()
	if output != nil && output.partial != "" { // The step's output did not end with a line break.
		fmt.Fprintln(output)
	}
	switch {
	case r.Status == build.Fresh || r.Status == build.Skipped:
	case r.Status == build.Running && d.columns != nil:
	default:
		d.Print(Line(r))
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

// Print writes whole lines above the live area.
func (d *Display) Print(lines string) {
	const shown = 8
	d.mu.Lock()
	defer d.mu.Unlock()
	var text strings.Builder
	if d.drawn > 0 {
		fmt.Fprintf(&text, "\x1b[%dF\x1b[J", d.drawn)
	}
	text.WriteString(lines)
	d.drawn = 0
	if d.columns != nil && len(d.running) > 0 {
		for _, s := range d.running[:min(shown, len(d.running))] {
			line := []rune(fmt.Sprintf("[%d/%d] %4.1fs  %s", d.done, d.total, time.Since(s.at).Seconds(), s.uri))
			text.WriteString(string(line[:min(len(line), d.columns()-1)]) + "\n")
			d.drawn++
		}
	}
	if text.Len() > 0 {
		fmt.Fprint(d.out, text.String())
	}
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
	var text strings.Builder
	for _, line := range lines {
		fmt.Fprintf(&text, "  %s | %s\n", o.name, line)
	}
	o.display.Print(text.String())
	return len(p), nil
}

// Close removes the live area.
func (d *Display) Close() {
	d.stop()
	d.mu.Lock()
	d.running = nil
	d.mu.Unlock()
	d.Print("")
}

// Write is Print for callers that want an io.Writer.
func (d *Display) Write(lines []byte) (int, error) {
	d.Print(string(lines))
	return len(lines), nil
}

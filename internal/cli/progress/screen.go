// Package progress shows people what a command is doing: live on a terminal, as plain lines elsewhere.
package progress

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"golang.org/x/term"

	"github.com/etl/etl/internal/cli/buildkite"
	"github.com/etl/etl/internal/platform/activity"
)

const (
	redrawEvery = 100 * time.Millisecond
	// On a terminal, work outside a step is shown once it has lasted this long, so that quick commands do not flicker.
	showAfter = time.Second
	// A log hears this often of whatever has lasted as long.
	logEvery  = 10 * time.Second
	mostLines = 8
)

// Screen is a command's stderr. It is an activity.Watcher, and is safe for concurrent use.
// On a terminal, what is under way fills a live area below the lines that stay.
type Screen struct {
	out     io.Writer
	columns func() int // nil unless out is a terminal

	mu          sync.Mutex
	running     []runningStep
	works       []*activity.Work
	status      string // see SetStatus
	statusSince time.Time
	drawn       int         // lines of the live area
	timer       *time.Timer // set only while something is under way
}

type runningStep struct {
	build *Display
	name  string
	start time.Time
}

// NewScreen returns a Screen that writes to out.
func NewScreen(out io.Writer) *Screen {
	s := &Screen{out: out}
	file, ok := out.(*os.File)
	if ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" && !buildkite.Active() {
		s.columns = func() int {
			width, _, _ := term.GetSize(int(file.Fd())) // 0 where unknown
			return max(width, 20)
		}
	}
	return s
}

// Write prints whole lines above the live area.
func (s *Screen) Write(lines []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.draw(string(lines))
	return len(lines), nil
}

// Println prints a line of a command's result, to a stream that may share the terminal.
func (s *Screen) Println(stdout io.Writer, line string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.drawn > 0 {
		fmt.Fprint(s.out, s.erase())
	}
	fmt.Fprintln(stdout, line)
	s.draw("")
}

// SetStatus shows a line of progress as if it were work under way, in place of the one before. An empty line ends it.
func (s *Screen) SetStatus(line string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.status == "" {
		s.statusSince = time.Now()
	}
	s.status = line
	if line == "" {
		s.draw("")
	} else {
		s.wake()
	}
}

// Began implements activity.Watcher.
func (s *Screen) Began(w *activity.Work) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.works = append(s.works, w)
	s.wake()
}

// Ended implements activity.Watcher.
func (s *Screen) Ended(w *activity.Work) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.works = slices.DeleteFunc(s.works, func(other *activity.Work) bool { return other == w })
	if len(s.running) == 0 {
		s.draw("") // The command may print its result next.
	}
}

// wake makes sure of another tick. Its caller, like those of the methods below, holds mu.
func (s *Screen) wake() {
	if s.timer != nil {
		return
	}
	wait := logEvery
	if s.columns != nil {
		wait = redrawEvery
	}
	s.timer = time.AfterFunc(wait, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.tick()
	})
}

func (s *Screen) tick() {
	var text strings.Builder
	if s.columns == nil {
		for _, l := range s.lines(logEvery, logEvery) {
			fmt.Fprintf(&text, "%-8s  %s  %s\n", "still", l.text, l.age.Round(time.Second))
		}
	}
	s.draw(text.String())
	s.timer = nil
	if len(s.running)+len(s.works) > 0 || s.status != "" {
		s.wake()
	}
}

// draw prints lines that stay, and then the live area anew.
func (s *Screen) draw(lines string) {
	var text strings.Builder
	text.WriteString(s.erase() + lines)
	if s.columns != nil {
		for _, l := range s.lines(0, showAfter) {
			live := []rune(fmt.Sprintf("%s%4.1fs  %s", l.count, l.age.Seconds(), l.text))
			// A line that wrapped could not be erased.
			text.WriteString(string(live[:min(len(live), s.columns()-1)]) + "\n")
			s.drawn++
		}
	}
	if text.Len() > 0 {
		fmt.Fprint(s.out, text.String())
	}
}

// erase returns the codes that take the live area off a terminal.
func (s *Screen) erase() (codes string) {
	if s.drawn > 0 {
		codes = fmt.Sprintf("\x1b[%dF\x1b[J", s.drawn)
	}
	s.drawn = 0
	return codes
}

// line is a running step with its work, or some work outside the steps that are shown.
type line struct {
	count, text string
	age         time.Duration
}

// lines lists the other work and then the steps, where they have lasted long enough.
func (s *Screen) lines(stepAge, workAge time.Duration) (lines []line) {
	if age := time.Since(s.statusSince); s.status != "" && age >= workAge {
		lines = append(lines, line{"", oneLine("", s.status), age})
	}
	for _, w := range s.works {
		inShownStep := slices.ContainsFunc(s.running, func(step runningStep) bool { return step.name == w.Step })
		if age := time.Since(w.Start); !inShownStep && age >= workAge {
			lines = append(lines, line{"", oneLine(w.Step, w.String()), age})
		}
	}
	for _, step := range s.running {
		var doing []string
		for _, w := range s.works {
			if w.Step == step.name {
				doing = append(doing, w.String())
			}
		}
		if age := time.Since(step.start); age >= stepAge {
			count := fmt.Sprintf("[%d/%d] ", step.build.done, step.build.total)
			lines = append(lines, line{count, oneLine(step.name, strings.Join(doing, ", ")), age})
		}
	}
	return lines[:min(mostLines, len(lines))]
}

// oneLine joins a step and its work, either of which may be empty. A table's name can hold any character.
func oneLine(step, doing string) string {
	doing = strings.Join(strings.FieldsFunc(doing, unicode.IsControl), " ")
	return strings.TrimSpace(step + "  " + doing)
}

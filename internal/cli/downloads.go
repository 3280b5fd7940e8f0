package cli

import (
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/term"
)

// downloadView shows downloads on stderr: a terminal gets one line that is
// redrawn, and a log a plain line now and then.
type downloadView struct {
	out      io.Writer
	width    int // of the terminal; 0 for a log
	interval time.Duration

	mu      sync.Mutex
	active  map[string]transfer // by label
	shown   time.Time
	drawing bool
}

// transfer counts bytes. The total is positive only where it is known.
type transfer struct{ received, total int64 }

// downloads returns a download.Observer.
func (a *app) downloads() *downloadView {
	v := a.downloadLog()
	if f, ok := a.stderr.(*os.File); ok && os.Getenv("TERM") != "dumb" {
		if width, _, err := term.GetSize(int(f.Fd())); err == nil && width > 0 {
			v.out, v.width, v.interval = f, width, 100*time.Millisecond
		}
	}
	return v
}

// downloadLog prints plain lines even on a terminal, for a command that draws there itself.
func (a *app) downloadLog() *downloadView { return newDownloadLog(a.screen) }

func newDownloadLog(out io.Writer) *downloadView {
	return &downloadView{out: out, interval: 10 * time.Second, active: map[string]transfer{}, shown: time.Now()}
}

func (v *downloadView) Progress(label string, received, total int64) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if len(v.active) == 0 {
		v.shown = time.Now()
	}
	v.active[label] = transfer{received, total}
	if time.Since(v.shown) < v.interval {
		return
	}
	line := "downloading"
	for _, label := range slices.Sorted(maps.Keys(v.active)) {
		bytes := v.active[label]
		line += "  " + label + " " + humanize.Bytes(uint64(bytes.received))
		if bytes.total > 0 {
			line += " of " + humanize.Bytes(uint64(bytes.total))
		}
	}
	v.draw(line)
}

// draw shows a line of progress, which on a terminal replaces the one before. The caller holds mu.
func (v *downloadView) draw(line string) {
	v.shown, v.drawing = time.Now(), v.width > 0
	if v.drawing {
		fmt.Fprintf(v.out, "\r%.*s\x1b[K", v.width-1, line)
	} else {
		fmt.Fprintln(v.out, line)
	}
}

func (v *downloadView) Done(label string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	delete(v.active, label)
	v.erase()
}

func (v *downloadView) Note(message string) { v.println(v.out, message) }

// println writes a line that stays, to stdout or stderr.
func (v *downloadView) println(w io.Writer, line string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.erase()
	fmt.Fprintln(w, line)
}

func (v *downloadView) erase() {
	if v.drawing {
		fmt.Fprint(v.out, "\r\x1b[K")
		v.drawing = false
	}
}

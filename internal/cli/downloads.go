package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/etl/etl/internal/cli/progress"
)

// downloadView is a download.Observer that shows all downloads under way in one line of a screen.
type downloadView struct {
	screen *progress.Screen

	mu     sync.Mutex
	active map[string]string // how far each is, by its label
}

func newDownloadView(screen *progress.Screen) *downloadView {
	return &downloadView{screen: screen, active: map[string]string{}}
}

func (a *app) downloads() *downloadView { return newDownloadView(a.screen) }

// Progress takes a total that is positive only where it is known.
func (v *downloadView) Progress(label string, received, total int64) {
	text := label + " " + humanize.Bytes(uint64(received))
	if total > 0 {
		text += " of " + humanize.Bytes(uint64(total))
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.active[label] = text
	v.show()
}

func (v *downloadView) Done(label string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	delete(v.active, label)
	v.show()
}

func (v *downloadView) Note(message string) { fmt.Fprintln(v.screen, message) }

// show is called with mu held.
func (v *downloadView) show() {
	line := ""
	if len(v.active) > 0 {
		line = "downloading  " + strings.Join(slices.Sorted(maps.Values(v.active)), "  ")
	}
	v.screen.SetStatus(line)
}

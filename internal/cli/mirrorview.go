package cli

import (
	"fmt"
	"io"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/etl/etl/internal/sdmx/mirror"
)

// mirrorView shows a download or a conversion: a line for each flow that
// needed work and, on a terminal, a count that runs through the others.
type mirrorView struct {
	*downloadView
	stdout io.Writer
	asJSON bool
}

func (v mirrorView) Note(message string) { v.downloadView.Note(oneLine(message)) }

func (v mirrorView) Finished(o mirror.Outcome, done, total int) {
	line := fmt.Sprintf("[%d/%d] %s: %s", done, total, o.Name, o.Status)
	switch o.Status {
	case mirror.Downloaded, mirror.Converted:
		v.Note(line + ", " + humanize.Comma(o.Observations) + " observations")
		for _, warning := range o.Warnings {
			v.Note(o.Name + ": warning: " + warning)
		}
	case mirror.Failed:
		v.Note(line + ": " + o.Error)
	case mirror.WouldDownload, mirror.WouldCheck:
		if !v.asJSON {
			v.println(v.stdout, oneLine(string(o.Status)+" "+o.Name))
		}
	default:
		v.mu.Lock()
		defer v.mu.Unlock()
		if v.width > 0 && time.Since(v.shown) > v.interval {
			fmt.Fprintf(v.out, "\r%.*s\x1b[K", v.width-1, oneLine(line))
			v.shown, v.drawing = time.Now(), true
		}
	}
}

// finish prints the failures and the counts, that of worked first.
func (v mirrorView) finish(outcomes []mirror.Outcome, err error, worked mirror.Status) error {
	v.Done("")
	if err != nil {
		return err
	}
	counts, warned := map[mirror.Status]int{}, 0
	for _, o := range outcomes {
		counts[o.Status]++
		if o.Status == mirror.Failed {
			v.Note("failed: " + o.Name + ": " + o.Error)
		}
		warned += min(len(o.Warnings), 1)
	}
	summary := fmt.Sprintf("%d %s", counts[worked], worked)
	for _, status := range []mirror.Status{mirror.WouldCheck, mirror.Resumed, mirror.Unchanged, mirror.Failed} {
		if counts[status] > 0 || status == mirror.Unchanged || status == mirror.Failed {
			summary += fmt.Sprintf(", %d %s", counts[status], status)
		}
	}
	if warned > 0 {
		summary += fmt.Sprintf("; %d with warnings", warned)
	}
	if v.asJSON {
		v.Note(summary)
		err = printJSON(v.stdout, map[string][]mirror.Outcome{"flows": append([]mirror.Outcome{}, outcomes...)})
	} else {
		_, err = fmt.Fprintln(v.stdout, summary)
	}
	if err == nil && counts[mirror.Failed] > 0 {
		return errReported
	}
	return err
}

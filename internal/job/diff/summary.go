package diff

import (
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/etl/etl/internal/platform/duck"
)

// Summary is a few lines for a commit message. It quotes no measurement, and
// leaves out datasets that are private or that rest on a sample.
func (r Report) Summary() string {
	const most = 20
	var lines []string
	listed := 0
	for i, d := range r.Datasets {
		var facts []string
		for _, p := range (Dataset{Tables: d.Tables}).parts() {
			facts = append(facts, p.Facts...)
		}
		saidAlready := i > 0 && !r.Datasets[i-1].Private && d.repeats(r.Datasets[i-1])
		if d.Private || d.Sample || len(facts) == 0 || saidAlready {
			continue
		}
		listed++
		if listed <= most {
			lines = append(lines, d.title())
			for _, fact := range facts {
				lines = append(lines, "  "+duck.Printable(fact))
			}
		}
	}
	if listed > most {
		lines = append(lines, "and "+english.Plural(listed-most, "more dataset", ""))
	}
	return strings.Join(lines, "\n")
}

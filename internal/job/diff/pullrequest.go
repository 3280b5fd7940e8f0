package diff

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

// PullRequest is markdown for a held release: the findings, then one diff with percentages.
// Of a dataset's stages only the last is shown, and nothing of private or non_redistributable data.
func (r Report) PullRequest() string {
	const most = 20 // datasets, so that the text fits what a git host accepts
	p := page{Findings: r.Findings}
	var shown []Dataset
	for _, d := range r.Datasets {
		tablesDiffer := slices.ContainsFunc(d.Tables, func(t Table) bool { return t.Status != Same })
		if d.restricted {
			p.Verdict = "Private and non_redistributable data is not shown. "
		} else if tablesDiffer {
			shown = slices.DeleteFunc(shown, func(earlier Dataset) bool {
				return earlier.URI.Namespace() == d.URI.Namespace() && r.policy.feeds(earlier.URI, d.URI)
			})
			shown = append(shown, d)
		}
	}
	for _, d := range shown[:min(most, len(shown))] {
		s := section{Title: d.title()}
		for _, t := range d.Tables {
			if t.Status != Same {
				s.Parts = append(s.Parts, t.withPercentages())
			}
		}
		p.Sections = append(p.Sections, s)
	}
	p.Verdict += "For every change, run 'etl diff' on this branch."
	var text strings.Builder
	p.write(&text, "markdown")
	return text.String()
}

func (t Table) withPercentages() part {
	p := part{t.facts(), t.revisions()}
	if t.Status != Changed || t.RowsBefore == 0 {
		return p
	}
	share := func(n int64) string {
		return fmt.Sprintf("%s (%s%%)", humanize.Comma(n), humanize.FtoaWithDigits(100*float64(n)/float64(t.RowsBefore), 2))
	}
	p.Facts[0] = fmt.Sprintf("%s: from %s to %s; %s added, %s removed, %s revised",
		t.Name, humanize.Comma(t.RowsBefore), rowCount(t.RowsAfter), share(t.Added), share(t.Removed), share(t.Revised))
	for i, row := range p.Grid {
		before, beforeErr := strconv.ParseFloat(row[len(row)-2], 64)
		after, afterErr := strconv.ParseFloat(row[len(row)-1], 64)
		change := ""
		if i == 0 {
			change = "change"
		} else if beforeErr == nil && afterErr == nil && before != 0 {
			change = fmt.Sprintf("%+.2f%%", 100*(after-before)/max(before, -before))
		}
		p.Grid[i] = append(row, change)
	}
	return p
}

package mirror

import (
	"path"
	"slices"
	"strings"

	"github.com/etl/etl/internal/platform/suggest"
	"github.com/etl/etl/internal/platform/usage"
	"github.com/etl/etl/internal/sdmx"
)

// Filter selects flows by patterns, in which * is any text and case is
// ignored. The zero value selects all.
type Filter struct {
	Agencies, IDs, Exclude []string
	Limit                  int // the first so many, by id
}

func matches(patterns []string, text string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(strings.ToLower(pattern), strings.ToLower(text)) // a bad pattern matches nothing, which is reported
		return matched
	})
}

// selectFlows returns the flows that f selects. A pattern that matches nothing is refused as a likely typo.
func selectFlows[Flow interface{ ref() sdmx.Ref }](f Filter, flows []Flow) (selected []Flow, err error) {
	var agencies, ids []string
	for _, candidate := range flows {
		flow := candidate.ref()
		agencies = append(agencies, flow.Agency)
		if len(f.Agencies) > 0 && !matches(f.Agencies, flow.Agency) {
			continue
		}
		ids = append(ids, flow.ID)
		if (len(f.IDs) == 0 || matches(f.IDs, flow.ID)) && !matches(f.Exclude, flow.ID) {
			selected = append(selected, candidate)
		}
	}
	for _, c := range []struct {
		what            string
		patterns, known []string
	}{{"agency", f.Agencies, agencies}, {"id", f.IDs, ids}} {
		for _, pattern := range c.patterns {
			if !slices.ContainsFunc(c.known, func(text string) bool { return matches([]string{pattern}, text) }) {
				return nil, usage.Errorf("no dataflow has the %s %q%s", c.what, pattern, suggest.Hint(pattern, c.known))
			}
		}
	}
	if f.Limit < 0 {
		return nil, usage.Errorf("--limit is %d; give 1 or more", f.Limit)
	}
	if f.Limit > 0 {
		selected = selected[:min(f.Limit, len(selected))]
	}
	return selected, nil
}

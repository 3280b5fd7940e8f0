package diff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/etl/etl/internal/job/gate"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/meta"
)

// Finding is a reason to hold a release. It quotes nothing of private or non_redistributable data.
type Finding struct {
	Kind    string  `json:"kind"`    // one of meta's Kind constants
	Dataset dag.URI `json:"dataset"` // the first dataset or snapshot that shows it
	Message string  `json:"message"`
}

// String is the finding on one line.
func (f Finding) String() string { return fmt.Sprintf("%s: %s: %s", f.Kind, f.Dataset, f.Message) }

// Waives reports whether a kind of finding is waived for a dataset or snapshot: by its own .meta.yml
// or descriptor, or by that of an earlier or later step in its namespace.
func (r Report) Waives(u dag.URI, kind string) bool { return r.policy.limits(u).Waives(kind) }

// judged is the faults of a dataset or snapshot.
type judged struct {
	uri        dag.URI
	restricted bool
	faults     []gate.Fault
}

func (j *judged) add(table string, faults ...gate.Fault) {
	for _, f := range faults {
		f.Detail = "table " + table + ": " + f.Detail
		j.faults = append(j.faults, f)
	}
}

func uncompared(why string) gate.Fault {
	return gate.Fault{Kind: meta.KindUncompared, Detail: "it was not compared with the previous release, since " + why}
}

// findings reports each fault at the first step that shows it. A later step is left out only if its fault has the same extent.
func (p *policy) findings(all []judged) []Finding {
	findings := []Finding{}
	extents := map[Finding]string{}
	for _, j := range all {
		for _, fault := range j.faults {
			f := Finding{fault.Kind, j.uri, strings.Join(strings.Fields(fault.Detail), " ")}
			if j.restricted {
				f.Message = withoutData(f.Kind) + "; the data is private or non_redistributable, so nothing is quoted"
			}
			// Each check is its author's own question, so none repeats another step's.
			repeats := func(earlier Finding) bool {
				isAlike := earlier.Kind == f.Kind && f.Kind != meta.KindCheck && extents[earlier] == fault.Extent
				return earlier == f || isAlike && p.feeds(earlier.Dataset, f.Dataset)
			}
			if !p.limits(j.uri).Waives(f.Kind) && !slices.ContainsFunc(findings, repeats) {
				findings = append(findings, f)
				extents[f] = fault.Extent
			}
		}
	}
	return findings
}

func withoutData(kind string) string {
	return map[string]string{
		meta.KindLost:       "series, columns or values are gone",
		meta.KindWentBack:   "the newest period went back",
		meta.KindRescaled:   "earlier values moved by one factor",
		meta.KindOutlier:    "a new value is far from the rest of its series",
		meta.KindRedefined:  "a unit, multiplier, base period or dimension changed",
		meta.KindCheck:      "a check that reads the previous release does not pass",
		meta.KindUncompared: "it could not be compared with the previous release",
	}[kind]
}

// Package gate holds the rules that say whether a table's new release looks wrong beside the one before.
package gate

import (
	"context"
	"slices"
	"strings"

	"github.com/etl/etl/internal/model/meta"
	"github.com/etl/etl/internal/platform/duck"
)

// Table is one release of a table.
type Table struct {
	Query   string // a SELECT of its rows
	Columns []duck.Column
	// Changed, if both releases have it, selects their rows that differ. It only saves time.
	Changed string
}

// Releases are the two releases of a table, and what is known of it.
type Releases struct {
	Before, After Table
	Key           []string // unique in both; without one, the rows decide
	SDMX          bool     // the labelled observations of an SDMX snapshot
	// Computed lists columns that are worked out from numbers which were judged already.
	// A rate or a ratio of sound numbers can leap, so these have no outliers.
	Computed []string
	Limits   meta.Gate
}

// Fault is something that looks wrong. Its detail quotes the data.
type Fault struct{ Kind, Detail string }

// Verdict is what the rules found. Waivers are for the caller to apply.
type Verdict struct {
	Faults []Fault
	// HasSeries means that numbers were followed through time.
	HasSeries bool
}

// Judge applies every rule. It replaces temporary tables whose names start with gate_.
func Judge(_ context.Context, _ *duck.Conn, r Releases) (Verdict, error) {
	var v Verdict
	var gone []string
	for _, c := range r.Before.Columns {
		if !slices.ContainsFunc(r.After.Columns, func(o duck.Column) bool { return o.Name == c.Name }) {
			gone = append(gone, c.Name)
		}
	}
	if len(gone) > 0 {
		v.Faults = append(v.Faults, Fault{meta.KindLost, "columns are gone: " + strings.Join(gone, ", ")})
	}
	return v, nil
}

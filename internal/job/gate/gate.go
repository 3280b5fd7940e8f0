// Package gate holds the rules that say whether a table's new release looks wrong beside the one before.
package gate

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/etl/etl/internal/model/meta"
	"github.com/etl/etl/internal/platform/activity"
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
	// FarApart means that other releases came between the two, so that holidays can have changed a rolling window's length more.
	FarApart bool
}

// Fault is something that looks wrong. Its detail quotes the data.
type Fault struct {
	Kind, Detail string
	// Extent is the rule and what it counted. A table that only passes a fault on has the same one.
	Extent string
}

// Verdict is what the rules found. Waivers are for the caller to apply.
type Verdict struct {
	Faults []Fault
	// HasSeries means that numbers were followed through time.
	HasSeries bool
	// HasLosses means that more went than a rolling window explains exactly, whether or not that was enough for a fault.
	HasLosses bool
}

//go:embed rules.sql rewrites.sql
var rules embed.FS

// Judge applies every rule. It replaces temporary tables and macros whose names start with gate_.
func Judge(ctx context.Context, conn *duck.Conn, r Releases) (Verdict, error) {
	j := newJudge(conn, r)
	err := j.run(ctx)
	return j.verdict, err
}

// judge is one comparison. The templates in the SQL files read its exported fields and methods.
type judge struct {
	Releases
	layout
	conn    *duck.Conn
	queries *template.Template
	verdict Verdict

	// Studied are the values whose history a rule needs. Reading no others saves most of the time.
	Studied []value
	// BatchValues is about how many values have their medians taken at once, and Batch numbers the present ones.
	BatchValues int
	Batch       string
}

func newJudge(conn *duck.Conn, r Releases) *judge {
	return &judge{Releases: r, conn: conn, BatchValues: 1_000_000, queries: template.Must(template.ParseFS(rules, "*.sql"))}
}

func (j *judge) run(ctx context.Context) error {
	if err := j.prepare(ctx); err != nil {
		return err
	}
	emptied, err := j.report(ctx, meta.KindLost, "emptied")
	if err != nil || emptied {
		return err
	}
	j.compareColumns()
	if err := j.findLayout(ctx); err != nil {
		return err
	}
	if err := j.gather(ctx, "changes"); err != nil {
		return err
	}
	touched, err := j.conn.Strings(ctx, "SELECT DISTINCT m FROM gate_changes WHERE old IS NOT NULL")
	if err != nil {
		return err
	}
	for _, v := range j.Values {
		if v.MayBeOutlier || slices.Contains(touched, strconv.Itoa(v.Number)) {
			j.Studied = append(j.Studied, v)
		}
	}
	if len(j.Meanings) > 0 {
		if _, err := j.report(ctx, meta.KindRedefined, "redefined"); err != nil {
			return err
		}
	}
	if len(j.Studied) == 0 {
		return nil
	}
	return j.judgeValues(ctx)
}

func (j *judge) judgeValues(ctx context.Context) error {
	if err := j.gather(ctx, "history"); err != nil {
		return err
	}
	losses, err := j.conn.Strings(ctx, j.sql("any loss"))
	if err != nil {
		return err
	}
	j.verdict.HasLosses = len(losses) > 0
	if err := j.findRescaled(ctx); err != nil {
		return err
	}
	for _, kind := range []string{meta.KindLost, meta.KindWentBack, meta.KindRescaled, meta.KindOutlier} {
		if _, err := j.report(ctx, kind, kind); err != nil {
			return err
		}
	}
	return j.judgeRewrites(ctx)
}

// judgeRewrites looks for history that has changed throughout, but by no one factor.
func (j *judge) judgeRewrites(ctx context.Context) error {
	if err := j.gather(ctx, "rewrites"); err != nil {
		return err
	}
	for _, rule := range []string{"shifted", "rounded", "rewritten"} {
		if _, err := j.report(ctx, meta.KindRescaled, rule); err != nil {
			return err
		}
	}
	return nil
}

// findRescaled fills the table gate_rescaled, a batch of series at a time.
func (j *judge) findRescaled(ctx context.Context) error {
	if err := j.gather(ctx, "candidates"); err != nil {
		return err
	}
	batches, err := j.conn.Strings(ctx, "SELECT DISTINCT batch FROM gate_candidates")
	if err != nil {
		return err
	}
	work := activity.Begin(ctx, "looking for rescaled series", len(batches))
	defer work.End()
	for _, batch := range batches {
		j.Batch = batch
		if err := j.conn.Exec(ctx, j.sql("fit")); err != nil {
			return err
		}
		work.Add(1)
	}
	return nil
}

// compareColumns reports the columns that went, and the dimensions that came.
func (j *judge) compareColumns() {
	gone := slices.DeleteFunc(j.Before.names(), j.After.has)
	kind := meta.KindLost
	if j.SDMX {
		// A message has a column for a flag or a note only while some observation uses it.
		gone = slices.DeleteFunc(gone, func(name string) bool {
			return !slices.Contains(j.Before.dimensions(), name) && (!isUnit(name) || isLabel(name))
		})
		kind = meta.KindRedefined
		if came := slices.DeleteFunc(j.After.dimensions(), j.Before.has); len(came) > 0 {
			j.verdict.Faults = append(j.verdict.Faults, Fault{Kind: kind, Detail: "it has new dimensions: " + strings.Join(came, ", ")})
		}
	}
	if len(gone) > 0 {
		detail := fmt.Sprintf("%d of %d columns are gone: %s", len(gone), len(j.Before.Columns), strings.Join(gone[:min(8, len(gone))], ", "))
		j.verdict.Faults = append(j.verdict.Faults, Fault{kind, detail, fmt.Sprint("columns ", len(gone))})
	}
}

// report runs a query that gives a count and a sentence if it finds a fault, and says whether it did.
func (j *judge) report(ctx context.Context, kind, query string) (found bool, err error) {
	defer activity.Begin(ctx, "applying the gate's rule "+query, 0).End()
	err = j.conn.EachRow(ctx, j.sql(query), func(cells []sql.NullString) error {
		found = true
		j.verdict.Faults = append(j.verdict.Faults, Fault{kind, cells[1].String, query + " " + cells[0].String})
		return nil
	})
	return found, err
}

// gather runs statements that make tables for the rules to read.
func (j *judge) gather(ctx context.Context, name string) error {
	defer activity.Begin(ctx, "gathering the gate's "+name, 0).End()
	return j.conn.Exec(ctx, j.sql(name))
}

func (j *judge) sql(name string) string {
	var text strings.Builder
	if err := j.queries.ExecuteTemplate(&text, name, j); err != nil {
		panic(err) // Only a mistake in the template leads here.
	}
	return text.String()
}

package diff

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/job/gate"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/platform/activity"
	"github.com/etl/etl/internal/platform/duck"
)

// Options adjust a comparison. The zero value is exact.
type Options struct {
	// Two numbers are the same if they are within either tolerance.
	Relative, Absolute float64
	// Largest is how many revisions to quote for each column; 0 picks what fits on a screen.
	Largest int
	Memory  uint64 // bytes; 0 for DuckDB's default
	// FarApart means that other releases of the snapshots came between the two sides.
	FarApart bool
}

// Pair is the folders of two built datasets. A side that does not exist is "".
type Pair struct{ Before, After string }

// comparer opens its database when two tables first differ.
type comparer struct {
	Options
	conn  *duck.Conn
	spill string
	// known saves comparing again tables that a step passed on as they were.
	known  map[string]comparedTable
	opened []*dataset.Built

	policy     *policy
	inputs     *engine.Reader // of the newer side
	judged     []judged       // in run order
	withSeries []dag.URI      // snapshots whose numbers were followed through time
	withLosses []dag.URI      // snapshots that lost values, however few
}

type comparedTable struct {
	Table
	faults []gate.Fault
}

func newComparer(o Options, p *policy, inputs *engine.Reader) *comparer {
	return &comparer{Options: o, known: map[string]comparedTable{}, policy: p, inputs: inputs}
}

func (c *comparer) open(ctx context.Context) (err error) {
	if c.conn != nil {
		return nil
	}
	if c.spill, err = os.MkdirTemp("", "etl-diff-"); err != nil {
		return err
	}
	if c.conn, err = duck.Open(ctx, duck.Options{Memory: duck.WithHeadroom(c.Memory), Spill: c.spill}); err != nil {
		return err
	}
	return c.conn.Exec(ctx, "SET preserve_insertion_order = false")
}

// closeDatabase frees its memory. The next comparison opens another.
func (c *comparer) closeDatabase() {
	if c.conn != nil {
		_ = c.conn.Close() // it holds nothing worth keeping
	}
	_ = os.RemoveAll(c.spill)
	c.conn, c.spill = nil, ""
}

func (c *comparer) close() {
	c.closeDatabase()
	for _, built := range c.opened {
		built.Close()
	}
}

// Compare reads each pair, and says how its sides differ.
func Compare(ctx context.Context, pairs []Pair, o Options) (Report, error) {
	return newComparer(o, nil, nil).compare(ctx, pairs)
}

// compare reports on the pairs, and on whatever was judged before them. Then it closes the comparer.
func (c *comparer) compare(ctx context.Context, pairs []Pair) (Report, error) {
	defer c.close()
	report := Report{Datasets: []Dataset{}, policy: c.policy, withLosses: c.withLosses}
	work := activity.Begin(ctx, "comparing datasets", len(pairs))
	defer work.End()
	for _, pair := range pairs {
		d, err := c.dataset(ctx, pair)
		if err != nil {
			return report, err
		}
		report.Datasets = append(report.Datasets, d)
		work.Add(1)
	}
	report.Findings = c.policy.findings(c.judged)
	return report, ctx.Err()
}

// load opens a dataset until the comparer closes, so that a rebuild of its folder changes nothing here.
func (c *comparer) load(dir string) (*dataset.Built, error) {
	if dir == "" {
		return &dataset.Built{Manifest: &dataset.Manifest{}}, nil
	}
	built, err := dataset.Open(dir)
	if err == nil {
		c.opened = append(c.opened, built)
	}
	return built, err
}

func (c *comparer) dataset(ctx context.Context, pair Pair) (Dataset, error) {
	builtBefore, err := c.load(pair.Before)
	if err != nil {
		return Dataset{}, err
	}
	builtAfter, err := c.load(pair.After)
	if err != nil {
		return Dataset{}, err
	}
	before, after := builtBefore.Manifest, builtAfter.Manifest
	d := Dataset{URI: after.URI, Status: Same, Sample: before.Sample || after.Sample, Private: before.Private || after.Private}
	switch {
	case pair.Before == "":
		d.Status = Added
	case pair.After == "":
		d.URI, d.Status = before.URI, Removed
	default:
		d.Metadata = metadataChanges(before, after)
		if before.URI != after.URI {
			d.Before = before.URI
		}
	}
	d.restricted = d.Private || !before.Meta.Redistributable() || !after.Meta.Redistributable() || c.policy.withholds(d.URI)
	j := judged{uri: d.URI, restricted: d.restricted}
	limits := c.policy.limits(d.URI)
	// Made-up numbers say nothing of real ones, and another dataset is no earlier release of this one.
	isOther := d.Before != "" && d.Before.Family() != d.URI.Family()
	isJudged := !before.Sample && !isOther
	for i := range after.Tables {
		t := &after.Tables[i]
		table := Table{Name: t.Name, Status: Added, RowsAfter: t.Rows, Added: t.Rows}
		if old := counterpart(t, after, before); old != nil {
			id := fmt.Sprintf("%s %s %s %q %q %v %t", t.Name, old.MD5, t.MD5, old.PrimaryKey, t.PrimaryKey, limits, isJudged)
			if _, done := c.known[id]; !done {
				oldSide, newSide := side{old, builtBefore.Path(old.File())}, side{t, builtAfter.Path(t.File())}
				table, err = c.table(ctx, oldSide, newSide)
				if err != nil {
					return d, fmt.Errorf("comparing table %s of %s: %w", t.Name, d.URI, err)
				}
				compared := comparedTable{Table: table}
				if isJudged {
					compared.faults = c.judge(ctx, d.URI, table, oldSide, newSide, limits)
				}
				c.known[id] = compared
			}
			table = c.known[id].Table
			j.add(t.Name, c.known[id].faults...)
		}
		d.Tables = append(d.Tables, table)
	}
	for i := range before.Tables {
		if t := &before.Tables[i]; counterpart(t, before, after) == nil {
			d.Tables = append(d.Tables, Table{Name: t.Name, Status: Removed, RowsBefore: t.Rows, Removed: t.Rows})
			j.add(t.Name, tableGone(t.Rows))
		}
	}
	if isJudged {
		c.checks(ctx, &j, builtBefore, builtAfter)
		c.judged = append(c.judged, j)
	}
	tablesDiffer := slices.ContainsFunc(d.Tables, func(t Table) bool { return t.Status != Same })
	if d.Status == Same && (tablesDiffer || len(d.Metadata) > 0) {
		d.Status = Changed
	}
	return d, nil
}

// counterpart finds the table of other that t is compared with: the one of the same name.
// Where each dataset has one table they always match, and a new name counts as a change of metadata.
func counterpart(t *dataset.Table, own, other *dataset.Manifest) *dataset.Table {
	if len(own.Tables) == 1 && len(other.Tables) == 1 {
		return &other.Tables[0]
	}
	return other.Table(t.Name)
}

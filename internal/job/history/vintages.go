package history

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/executor/sqlstep"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/meta"
	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/platform/files"
	"github.com/etl/etl/internal/platform/usage"
	"github.com/etl/etl/internal/platform/workspace"
)

const vintageColumn = "vintage"

// Vintages gives a query the tables that it names, each with every release of itself.
// scratch is an empty folder that outlives the query.
func Vintages(ctx context.Context, eng *engine.Engine, o Options, names Names, scratch string, q *sqlstep.Query) error {
	p, err := open(eng, o)
	if err != nil {
		return err
	}
	unlock, err := Lock(ctx, eng)
	if err != nil {
		return err
	}
	defer unlock()
	records, err := p.recordsOf(ctx, names)
	if err != nil {
		return err
	}
	if err := p.follow(ctx, records); err != nil {
		return err
	}
	var gaps []string
	for _, r := range records {
		missing, err := p.complete(ctx, r)
		if err != nil {
			return err
		}
		gaps = meta.Union(gaps, slices.Concat(p.truncation(r), missing)...)
	}
	if err := p.reportGaps(gaps); err != nil {
		return err
	}
	for _, r := range records {
		if err := p.addViews(ctx, r, names, scratch, q); err != nil {
			return err
		}
	}
	if len(q.Views) == 0 {
		had := cmp.Or(strings.Join(records[0].tableNames(), ", "), "none")
		return usage.Errorf("no release of %s has a table that the query names; it has had: %s", records[0].URI, had)
	}
	return nil
}

// recordsOf loads a record for each subject that a query names. A short name means what it does at the main branch's tip.
func (p *past) recordsOf(ctx context.Context, names Names) (records []*record, err error) {
	tip := p.eng.Workspace.WithSources(p.main.Tip.FS())
	graph, err := dag.LoadOrEmpty(tip.Sources, workspace.DAGFile)
	if err != nil {
		return nil, usage.Errorf("the DAG of %s is not valid:\n%w", p.main.Name, err)
	}
	versions := graph.Versions()
	var subjects []subject
	for _, schema := range slices.Sorted(maps.Keys(names)) {
		for _, table := range names[schema] {
			steps := locate(tip, graph, schema, table)
			for _, step := range steps {
				s := subject{URI: publicURI(step.URI)}
				if schema != fullSchema(step.URI) {
					family := versions[step.URI.Family()]
					s = subject{URI: publicURI(family[len(family)-1].URI), AnyVersion: true}
				}
				subjects = meta.Union(subjects, s)
			}
			// A full name also reaches a step that has left the DAG.
			u, err := dag.ParseURI(strings.Replace("data://"+schema, "data://snapshot/", "snapshot://", 1))
			if err == nil && len(steps) == 0 {
				subjects = meta.Union(subjects, subject{URI: u})
			}
		}
	}
	if len(subjects) == 0 {
		return nil, usage.Errorf("no step on %s makes a table that the query names; "+
			`write one that is gone in full, as in "garden/NAMESPACE/VERSION/DATASET".TABLE`, p.main.Name)
	}
	for _, s := range subjects {
		records = append(records, p.load(ctx, s))
	}
	return records, nil
}

func publicURI(u dag.URI) dag.URI { return dag.URI(string(u.Kind()) + "://" + u.Path()) }

// firstWanted is the place of the first version that is asked for. It also returns that of the one before,
// which shows whether the first changed anything, or the same place if there is none that may be read.
func (p *past) firstWanted(r *record) (first, before int) {
	first, _ = slices.BinarySearchFunc(r.Versions, p.start, func(v *version, start time.Time) int { return v.Time.Compare(start) })
	if first > 0 && (p.Private || !r.Versions[first-1].Private) {
		return first, first - 1
	}
	return first, first
}

// complete builds the versions that are asked for and not yet kept, and describes those that fail.
func (p *past) complete(ctx context.Context, r *record) (gaps []string, err error) {
	if !p.Private {
		private, err := p.isPrivate(r)
		if err != nil {
			return nil, err
		}
		if private {
			return nil, errPrivate(string(r.URI))
		}
	}
	first, before := p.firstWanted(r)
	var wanted []int
	for n := before; n < len(r.Versions); n++ {
		if r.Versions[n].Tables == nil {
			wanted = append(wanted, n)
		}
	}
	if len(wanted) == 0 {
		return nil, nil
	}
	if len(wanted) > batchSize {
		p.eng.Note("Building %d past versions of %s; later queries reuse them.", len(wanted), r.URI)
	}
	err = p.buildAll(ctx, r, wanted)
	for _, v := range r.Versions[first:] {
		if v.failure != nil {
			gaps = append(gaps, v.gap())
		}
	}
	return gaps, err
}

// releases returns the places of the versions that are asked for and that changed a table.
func (p *past) releases(r *record, table string) (places []int) {
	first, before := p.firstWanted(r)
	last := ""
	for n := before; n < len(r.Versions); n++ {
		v := r.Versions[n]
		if v.Tables == nil || v.Tables[table] == last {
			continue
		}
		last = v.Tables[table]
		if last != "" && n >= first {
			places = append(places, n)
		}
	}
	return places
}

// addViews gives a query a view of each table that a record has ever had.
func (p *past) addViews(ctx context.Context, r *record, names Names, scratch string, q *sqlstep.Query) error {
	// A record of all versions answers to the short name, and a record of one version to the full name.
	schema := fullSchema(r.URI)
	if r.AnyVersion {
		schema = r.URI.Channel()
	}
	input := r.Manifest
	for _, table := range r.tableNames() {
		if !slices.Contains(names[schema], strings.ToLower(table)) {
			continue
		}
		isRival := func(v sqlstep.View) bool { return v.Schema == schema && strings.EqualFold(v.Name, table) }
		if slices.ContainsFunc(q.Views, isRival) {
			return usage.Errorf("%s.%s is ambiguous; for %s write %s.%[2]s", schema, table, r.URI, duck.Ident(fullSchema(r.URI)))
		}
		places := p.releases(r, table)
		for _, n := range places {
			p.warnIfUndated(r.Versions[n])
		}
		view, err := p.view(ctx, r, table, places, filepath.Join(scratch, fmt.Sprint(len(q.Views))))
		if err != nil {
			return err
		}
		if !slices.Contains(q.Inputs, input) {
			input.Sample = false // Only the releases in the views count.
			q.Inputs = append(q.Inputs, input)
		}
		view.Input, view.Schema = input, schema
		q.Views = append(q.Views, view)
		samples := slices.DeleteFunc(slices.Clone(places), func(n int) bool { return !r.Versions[n].Sample })
		if len(samples) > 0 {
			input.Sample = true
		}
		if len(samples) > 0 && len(samples) < len(places) {
			p.eng.Note("The sample data in %s ends with the vintage of %s; leave it out with a later --since.",
				table, r.Versions[samples[len(samples)-1]].Time.Format(time.DateTime))
		}
	}
	return nil
}

// view spreads a table's ranges over the releases at some places. It reads files of its own,
// whose paths start with prefix, so that another query or 'etl gc' may go ahead meanwhile.
func (p *past) view(ctx context.Context, r *record, table string, places []int, prefix string) (sqlstep.View, error) {
	segments := r.segmentsAt(table, places)
	var layouts [][]duck.Column
	for _, s := range segments {
		layouts = append(layouts, s.Columns)
	}
	common := commonColumns(layouts...)
	for _, c := range common {
		hasOtherType := func(own duck.Column) bool { return strings.EqualFold(own.Name, c.Name) && own.Type != c.Type }
		if slices.ContainsFunc(slices.Concat(layouts...), hasOtherType) {
			p.eng.Note("The column %s of %s has changed its type, so it is read as %s.", c.Name, table, c.Type)
		}
	}
	columns := append([]duck.Column{{Name: vintageColumn, Type: "TIMESTAMP"}}, common...)
	if own := indexOf(common, vintageColumn); own >= 0 {
		columns[own+1].Name += "_1"
		p.eng.Note("%s has a column named %s already, which is %s here.", table, vintageColumn, columns[own+1].Name)
	}

	// counts has, for each place, the number of releases before it. Two of those bound a slice of times.
	var times, counts []string
	for n := 0; n <= len(r.Versions); n++ {
		counts = append(counts, fmt.Sprint(len(times)))
		if slices.Contains(places, n) {
			times = append(times, r.Versions[n].Time.Format("2006-01-02 15:04:05.999999"))
		}
	}
	vintages := fmt.Sprintf("unnest((%s::TIMESTAMP[])[(%[2]s)[_etl_from + 1] + 1 : (%[2]s)[_etl_until + 1]])",
		duck.Literal("["+strings.Join(times, ",")+"]"), duck.Literal("["+strings.Join(counts, ",")+"]")+"::INTEGER[]")
	var selects []string
	for i, s := range segments {
		file := fmt.Sprintf("%s-%d.parquet", prefix, i)
		if err := files.LinkOrCopy(ctx, r.path(s), file); err != nil {
			return sqlstep.View{}, err
		}
		selects = append(selects, fmt.Sprintf("SELECT %s, %s %s", vintages, asCommon(s.Columns, common), fromParquet(file)))
	}
	query := fmt.Sprintf("FROM (%s) AS releases(%s)", strings.Join(selects, " UNION ALL "), duck.Idents(columnNames(columns)))
	return sqlstep.View{Name: table, Columns: columns, Query: query}, nil
}

// segmentsAt returns the segments that hold a table's releases at some places, newest first.
// With no place it returns the newest segment, so that the table still has its columns.
func (r *record) segmentsAt(table string, places []int) []*segment {
	all := slices.DeleteFunc(slices.Clone(r.Segments), func(s *segment) bool { return s.Table != table })
	slices.SortFunc(all, func(a, b *segment) int { return slices.Max(b.Versions) - slices.Max(a.Versions) })
	if len(places) == 0 {
		return all[:1]
	}
	return slices.DeleteFunc(all, func(s *segment) bool {
		return !slices.ContainsFunc(s.Versions, func(n int) bool { return slices.Contains(places, n) })
	})
}

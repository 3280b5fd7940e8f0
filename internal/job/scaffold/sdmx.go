package scaffold

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/usage"
	"github.com/etl/etl/internal/platform/yamlfile"
	"github.com/etl/etl/internal/sdmx"
	"github.com/etl/etl/internal/sdmx/obs"
)

// flow writes the steps of an SDMX snapshot, whose structure says what each column is.
// Its exported fields are what templates/sdmx.tmpl is told.
type flow struct {
	*chain
	dimensionNames, measureNames []string
	selected                     bool // the query has a key, so the data is a part of the dataflow

	Source      string  // the snapshot's table
	Columns     []field // of meadow
	SourceKey   []string
	Constants   []constant
	Required    []string // multipliers that every value has today
	Multipliers []string
	AllNumbers  bool // no value is text such as <1

	Harmonized                         bool
	Axes, Dimensions, Labels, Values   []field // of garden
	Period, Status, ValueUnit          string  // SQL, or "" where the flow has none
	DatasetTitle, Selection, TitleTail string
	UpdateDays                         int
}

// constant is a component that has one code today, and that garden therefore leaves out.
type constant struct{ Column, Code, Label string }

// readStructure learns a dataflow's components and, if asked, puts its name in the descriptor.
func (f *flow) readStructure(ctx context.Context, d *snapshot.Descriptor, file string, retitle bool) (*snapshot.Descriptor, error) {
	m, err := sdmx.ReadCurrent(ctx, sdmx.File(file), sdmx.Options{})
	if err != nil {
		return nil, err
	}
	defer m.Close()
	for _, column := range m.Columns {
		switch column.Role {
		case obs.Dimension:
			f.dimensionNames = append(f.dimensionNames, strings.ToLower(column.ID))
		case obs.Measure:
			f.measureNames = append(f.measureNames, strings.ToLower(column.ID))
		}
	}
	if !retitle || m.Schema == nil || m.Schema.Dataflow == nil || m.Schema.Dataflow.Name.String() == "" {
		return d, nil
	}
	f.Title = m.Schema.Dataflow.Name.String()
	e := yamlfile.Edit(d.Path, d.Text)
	_, origin := yamlfile.Lookup(e.Root, "meta", "origin")
	e.Set(origin, "title", scalar(f.Title))
	text, err := e.Bytes()
	if err != nil {
		return nil, err
	}
	return snapshot.Parse(d.Path, text)
}

// write plans the steps, and returns their entries in the DAG.
func (f *flow) write(ctx context.Context, entityFlag, timeFlag string) (string, error) {
	if err := f.loadLabelled(ctx); err != nil {
		return "", err
	}
	time, err := f.timeAxis(ctx, timeFlag)
	if err != nil {
		return "", err
	}
	dimensions := f.present(f.dimensionNames...)
	if time != nil {
		dimensions = slices.DeleteFunc(dimensions, func(c *column) bool { return c == time.from[0] })
	}
	entity, err := f.entityColumn(ctx, dimensions, entityFlag)
	if err != nil {
		return "", err
	}
	deps := []dag.URI{f.uri("meadow")}
	if entity != nil {
		f.Axes = append(f.Axes, f.entityAxis(ctx, entity))
	}
	if f.Harmonized {
		deps = append(deps, f.regions)
	}
	if time != nil {
		f.Axes = append(f.Axes, *time)
	}
	for _, c := range dimensions {
		if c != entity {
			f.addComponent(ctx, c)
		}
	}
	f.addValues(ctx)
	f.addUnit(ctx)
	f.addStatus()
	f.addTitles(ctx, entity)

	f.note("The key is %s.", strings.Join(names(slices.Concat(f.Axes, f.Dimensions)), ", "))
	writeStep(f.chain, "sdmx/", f, "meadow", f.snapshot)
	writeStep(f.chain, "sdmx/", f, "garden", deps...)
	if entity == nil || time == nil {
		f.note(needsEntityAndTime)
	} else {
		writeStep(f.chain, "sdmx/", f, "grapher", f.uri("garden"))
	}
	return f.entries, f.err
}

// periodKind gives a period the SDMX code of its frequency: A for 2026, Q for 2026-Q1, M for 2026-01.
const periodKind = `CASE
        WHEN length(time_period) = 4 THEN 'A'
        WHEN regexp_full_match(time_period, '\d{4}-\d\d') THEN 'M'
        WHEN regexp_matches(time_period, '^\d{4}-?[A-Z]') THEN regexp_extract(time_period, '[A-Z]')
        WHEN regexp_full_match(time_period, '\d{4}-\d\d-\d\d') THEN 'D'
        ELSE 'other'
    END`

const periodKindLabel = `MAP {
        'A': 'Annual', 'S': 'Half-yearly', 'Q': 'Quarterly', 'M': 'Monthly', 'W': 'Weekly', 'D': 'Daily'
    }[period_kind]`

// loadLabelled loads what meadow will hold.
func (f *flow) loadLabelled(ctx context.Context) error {
	f.loadKeywords(ctx)
	table, titles := f.Tables[len(f.Tables)-1], map[string]string{}
	for _, column := range table.Columns {
		// Without the alias, DuckDB would keep the id's own case.
		lower := strings.ToLower(column.Name)
		sql := f.ident(lower)
		if sql == lower {
			sql = column.Name
		}
		f.Columns = append(f.Columns, field{Name: lower, SQL: sql})
		titles[lower] = table.Titles[column.Name]
	}
	has := func(name string) bool { return slices.Contains(names(f.Columns), name) }
	sourceKey := slices.Clone(f.dimensionNames)
	if has("time_period") {
		sourceKey = append(sourceKey, "time_period")
	}
	// Frequencies must be kept apart even where no dimension tells them.
	isFrequency := func(name string) bool { return slices.Contains(frequencyNames(), name) }
	if has("time_period") && !has("period_kind") && !slices.ContainsFunc(f.dimensionNames, isFrequency) {
		f.Columns = append(f.Columns, field{Name: "period_kind", SQL: periodKind}, field{Name: "period_kind_label", SQL: periodKindLabel})
		f.dimensionNames = append(f.dimensionNames, "period_kind")
	}
	f.Source = table.Name
	columns, err := render("select", f.Columns, f.ident)
	if err == nil {
		err = f.load(ctx, columns+" FROM ("+table.Query+")", titles)
	}
	key := f.present(sourceKey...)
	if !slices.ContainsFunc(key, func(c *column) bool { return c.nulls > 0 }) {
		for _, c := range key {
			f.SourceKey = append(f.SourceKey, c.Name)
		}
	}
	return cmp.Or(f.err, err)
}

// declared returns those of the named columns that the flow has, even if they are empty today.
func (f *flow) declared(names ...string) (found []*column) {
	for _, name := range names {
		if c := f.column(name); c != nil {
			found = append(found, c)
		}
	}
	return found
}

// present returns those of the named columns that hold a value.
func (f *flow) present(names ...string) []*column {
	return slices.DeleteFunc(f.declared(names...), func(c *column) bool { return c.distinct == 0 })
}

// first returns the least value of an expression, as text.
func (f *flow) first(ctx context.Context, sql string) string {
	return strings.Join(f.ask(ctx, "SELECT coalesce(min(%s)::VARCHAR, '') FROM raw", sql), "")
}

// timeAxis returns nil for a flow that has no periods. The flag may name a component that holds years.
func (f *flow) timeAxis(ctx context.Context, flag string) (*field, error) {
	if flag != "" {
		chosen, err := f.chosen("--time", flag)
		if err != nil {
			return nil, err
		}
		if c := chosen[0]; c.Name != "time_period" && c.Name != "period_start" {
			if !f.always(ctx, `regexp_full_match(%s::VARCHAR, '\d{4}')`, c.sql) {
				return nil, usage.Errorf("--time: %s holds no years; leave the flag out to use the dataflow's own periods", flag)
			}
			f.dimensionNames = append(f.dimensionNames, "time_period")
			return keyField("year", c.sql+"::INTEGER", c), nil
		}
	}
	start := f.column("period_start")
	if start == nil || start.distinct == 0 || start.nulls > 0 {
		f.dimensionNames = append(f.dimensionNames, "time_period")
		return nil, nil
	}
	f.UpdateDays = f.updateDays(ctx)
	f.Period = "time_period"
	if f.always(ctx, `regexp_full_match(time_period, '\d{4}')`) {
		return keyField("year", "year(period_start)::INTEGER", start), nil
	}
	return keyField("date", "period_start", start), nil
}

// updateDays is the length of the shortest kind of period, or 0 if none is known.
func (f *flow) updateDays(ctx context.Context) int {
	kinds := f.ask(ctx, "SELECT DISTINCT %s FROM raw", periodKind)
	days := []int{1, 7, 31, 62, 92, 123, 184, 184, 365}
	for i, kind := range strings.Split("DWMBQTSHA", "") {
		if slices.Contains(kinds, kind) {
			return days[i]
		}
	}
	return 0
}

// label is a component's text: its label, with the code too if labels repeat.
func (f *flow) label(ctx context.Context, c *column) string {
	label := f.column(c.Name + "_label")
	if label == nil {
		return c.sql
	}
	text := fmt.Sprintf("coalesce(%s, %s)", label.sql, c.sql)
	if f.count(ctx, "SELECT DISTINCT "+text+" FROM raw WHERE "+c.sql+" IS NOT NULL") < c.distinct {
		return fmt.Sprintf("concat(%s, ' (', %s, ')')", label.sql, c.sql)
	}
	return text
}

// addComponent puts a component in garden's key by its code, which outlives its label.
// One that has a single code gets a check instead.
func (f *flow) addComponent(ctx context.Context, c *column) {
	if c.distinct == 1 && c.nulls == 0 {
		f.addConstant(ctx, c)
		return
	}
	name, code := freeName(c.Name), c.sql
	if name == "value" {
		name += "_as_published"
	}
	if c.nulls > 0 {
		code = "coalesce(" + code + ", 'none')"
	}
	f.Dimensions = append(f.Dimensions, field{Name: name, SQL: code, from: []*column{c}})
	if label := f.label(ctx, c); label != c.sql {
		name += "_label"
		f.Labels = append(f.Labels, field{Name: name, SQL: label})
	}
	f.TitleTail += ", << " + name + " >>"
}

func (f *flow) addConstant(ctx context.Context, c *column) {
	f.Constants = append(f.Constants, constant{c.Name, f.first(ctx, c.sql), plain(f.first(ctx, f.label(ctx, c)))})
}

// addTitles names the selection. Units are left out of it, since they follow the data and a title does not.
func (f *flow) addTitles(ctx context.Context, entity *column) {
	var labels []string
	for _, c := range f.Constants {
		saysNothing := strings.HasPrefix(c.Code, "_") || c.Column == "period_kind" // _Z is "not applicable", and _T "total".
		if !saysNothing && !slices.Contains(slices.Concat(unitNames(), baseNames(), multiplierNames()), c.Column) {
			labels = append(labels, c.Label)
		}
	}
	f.Title = plain(f.Title)
	f.Selection = strings.TrimPrefix(strings.Join(labels, ", ")+f.TitleTail, ", ")
	if entity != nil && entity.distinct == 1 {
		labels = slices.Insert(labels, 0, plain(f.first(ctx, f.label(ctx, entity))))
	}
	f.DatasetTitle = f.Title
	if f.selected && len(labels) > 0 {
		f.DatasetTitle += ": " + strings.Join(labels, ", ")
	}
}

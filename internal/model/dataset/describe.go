package dataset

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/meta"
	"github.com/etl/etl/internal/platform/jinja"
	"github.com/etl/etl/internal/platform/suggest"
	"github.com/etl/etl/internal/platform/yamlfile"
)

// Describe gives built tables their metadata: what they inherit through their
// lineage or what their script wrote, then what spec says. It reads no table, so metadata can change
// without any SQL being run.
func Describe(built *Manifest, spec *meta.Spec, inputs []*Manifest) (*Manifest, error) {
	m := built.Bare()
	if err := CheckNames(&m, spec); err != nil {
		return nil, err
	}
	if len(spec.Formats) > 0 && m.URI.Kind() != dag.Export {
		return nil, yamlfile.Errorf(spec.File, spec.Line("formats"), "only an export:// step has formats; add one that reads this dataset")
	}
	upstream, everything := columnsOf(inputs)
	facts := meta.Facts{Version: m.URI.Version(), Answers: m.Answers}
	for _, origin := range everything.Origins {
		facts.DateAccessed = max(facts.DateAccessed, origin.DateAccessed)
	}
	spec, err := spec.Filled(facts)
	if err != nil {
		return nil, err
	}
	sources := []meta.Column{everything}
	for _, name := range slices.Sorted(maps.Keys(spec.SideTables)) {
		sources = append(sources, sideColumn(spec, name))
	}
	untraced := meta.Inherit(sources, false)
	main := mainInput(m.URI, inputs)
	inherited := main.Meta
	inherited.Licenses = nil
	for _, input := range inputs {
		m.Sample = m.Sample || input.Sample
		m.Private = m.Private || input.Private
		if !input.Meta.Redistributable() {
			inherited.NonRedistributable = input.Meta.NonRedistributable
		}
	}
	m.Private = m.Private || m.URI.Private()
	if len(m.Tables) == 0 {
		inherited.Licenses = everything.Licenses
	}

	for i := range m.Tables {
		t := &m.Tables[i]
		own := spec.Tables[t.Name]
		before := cmp.Or(main.Table(t.Name), &Table{})
		written := m.Catalog.sidecar(t.Name)
		t.Title = cmp.Or(own.Title, written.Title, before.Title)
		t.Description = cmp.Or(own.Description, written.Description, before.Description)
		t.Dimensions = own.Dimensions
		if own.Dimensions == nil {
			t.Dimensions = written.Dimensions
		}
		for j := range t.Columns {
			c := &t.Columns[j]
			c.Meta = untraced
			if len(c.From) > 0 {
				c.Meta = upstream.inherit(c.Lineage, spec)
			} else if m.Catalog.Describes(t.Name) {
				c.Meta = written.column(c.Name, untraced)
			}
			// The common metadata, such as a unit, is meant for indicators. A key column takes only its origins.
			if !slices.Contains(t.PrimaryKey, c.Name) {
				c.Meta = c.Meta.With(spec.Common).With(own.Common)
			} else if len(c.Meta.Origins) == 0 {
				c.Meta = c.Meta.With(meta.Column{Origins: spec.Common.With(own.Common).Origins})
			}
			c.Meta = c.Meta.With(own.Variables[c.Name])
			inherited.Licenses = meta.Union(inherited.Licenses, c.Meta.Licenses...)
		}
	}
	inherited = m.Catalog.dataset(inherited)
	m.Meta = inherited.With(spec.Dataset)
	m.cleanAddresses()
	return &m, nil
}

// mainInput is the one whose title a dataset takes: the only one, or its namesake.
func mainInput(u dag.URI, inputs []*Manifest) *Manifest {
	for _, input := range inputs {
		namesake := input.URI.Name() == u.Name() && input.URI.Namespace() == u.Namespace()
		if namesake || len(inputs) == 1 {
			return input
		}
	}
	return &Manifest{}
}

// inputColumns is the metadata of the inputs' columns. A snapshot has one entry, since all its columns share one origin.
type inputColumns map[Ref]meta.Column

func columnsOf(inputs []*Manifest) (columns inputColumns, everything meta.Column) {
	columns = inputColumns{}
	var all []meta.Column
	add := func(ref Ref, c meta.Column) {
		columns[ref] = c
		all = append(all, c)
	}
	for _, input := range inputs {
		if input.Snapshot != nil {
			add(Ref{Input: input.URI}, meta.Column{}.With(meta.Column{Origins: input.Origins()}))
		}
		for _, t := range input.Tables {
			for _, c := range t.Columns {
				add(Ref{Input: input.URI, Table: t.Name, Column: c.Name}, c.Meta)
			}
		}
	}
	return columns, meta.Inherit(all, false)
}

// inherit returns the metadata that a column takes from its sources.
func (columns inputColumns) inherit(lineage Lineage, spec *meta.Spec) meta.Column {
	var values, groupings []meta.Column
	for _, ref := range lineage.From {
		switch {
		case ref.Grouping:
			groupings = append(groupings, columns.of(Ref{Input: ref.Input, Table: ref.Table, Column: ref.Column}))
		case ref.Input == "":
			values = append(values, sideColumn(spec, ref.Table))
		default:
			values = append(values, columns.of(ref))
		}
	}
	inherited := meta.Inherit(values, lineage.Kept)
	for _, grouping := range groupings {
		inherited.Origins = meta.Union(inherited.Origins, grouping.Origins...)
		inherited.Licenses = meta.Union(inherited.Licenses, grouping.Licenses...)
	}
	return inherited
}

// sideColumn is the metadata of each column of a data file beside the step.
func sideColumn(spec *meta.Spec, table string) meta.Column {
	return meta.Column{}.With(meta.Column{Origins: spec.SideTables[table].Origins})
}

func (columns inputColumns) of(ref Ref) meta.Column {
	if c, isSnapshot := columns[Ref{Input: ref.Input}]; isSnapshot {
		c.Title = jinja.Quote(ref.Title) // A provider's words are never run as a template.
		return c
	}
	return columns[ref]
}

// CheckNames reports each table and column that spec describes and m lacks.
func CheckNames(m *Manifest, spec *meta.Spec) error {
	var errs []error
	missing := func(what, name string, known []string, path ...string) {
		errs = append(errs, spec.Errorf(path, "there is no %s %q, only %s%s",
			what, name, strings.Join(known, ", "), suggest.Hint(name, known)))
	}
	if used, known := m.sideTables(); known {
		for _, name := range slices.Sorted(maps.Keys(spec.SideTables)) {
			if !slices.Contains(used, name) {
				errs = append(errs, yamlfile.Errorf(spec.File, spec.Line("side_tables", name),
					"no column is computed from step.%s, so nothing would cite it; correct the name%s", name, suggest.Hint(name, used)))
			}
		}
	}
	for _, name := range spec.TableNames() {
		t := m.Table(name)
		if t == nil {
			missing("table", name, m.TableNames(), "tables", name)
			continue
		}
		for _, dimension := range spec.Tables[name].Dimensions {
			if t.Column(dimension.Slug) == nil {
				missing("column", dimension.Slug, t.ColumnNames(), "tables", name, "dimensions")
			}
		}
		for _, column := range slices.Sorted(maps.Keys(spec.Tables[name].Variables)) {
			if t.Column(column) == nil {
				missing("column", column, t.ColumnNames(), "tables", name, "variables", column)
			}
		}
	}
	return errors.Join(errs...)
}

// sideTables lists the data files beside the step that feed a column, and reports whether every column's sources are known.
func (m *Manifest) sideTables() (names []string, known bool) {
	for _, t := range m.Tables {
		for _, c := range t.Columns {
			if len(c.From) == 0 {
				return nil, false
			}
			for _, ref := range c.From {
				if ref.Input == "" {
					names = meta.Union(names, ref.Table)
				}
			}
		}
	}
	return names, len(m.Tables) > 0
}

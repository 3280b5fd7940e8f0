package meta

import (
	"errors"
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/etl/etl/internal/platform/yamlfile"
)

// Spec is a step's <name>.meta.yml. The zero Spec says nothing.
type Spec struct {
	Dataset     Dataset              `yaml:"dataset"`
	Definitions map[string]yaml.Node `yaml:"definitions" doc:"Values to reuse as {definitions.x} or by anchor; common applies to every column."`
	Macros      string               `yaml:"macros" doc:"Jinja macros, for the templates that start with {macros}."`
	Parameters  map[string]Parameter `yaml:"parameters" doc:"What each {NAME} in a text stands for."`
	Tables      map[string]TableSpec `yaml:"tables"`
	Gate        Gate                 `yaml:"gate" doc:"Tunes or waives the rules that hold a release, for this step and its earlier and later stages."`
	SideTables  map[string]SideTable `yaml:"side_tables" doc:"The data files beside the step, each by its name after step."`
	Formats     Texts                `yaml:"formats" doc:"What an export in SQL writes: any of csv (the default), xlsx and parquet."`

	File   string `yaml:"-"`
	Common Column `yaml:"-"` // definitions.common
	root   *yaml.Node

	layers       []layer // as they were before their placeholders were filled
	placeholders []placeholder
	datasetOnly  bool
}

// SideTable describes a data file beside the step.
type SideTable struct {
	Origins []Origin `yaml:"origins" doc:"Cited by each column that is computed from the file."`
}

// TableSpec describes one table.
type TableSpec struct {
	Title       string            `yaml:"title"`
	Description string            `yaml:"description"`
	Common      Column            `yaml:"common" doc:"Applies to every column of this table."`
	Dimensions  []Dimension       `yaml:"dimensions" doc:"Names for the key columns."`
	Variables   map[string]Column `yaml:"variables"`
	Rules       `yaml:",inline"`
}

// Dimension names a key column.
type Dimension struct {
	Slug string `yaml:"slug" json:"slug"`
	Name string `yaml:"name" json:"name"`
}

// Rules are the part of a table's spec that decides its bytes, or whether it is built at all.
type Rules struct {
	PrimaryKey []string `yaml:"primary_key" json:"primary_key,omitempty" doc:"Unique, not null, and the sort order."`
	Checks     []Check  `yaml:"checks" json:"checks,omitempty"`
}

// Check is a condition on a table. Exactly one kind is set.
type Check struct {
	Name           string    `yaml:"name" json:"name,omitempty" doc:"Shown in place of the condition."`
	NotNull        Texts     `yaml:"not_null" json:"not_null,omitempty" doc:"Columns that have a value in every row."`
	Range          *Range    `yaml:"range" json:"range,omitempty"`
	AcceptedValues *Accepted `yaml:"accepted_values" json:"accepted_values,omitempty"`
	SQL            string    `yaml:"sql" json:"sql,omitempty" doc:"A SELECT that must return no rows."`
}

// Range bounds a column's values, inclusively. Nulls pass.
type Range struct {
	Column string `yaml:"column" json:"column"`
	Min    string `yaml:"min" json:"min,omitempty"`
	Max    string `yaml:"max" json:"max,omitempty"`
}

// Accepted lists the values that a column may have. Nulls pass.
type Accepted struct {
	Column string   `yaml:"column" json:"column"`
	Values []string `yaml:"values" json:"values"`
}

// decode reads one file of a spec. Its error joins every problem found.
func decode(l layer) (*Spec, error) {
	file, root := l.file, l.root
	s := &Spec{File: file, root: root}
	errs := []error{yamlfile.DecodeStrict(file, root, s)}
	if common, ok := s.Definitions["common"]; ok {
		errs = append(errs, yamlfile.DecodeStrict(file, &common, &s.Common))
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	if problem := s.Gate.Problem(); problem != "" {
		errs = append(errs, yamlfile.Errorf(file, s.Line("gate"), "%s", problem))
	}
	if s.hasUnknownFormat() {
		errs = append(errs, yamlfile.Errorf(file, s.Line("formats"), "an export has no such format; list any of csv, xlsx and parquet"))
	}
	for _, name := range slices.Sorted(maps.Keys(s.Parameters)) {
		if p := s.Parameters[name]; (p.Value == nil) == (p.SQL == "") {
			errs = append(errs, s.Errorf([]string{"parameters", name}, "a parameter has exactly one of value and sql"))
		}
	}
	for _, table := range s.TableNames() {
		for i, check := range s.Tables[table].Checks {
			if problem := check.problem(); problem != "" {
				errs = append(errs, yamlfile.Errorf(file, s.CheckLine(table, i), "%s", problem))
			}
		}
	}
	return s, errors.Join(errs...)
}

func (c Check) problem() string {
	kinds := []bool{len(c.NotNull) > 0, c.Range != nil, c.AcceptedValues != nil, c.SQL != ""}
	switch {
	case len(slices.DeleteFunc(kinds, func(set bool) bool { return !set })) != 1:
		return "a check has exactly one of not_null, range, accepted_values and sql; give each its own dash"
	case c.Range != nil && (c.Range.Column == "" || c.Range.Min == "" && c.Range.Max == ""):
		return "range needs a column, and a min or a max"
	case c.AcceptedValues != nil && (c.AcceptedValues.Column == "" || len(c.AcceptedValues.Values) == 0):
		return "accepted_values needs a column and a list of values"
	}
	return ""
}

// TableNames lists the tables that the spec describes, sorted.
func (s *Spec) TableNames() []string { return slices.Sorted(maps.Keys(s.Tables)) }

// Line is the line of the key at path or, failing that, of its nearest parent.
func (s *Spec) Line(path ...string) int {
	for ; len(path) > 0; path = path[:len(path)-1] {
		if key, _ := yamlfile.Lookup(s.root, path...); key != nil {
			return key.Line
		}
	}
	return 0
}

// CheckLine is the line of a table's i-th check.
func (s *Spec) CheckLine(table string, i int) int {
	if _, checks := yamlfile.Lookup(s.root, "tables", table, "checks"); checks != nil && i < len(checks.Content) {
		return checks.Content[i].Line
	}
	return s.Line("tables", table)
}

// Package indicator says what a grapher table must be, and names and describes its indicators.
package indicator

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/model/meta"
	"github.com/etl/etl/internal/platform/jinja"
	"github.com/etl/etl/internal/platform/sqltype"
	"github.com/etl/etl/internal/platform/yamlfile"
)

// Layout gives each column of a grapher table its role.
type Layout struct {
	Entity     string   // "country" or "entity"
	Time       string   // "year" or "date"
	Dimensions []string // the other key columns
	Values     []string
	// These columns describe the values, and may be absent.
	Labels         []string
	Status, Period string
}

// Axes finds a table's entity and time columns, preferring those in its key.
func Axes(t *dataset.Table) (entity, time string, err error) {
	pick := func(names ...string) *dataset.Column {
		for _, among := range [][]string{t.PrimaryKey, t.ColumnNames()} {
			for _, name := range names {
				if slices.Contains(among, name) {
					return t.Column(name)
				}
			}
		}
		return nil
	}
	e, when := pick("country", "entity"), pick("date", "year")
	columns := strings.Join(t.ColumnNames(), ", ")
	switch {
	case e == nil || e.Type != "VARCHAR":
		return "", "", fmt.Errorf("grapher table %s needs a text column named country or entity; it has %s", t.Name, columns)
	case when == nil:
		return "", "", fmt.Errorf("grapher table %s needs a column named year or date; it has %s", t.Name, columns)
	case when.Name == "date" && when.Type != "DATE":
		return "", "", fmt.Errorf("the date of grapher table %s is %s; write date::DATE AS date", t.Name, when.Type)
	case when.Name == "year" && !sqltype.IsInteger(when.Type):
		return "", "", fmt.Errorf("the year of grapher table %s is %s; write year::INTEGER AS year", t.Name, when.Type)
	}
	return e.Name, when.Name, nil
}

// LayoutOf reads the roles off a table's primary key.
func LayoutOf(t *dataset.Table) (Layout, error) {
	entity, time, err := Axes(t)
	if err != nil {
		return Layout{}, err
	}
	if !slices.Contains(t.PrimaryKey, entity) || !slices.Contains(t.PrimaryKey, time) {
		return Layout{}, fmt.Errorf("the primary_key of grapher table %s must include %s and %s", t.Name, entity, time)
	}
	isAxis := func(name string) bool { return name == entity || name == time }
	l := Layout{Entity: entity, Time: time, Dimensions: slices.DeleteFunc(slices.Clone(t.PrimaryKey), isAxis)}
	for _, name := range t.ColumnNames() {
		switch role := t.Column(name).Meta.Role; {
		case slices.Contains(t.PrimaryKey, name):
		case role == "":
			l.Values = append(l.Values, name)
		case role == meta.Label:
			l.Labels = append(l.Labels, name)
		case role == meta.Status && l.Status == "":
			l.Status = name
		case role == meta.Period && l.Period == "":
			l.Period = name
		default:
			return Layout{}, fmt.Errorf("%s.%s has the role %q; a grapher table may have one status, one period and any number of label",
				t.Name, name, role)
		}
	}
	return l, nil
}

// Validate reports everything that keeps a described dataset from being charted.
func Validate(m *dataset.Manifest, spec *meta.Spec) error {
	var errs []error
	var templates jinja.Cache
	if m.Meta.Title == "" {
		errs = append(errs, yamlfile.Errorf(spec.File, spec.Line("dataset"), "a grapher dataset needs a title; set dataset.title"))
	}
	for i := range m.Tables {
		t := &m.Tables[i]
		layout, err := LayoutOf(t)
		if err == nil && len(layout.Values) == 0 {
			err = fmt.Errorf("grapher table %s has no column to chart besides its key", t.Name)
		}
		if err == nil && t.Rows == 0 {
			err = fmt.Errorf("grapher table %s has no rows, and would empty its charts; check the filters and joins that lead to it", t.Name)
		}
		errs = append(errs, err)
		titled := map[string]string{}
		for _, name := range layout.Values {
			c := t.Column(name).Meta
			fail := func(format string, args ...any) {
				errs = append(errs, yamlfile.Errorf(spec.File, spec.Line("tables", t.Name, "variables", name), format, args...))
			}
			if lacks := lacking(c); len(lacks) > 0 {
				fail("indicator %s has no %s; set that under tables.%s.variables.%[1]s, here or upstream",
					name, strings.Join(lacks, " and no "), t.Name)
			}
			if other, taken := titled[c.Title]; taken && c.Title != "" {
				fail("indicators %s and %s are both titled %q; give each its own title", other, name, c.Title)
			}
			titled[c.Title] = name
			if _, _, err := zeroDay(c.Display); err != nil && layout.Time == "year" && !jinja.IsTemplate(string(c.Display["zeroDay"])) {
				fail("indicator %s: %v", name, err)
			}
			// The dimensions' values are not known here, so a stand-in finds the names that no value would define.
			trial := Selector{Column: name}
			for _, dimension := range layout.Dimensions {
				trial.Choices = append(trial.Choices, Choice{dimension, "1"})
			}
			var undefined jinja.Undefined
			switch _, err := c.Rendered(&templates, trial.values(t)); {
			case errors.As(err, &undefined) && (undefined.Always || len(layout.Dimensions)+len(layout.Labels) == 0):
				fail("the metadata of %s uses << %s >>, which is no extra key column of %s; "+
					"add it to primary_key, or give it role: label", name, undefined.Name, t.Name)
			case err != nil && len(layout.Dimensions)+len(layout.Labels) == 0:
				fail("the metadata of %s: %v", name, err)
			}
		}
	}
	return errors.Join(errs...)
}

// HasVaryingTemplates reports whether a table's metadata depends on values in its rows, which Validate cannot know.
func HasVaryingTemplates(t *dataset.Table) bool {
	layout, err := LayoutOf(t)
	hasTemplate := func(name string) bool { return t.Column(name).Meta.HasTemplate() }
	return err == nil && len(layout.Dimensions)+len(layout.Labels) > 0 && slices.ContainsFunc(layout.Values, hasTemplate)
}

func lacking(c meta.Column) (fields []string) {
	if c.Title == "" {
		fields = append(fields, "title")
	}
	if c.Unit == nil {
		fields = append(fields, "unit")
	}
	if len(c.Origins) == 0 {
		fields = append(fields, "origins")
	}
	return fields
}

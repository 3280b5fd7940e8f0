package scaffold

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/etl/etl/internal/executor/sqlstep/regions"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/platform/jsonfile"
	"github.com/etl/etl/internal/platform/sqltype"
)

// withoutExtension cuts a snapshot's path at the first dot of its last part.
func withoutExtension(u dag.URI) string { return path.Dir(u.Path()) + "/" + u.Name() }

// freeName keeps a column from being taken for the entity or the time.
func freeName(name string) string {
	if slices.Contains([]string{"country", "entity", "year", "date"}, name) {
		return name + "_as_published"
	}
	return name
}

// plain keeps a producer's text from being read as a template.
func plain(text string) string {
	markers := strings.NewReplacer("<<", "< <", "<%", "< %", "<#", "< #", "{definitions.", "{ definitions.")
	return markers.Replace(strings.Join(strings.Fields(text), " "))
}

func (c *chain) measures(ctx context.Context, used []*column) (measures []field) {
	for _, column := range c.columns {
		isQuantity := sqltype.IsNumber(column.Type) && !named(column, "id|code") && column.Name != "year"
		m := field{Name: freeName(column.Name), SQL: column.sql, Title: plain(column.title), Number: isQuantity}
		isIdentifier := !strings.Contains(m.Title, " ") && strings.ToUpper(m.Title) != m.Title
		if isIdentifier || m.Title == "" {
			m.Title = words(column.Name)
		}
		switch {
		case slices.Contains(used, column):
			continue
		case c.sdmx && column.Name == "obs_value":
			m.Name, m.Title = "value", plain(c.Title)
		case c.sdmx && (column.distinct == 0 || !strings.HasPrefix(column.Name, "obs_") || strings.HasSuffix(column.Name, "_label")):
			continue
		case column.Name == "value":
			m.Title = plain(c.Title)
		}
		if column.text() && !c.sdmx && !named(column, "id|code") {
			odd := c.ask(ctx, "SELECT DISTINCT %s FROM raw WHERE try_cast(%[1]s AS DOUBLE) IS NULL AND %[1]s IS NOT NULL ORDER BY 1 LIMIT 4", column.sql)
			if len(odd) > 0 && len(odd) < 4 && int64(len(odd)) < column.distinct {
				c.note("%s is text because of %s. If that marks a missing value, "+
					"list it under read.missing in the descriptor, and chart the column in grapher.", column.Name, sample(odd))
			}
		}
		if slices.ContainsFunc(measures, func(other field) bool { return other.Title == m.Title }) {
			m.Title += " (" + m.Name + ")"
		}
		measures = append(measures, m)
	}
	return measures
}

// unit is the one that the data itself gives for all its rows, or "".
func (c *chain) unit(ctx context.Context) string {
	unit, multiplier := "", ""
	for _, name := range []string{"unit", "unit_label", "unit_measure", "unit_measure_label", "unit_mult"} {
		column := c.column(name)
		if column == nil || column.distinct == 0 {
			continue
		}
		if column.distinct > 1 {
			c.note("The values are not all in one unit: see the column %s.", name)
			return ""
		}
		value := plain(strings.Join(c.ask(ctx, "SELECT DISTINCT %s::VARCHAR FROM raw WHERE %[1]s IS NOT NULL", name), ""))
		if name != "unit_mult" {
			unit = value
		} else if value != "0" {
			multiplier = " × 10^" + value
		}
	}
	return strings.TrimSpace(unit + multiplier)
}

// labelled is a column's text: for an SDMX dimension its label, with the code too if labels repeat.
func (c *chain) labelled(ctx context.Context, column *column) string {
	label := c.column(column.Name + "_label")
	switch {
	case !column.text():
		return column.sql + "::VARCHAR"
	case !c.sdmx || label == nil || label.distinct == 0:
		return column.sql
	case c.count(ctx, fmt.Sprintf("SELECT DISTINCT coalesce(%s, %s) FROM raw", label.sql, column.sql)) == column.distinct:
		return fmt.Sprintf("coalesce(%s, %s)", label.sql, column.sql)
	}
	return fmt.Sprintf("concat(%s, ' (', %s, ')')", label.sql, column.sql)
}

// mapCodes names an SDMX provider's own codes, such as EA20, by its own labels.
// A label also overrules a code that only looks like a country's, as ME for Middle East does.
func (c *chain) mapCodes(ctx context.Context, code *column) {
	var lines, kept []string
	for _, pair := range c.ask(ctx, "SELECT DISTINCT concat(%s, chr(31), %s) FROM raw ORDER BY 1", code.sql, c.ident(code.Name+"_label")) {
		id, label, _ := strings.Cut(pair, "\x1f")
		byCode, _ := c.atlas.Lookup(id)
		name, _ := c.atlas.Lookup(label)
		if name == "" && !c.resembles(label, id, byCode) {
			name = cmp.Or(label, id)
			kept = append(kept, name)
		}
		if name != "" && name != byCode {
			lines = append(lines, "  "+jsonfile.Quote(id)+": "+jsonfile.Quote(name))
		}
	}
	file := c.uri("garden").Source() + regions.MappingSuffix
	if len(lines) > 0 {
		c.create(file, "{\n"+strings.Join(lines, ",\n")+"\n}\n")
	}
	if len(kept) > 0 {
		c.note("Areas that keep the provider's names (%d): %s. Review them in %s.", len(kept), sample(kept), file)
	}
}

// resembles reports whether a label that is no region's name fits the region that its code stands for.
func (c *chain) resembles(label, code, region string) bool {
	near := c.atlas.Suggest(label, 1)
	return region != "" && (label == "" || label == code || strings.Contains(label, region) || len(near) > 0 && near[0].Name == region)
}

func sample(names []string) string {
	const shown = 5
	var text []string
	for _, name := range names[:min(shown, len(names))] {
		text = append(text, jsonfile.Quote(name))
	}
	if len(names) > shown {
		text = append(text, "...")
	}
	return strings.Join(text, ", ")
}

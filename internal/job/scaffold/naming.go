package scaffold

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/meta"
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

// plain puts a producer's text on one line, and keeps it from being read as a template or a placeholder.
func plain(text string) string {
	markers := strings.NewReplacer("<<", "< <", "<%", "< %", "<#", "< #")
	return meta.EscapePlaceholders(markers.Replace(strings.Join(strings.Fields(text), " ")))
}

// measures returns the columns that the key does not use, each with a first guess at its title.
func (c *chain) measures(ctx context.Context, used []*column) (measures []field) {
	notices := 0
	for _, column := range c.columns {
		isQuantity := sqltype.IsNumber(column.Type) && !hasWord(column, "id|code") && column.Name != "year"
		m := field{Name: freeName(column.Name), SQL: column.sql, Title: plain(column.title), Number: isQuantity}
		isIdentifier := !strings.Contains(m.Title, " ") && strings.ToUpper(m.Title) != m.Title
		if isIdentifier || m.Title == "" {
			m.Title = asTitle(column.Name)
		}
		switch {
		case slices.Contains(used, column):
			continue
		case column.Name == "value":
			m.Title = plain(c.Title)
		}
		if column.text() && !hasWord(column, "id|code") {
			odd := c.ask(ctx, "SELECT DISTINCT %s FROM raw WHERE try_cast(%[1]s AS DOUBLE) IS NULL AND %[1]s IS NOT NULL "+
				"ORDER BY 1 LIMIT 4", column.sql)
			if len(odd) > 0 && len(odd) < 4 && int64(len(odd)) < column.distinct && !isRemark(column) && notices < maxNotices {
				notices++
				c.note("%s is text because of %s. If that marks a missing value, "+
					"list it under read.missing in the descriptor, and chart the column in grapher.", column.Name, firstFew(odd))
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

// asText is a column of the key in SQL.
func asText(column *column) string {
	if !column.text() {
		return column.sql + "::VARCHAR"
	}
	return column.sql
}

// firstFew quotes the start of a list, for a note.
func firstFew(names []string) string {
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

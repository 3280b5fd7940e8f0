package series

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/model/indicator"
	"github.com/etl/etl/internal/platform/duck"
)

// Listed is an indicator without its values.
type Listed struct {
	indicator.Selector
	Values      int
	First, Last int32
}

// List gives the indicators that Stream would, in its order, for a fraction of the work.
func List(ctx context.Context, conn *duck.Conn, t *dataset.Table, path string) ([]Listed, error) {
	layout, err := indicator.LayoutOf(t)
	if err != nil {
		return nil, err
	}
	byColumn := make([][]Listed, len(layout.Values))
	err = conn.EachRow(ctx, listQuery(layout, path), func(cells []sql.NullString) error {
		next := func() string {
			text := cells[0].String
			cells = cells[1:]
			return text
		}
		number := func() int {
			n, _ := strconv.Atoi(next()) // The query gives an integer.
			return n
		}
		var choices []indicator.Choice
		for _, name := range layout.Dimensions {
			choices = append(choices, indicator.Choice{Dimension: name, Value: next()})
		}
		for i, name := range layout.Values {
			l := Listed{indicator.Selector{Column: name, Choices: choices}, number(), int32(number()), int32(number())}
			labels := map[string]string{}
			for _, label := range layout.Labels {
				labels[label] = next()
			}
			if l.Values > 0 && len(labels) > 0 {
				l.Labels = labels
			}
			if l.Values > 0 || len(choices) == 0 {
				byColumn[i] = append(byColumn[i], l)
			}
		}
		return nil
	})
	return slices.Concat(byColumn...), err
}

// listQuery has a row for each combination: its choices, and then each column's count, first and last time, and labels.
func listQuery(l indicator.Layout, path string) string {
	var selected, groups []string
	for _, name := range l.Dimensions {
		selected, groups = append(selected, asText(name)), append(groups, "file."+duck.Ident(name))
	}
	for _, name := range l.Values {
		value := "file." + duck.Ident(name)
		withValue := func(sql string) string { return "(CASE WHEN " + value + " IS NOT NULL THEN " + sql + " END)" }
		when := withValue("file." + duck.Ident(l.Time))
		selected = append(selected, "count("+value+")", asTime("min"+when, l), asTime("max"+when, l))
		for _, label := range l.Labels {
			selected = append(selected, "any_value"+withValue(asText(label)))
		}
	}
	query := "SELECT " + strings.Join(selected, ", ") + " FROM " + duck.ReadParquet(path) + " AS file"
	if len(groups) == 0 {
		return query
	}
	return query + " GROUP BY " + strings.Join(groups, ", ") + " ORDER BY " + positions(0, len(groups))
}

// Entities lists, in no order, those that have a value in any indicator.
func Entities(ctx context.Context, conn *duck.Conn, t *dataset.Table, path string) ([]string, error) {
	layout, err := indicator.LayoutOf(t)
	if err != nil {
		return nil, err
	}
	hasValue := []string{"false"}
	for _, name := range layout.Values {
		hasValue = append(hasValue, duck.Ident(name)+" IS NOT NULL")
	}
	return conn.Strings(ctx, fmt.Sprintf("SELECT DISTINCT %s FROM %s AS file WHERE %s",
		asText(layout.Entity), duck.ReadParquet(path), strings.Join(hasValue, " OR ")))
}

// Pick is Stream for some of the indicators that List gave. It sorts only their rows.
func Pick(
	ctx context.Context, conn *duck.Conn, t *dataset.Table, path string, only []indicator.Selector, each func(Data) error,
) error {
	layout, err := indicator.LayoutOf(t)
	if err != nil || len(only) == 0 {
		return err
	}
	names, columns := map[string]bool{}, map[string]bool{}
	choices := make([][]string, len(layout.Dimensions))
	for _, s := range only {
		names[s.Name()], columns[s.Column] = true, true
		for i, c := range s.Choices {
			choices[i] = append(choices[i], c.Value)
		}
	}
	layout.Values = slices.DeleteFunc(layout.Values, func(name string) bool { return !columns[name] })
	s := &sorter{conn: conn, table: t, layout: layout, file: duck.ReadParquet(path)}
	s.rows = s.file
	if len(choices) > 0 {
		// A test for each column on its own can be answered from Parquet's dictionaries, and lets few other rows through.
		var tests []string
		for i, name := range layout.Dimensions {
			slices.Sort(choices[i])
			tests = append(tests, fmt.Sprintf("%s::VARCHAR IN (%s)", duck.Ident(name), duck.Literals(slices.Compact(choices[i]))))
		}
		s.rows = "temp.picked_rows"
		needed := duck.Idents(slices.Concat(t.PrimaryKey, noteColumns(layout), layout.Values))
		err := conn.Exec(ctx, fmt.Sprintf("CREATE OR REPLACE TEMP TABLE picked_rows AS SELECT %s FROM %s WHERE %s",
			needed, s.file, strings.Join(tests, " AND ")))
		if err != nil {
			return fmt.Errorf("reading table %s: %w", t.Name, err)
		}
	}
	return s.stream(ctx, func(d Data) error {
		if !names[d.Name()] {
			return nil
		}
		return each(d)
	})
}

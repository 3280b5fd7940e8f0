package series

import (
	"context"
	"database/sql"
	"fmt"
	"math"
	"strings"

	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/model/indicator"
	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/platform/sqltype"
)

// names holds a table's distinct entities, and its distinct combinations of the extra key columns, both in order.
// Rows are sorted by their places in these lists, which takes less than half as long as sorting by the texts.
type names struct {
	entities     []string
	combinations [][]indicator.Choice
}

// column is a query for one column's values in order, without nulls. Its result has the places of the
// combination and the entity, the time, then the notes, then the numbers and the texts where it has them.
type column struct {
	name, query    string
	numbers, texts bool
}

// sorter writes and runs the SQL that puts a table in order.
type sorter struct {
	conn   *duck.Conn
	table  *dataset.Table
	layout indicator.Layout
	file   string // SQL
	rows   string // SQL for those of the file's rows that are wanted
	names  names
	joins  string // give each row of the file its places
}

// clear frees the connection's memory for its next use.
func (s *sorter) clear(ctx context.Context) {
	// If this fails, the next table replaces them.
	_ = s.conn.Exec(ctx, "DROP TABLE IF EXISTS temp.sorted_rows")
}

func asText(name string) string { return "coalesce(file." + duck.Ident(name) + "::VARCHAR, '')" }

func (s *sorter) readNames(ctx context.Context) error {
	err := s.rank(ctx, "entity", []string{s.layout.Entity}, func(texts []string) {
		s.names.entities = append(s.names.entities, texts[0])
	})
	if err != nil {
		return err
	}
	if len(s.layout.Dimensions) == 0 {
		s.names.combinations = [][]indicator.Choice{nil}
		return nil
	}
	return s.rank(ctx, "combination", s.layout.Dimensions, func(texts []string) {
		choices := make([]indicator.Choice, len(texts))
		for i, text := range texts {
			choices[i] = indicator.Choice{Dimension: s.layout.Dimensions[i], Value: text}
		}
		s.names.combinations = append(s.names.combinations, choices)
	})
}

// rank numbers the distinct values of some columns in a table of the given name, and calls each with them in order.
func (s *sorter) rank(ctx context.Context, name string, columns []string, each func(texts []string)) error {
	var selected, conditions []string
	for i, c := range columns {
		alias := fmt.Sprint("text", i)
		selected = append(selected, asText(c)+" AS "+alias)
		conditions = append(conditions, asText(c)+" = "+name+"."+alias)
	}
	err := s.conn.Exec(ctx, fmt.Sprintf(`CREATE OR REPLACE TEMP TABLE %s AS SELECT *, (row_number() OVER () - 1)::INTEGER AS place
		FROM (SELECT DISTINCT %s FROM %s AS file ORDER BY ALL)`, name, strings.Join(selected, ", "), s.rows))
	if err != nil {
		return err
	}
	s.joins += fmt.Sprintf(" JOIN temp.%s ON %s", name, strings.Join(conditions, " AND "))
	return s.conn.Stream(ctx, "FROM temp."+name, func(chunk duck.Chunk) error {
		byColumn := make([][]string, len(columns))
		for i := range columns {
			byColumn[i] = chunk.Texts(i)
		}
		texts := make([]string, len(columns))
		for row := range chunk.Rows {
			for i := range texts {
				texts[i] = byColumn[i][row]
			}
			each(texts)
		}
		return nil
	})
}

// sort returns a query for each of some columns, which holds until the next call.
func (s *sorter) sort(ctx context.Context, batch []string) ([]column, error) {
	long, err := s.longNumbers(ctx, batch)
	if err != nil {
		return nil, err
	}
	shared := s.sharedColumns()
	selected := shared
	var columns []column
	for _, name := range batch {
		sqlType := s.table.Column(name).Type
		c := column{name: name, numbers: sqltype.IsNumber(sqlType)}
		c.texts = !c.numbers || long[name]
		first := len(selected)
		if c.numbers {
			selected = append(selected, asNumber("file."+duck.Ident(name), sqlType))
		}
		if c.texts {
			selected = append(selected, "file."+duck.Ident(name)+"::VARCHAR")
		}
		c.query = fmt.Sprintf("SELECT %s, %s FROM temp.sorted_rows WHERE #%d IS NOT NULL",
			positions(0, len(shared)), positions(first, len(selected)), first+1)
		columns = append(columns, c)
	}
	rows := fmt.Sprintf("SELECT %s FROM %s AS file%s", strings.Join(selected, ", "), s.rows, s.joins)
	const order = " ORDER BY 1, 2, 3"
	if len(columns) == 1 { // Rows that are read once need no table.
		columns[0].query = rows + " WHERE file." + duck.Ident(batch[0]) + " IS NOT NULL" + order
		return columns, nil
	}
	s.clear(ctx)
	return columns, s.conn.Exec(ctx, "CREATE OR REPLACE TEMP TABLE sorted_rows AS "+rows+order)
}

// sharedColumns is the SQL for what comes before the values.
func (s *sorter) sharedColumns() []string {
	combination := "0"
	if len(s.layout.Dimensions) > 0 {
		combination = "combination.place"
	}
	shared := []string{combination, "entity.place", asTime("file."+duck.Ident(s.layout.Time), s.layout)}
	for _, name := range noteColumns(s.layout) {
		shared = append(shared, asText(name))
	}
	return shared
}

// asTime is SQL for a year, or for a date as days since 1970.
func asTime(when string, l indicator.Layout) string {
	if l.Time == "date" {
		when = fmt.Sprintf("if(NOT isfinite(%s), error('a date is infinite; filter it out'), %[1]s - DATE '1970-01-01')", when)
	}
	return "coalesce((" + when + ")::INTEGER, 0)"
}

// positions is SQL for the columns from one index up to another.
func positions(from, to int) string {
	var list []string
	for i := from; i < to; i++ {
		list = append(list, fmt.Sprint("#", i+1))
	}
	return strings.Join(list, ", ")
}

func asNumber(source, sqlType string) string {
	if sqlType != "DOUBLE" && !sqltype.IsInteger(sqlType) {
		source += "::VARCHAR" // else a FLOAT's 0.1 becomes 0.10000000149
	}
	return source + "::DOUBLE"
}

// longNumbers finds the columns with a number that a float64 would lose digits of.
func (s *sorter) longNumbers(ctx context.Context, batch []string) (map[string]bool, error) {
	var suspects, tests []string
	for _, name := range batch {
		sqlType := s.table.Column(name).Type
		if strings.HasSuffix(sqlType, "BIGINT") || strings.HasSuffix(sqlType, "HUGEINT") ||
			sqltype.IsNumber(sqlType) && strings.HasPrefix(sqlType, "DECIMAL") {
			suspects = append(suspects, name)
			least, most := asNumber("min("+duck.Ident(name)+")", sqlType), asNumber("max("+duck.Ident(name)+")", sqlType)
			tests = append(tests, fmt.Sprintf("greatest(-%s, %s) >= %.17e", least, most, exactBelow(sqlType)))
		}
	}
	long := map[string]bool{}
	if len(suspects) == 0 {
		return long, nil
	}
	err := s.conn.EachRow(ctx, "SELECT "+strings.Join(tests, ", ")+" FROM "+s.file, func(cells []sql.NullString) error {
		for i, name := range suspects {
			long[name] = cells[i].String == "true"
		}
		return nil
	})
	return long, err
}

// exactBelow is the size from which a float64 may lose digits of an integer or decimal type.
func exactBelow(sqlType string) float64 {
	var width, scale int
	if _, err := fmt.Sscanf(sqlType, "DECIMAL(%d,%d)", &width, &scale); err == nil {
		return math.Pow10(15 - scale)
	}
	return 1 << 53
}

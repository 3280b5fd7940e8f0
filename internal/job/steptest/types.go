package steptest

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/platform/sqltype"
	"github.com/etl/etl/internal/platform/suggest"
	"github.com/etl/etl/internal/tabular"
)

const (
	textType    = "VARCHAR"
	integerType = "BIGINT"
	floatType   = "DOUBLE"
)

// typeOf infers a value's type from its spelling. It is "" for null.
func typeOf(c cell) string {
	digits := strings.TrimPrefix(c.text, "-")
	isCode := len(digits) > 1 && digits[0] == '0' && digits[1] != '.'
	_, notInteger := strconv.ParseInt(c.text, 10, 64)
	_, notFloat := strconv.ParseFloat(c.text, 64)
	_, notDate := time.Parse(time.DateOnly, c.text)
	_, notTime := time.Parse(time.DateTime, strings.Replace(c.text, "T", " ", 1))
	switch {
	case !c.valid:
		return ""
	case c.list:
		return textType + "[]"
	case c.quoted:
		return textType
	case notDate == nil:
		return "DATE"
	case notTime == nil:
		return "TIMESTAMP"
	case c.text == "true" || c.text == "false":
		return "BOOLEAN"
	case notFloat != nil || isCode || strings.Trim(digits, "0123456789.eE+-") != "":
		return textType
	case notInteger == nil:
		return integerType
	case strings.Trim(digits, "0123456789") == "": // A number would lose some of so many digits.
		return textType
	}
	return floatType
}

// inferred returns the narrowest type that holds all of a column. It is "" if there are only nulls.
func (r rows) inferred(column int) string {
	found := ""
	for _, row := range r.cells {
		switch next := typeOf(row[column]); {
		case next == "" || next == found:
		case found == "":
			found = next
		case sqltype.IsNumber(found) && sqltype.IsNumber(next):
			found = floatType
		default:
			return textType
		}
	}
	return found
}

// among finds each of the rows' columns among a table's, by its name or by its heading in a producer's file.
func (r rows) among(table string, columns []duck.Column) (found []duck.Column, err error) {
	var names []string
	for _, c := range columns {
		names = append(names, c.Name)
	}
	for _, name := range r.columns {
		at := slices.IndexFunc(names, func(real string) bool { return strings.EqualFold(real, name) })
		if at < 0 {
			at = slices.Index(names, tabular.SnakeCase(name))
		}
		if at < 0 {
			return nil, fmt.Errorf("%s has no column %q, only %s%s", table, name, strings.Join(names, ", "), suggest.Hint(name, names))
		}
		if slices.Contains(found, columns[at]) {
			return nil, fmt.Errorf("the rows of %s name the column %s twice; remove one", table, names[at])
		}
		found = append(found, columns[at])
	}
	return found, nil
}

// from returns a FROM clause of the rows as text, whose columns are #1, #2 and so on.
func (r rows) from() string {
	if len(r.cells) == 0 {
		return "FROM (VALUES (NULL" + strings.Repeat(", NULL", len(r.columns)) + ")) WHERE false"
	}
	var tuples []string
	for _, row := range r.cells {
		values := slices.Repeat([]string{"NULL"}, len(row))
		for i, c := range row {
			if c.valid {
				values[i] = duck.Literal(c.text)
			}
		}
		tuples = append(tuples, "("+strings.Join(values, ", ")+")")
	}
	return "FROM (VALUES " + strings.Join(tuples, ", ") + ")"
}

// selectAs returns a query of all columns, of which the rows have some. The others are null.
func (r rows) selectAs(own, all []duck.Column) string {
	var list []string
	for _, c := range all {
		value := "NULL"
		if at := slices.Index(own, c); at >= 0 {
			value = fmt.Sprintf("#%d", at+1)
		}
		if c.Type != "" {
			value = "CAST(" + value + " AS " + c.Type + ")"
		}
		list = append(list, value+" AS "+duck.Ident(c.Name))
	}
	return "FROM (SELECT " + strings.Join(list, ", ") + " " + r.from() + ")"
}

// spelled returns the rows as DuckDB spells values of the columns' types. A value that its type
// cannot hold exactly comes back null, since a plain cast would turn 1.5 into 2 in silence.
func (r rows) spelled(ctx context.Context, conn *duck.Conn, columns []duck.Column) ([]row, error) {
	if len(r.cells) == 0 {
		return nil, nil
	}
	var list []string
	for i, c := range columns {
		value := fmt.Sprintf("TRY_CAST(#%d AS %s)", i+1, c.Type)
		exact := "CASE WHEN %[1]s::%[3]s = TRY_CAST(#%[2]d AS %[3]s) THEN %[1]s END"
		switch {
		case c.Type == "":
			value = "NULL"
		case c.Type == "DATE":
			value = fmt.Sprintf(exact, value, i+1, "TIMESTAMP")
		case sqltype.IsNumber(c.Type) && !sqltype.IsFloat(c.Type):
			value = fmt.Sprintf(exact, value, i+1, floatType)
		}
		list = append(list, "("+value+")::VARCHAR")
	}
	return fetch(ctx, conn, "SELECT "+strings.Join(list, ", ")+" "+r.from())
}

// row is values as DuckDB spells them.
type row []sql.NullString

func fetch(ctx context.Context, conn *duck.Conn, query string) (found []row, err error) {
	err = conn.EachRow(ctx, query, func(cells []sql.NullString) error {
		found = append(found, slices.Clone(cells))
		return nil
	})
	return found, err
}

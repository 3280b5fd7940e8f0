package xlsx

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"strconv"
	"strings"

	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/platform/sqltype"
)

// column is how one column is written. In value and misfit, {} stands for the query's column until survey fills it in.
type column struct {
	name    string
	opening string
	width   int
	value   string // SQL for what the cell holds
	misfit  string // SQL that is true of a value that such a cell cannot hold
	note    string // what the reader is told if there is one
}

const (
	textWidth = 22
	tooLong   = "Written as text, since Excel keeps only 15 digits of a number."
	// Excel counts a 29 February 1900 that never was, so programs disagree about the days before it.
	outsideCalendar = "{}::DATE NOT BETWEEN DATE '1900-03-01' AND DATE '9999-12-31'"
	excelCalendar   = "Written as text, since Excel's dates are sound only from March 1900 to 9999"
)

func columnOf(sqlType string) column {
	switch {
	case sqlType == "BOOLEAN":
		return column{opening: booleanCell, width: 8, value: "{}::INTEGER"}
	case sqltype.IsInteger(sqlType):
		return column{opening: integerCell, width: 17, value: "{}", misfit: "abs({}::DOUBLE) >= 1e15", note: tooLong}
	case sqltype.IsFloat(sqlType):
		return column{opening: numberCell, width: 14, value: "{}", misfit: "NOT isfinite({})",
			note: "#NUM! stands for NaN or an infinity, which Excel does not have."}
	case sqltype.IsNumber(sqlType):
		return column{opening: numberCell, width: 14, value: "{}", note: tooLong,
			misfit: "abs({}::DOUBLE) >= 1e15 OR length(trim(replace(abs({})::VARCHAR, '.', ''), '0')) > 15"}
	case sqlType == "DATE":
		return column{opening: dateCell, width: 12, value: "({} - DATE '1899-12-30')", misfit: outsideCalendar, note: excelCalendar + "."}
	case sqltype.IsTimestamp(sqlType):
		finer := "microsecond({}) % 1000 <> 0"
		if sqlType == "TIMESTAMP_NS" {
			finer = "nanosecond({}) % 1000000 <> 0"
		}
		return column{opening: momentCell, width: 20, value: "((epoch_ms({}::TIMESTAMP) + 2209161600000) / 86400000)",
			misfit: outsideCalendar + " OR " + finer, note: excelCalendar + ", and to the millisecond."}
	}
	return column{opening: textCell, width: textWidth, value: "{}"}
}

// survey counts a query's rows, and decides how to write each column. One value that needs text makes its whole column
// text, because Excel would leave a few text cells out of a sum or a chart in silence.
func survey(ctx context.Context, conn *duck.Conn, query string) (columns []column, rows int, err error) {
	described, err := conn.Describe(ctx, query)
	if err != nil {
		return nil, 0, err
	}
	if len(described) > maxColumns {
		return nil, 0, fmt.Errorf("a sheet of Excel holds %d columns, and this has more; select fewer, or write Parquet or CSV", maxColumns)
	}
	questions := []string{"count(*)"}
	for i, d := range described {
		c := columnOf(d.Type)
		place := fmt.Sprintf("#%d", i+1)
		c.name = d.Name
		c.value = strings.ReplaceAll(c.value, "{}", place)
		columns = append(columns, c)
		questions = append(questions, "bool_or("+strings.ReplaceAll(cmp.Or(c.misfit, "false"), "{}", place)+")")
	}
	err = conn.EachRow(ctx, "SELECT "+strings.Join(questions, ", ")+" FROM ("+query+"\n)", func(answers []sql.NullString) error {
		for i, misfits := range answers[1:] {
			switch c := &columns[i]; {
			case misfits.String != "true":
				c.note = ""
			case !sqltype.IsFloat(described[i].Type):
				c.opening, c.width, c.value = textCell, textWidth, fmt.Sprintf("#%d", i+1)
			}
		}
		rows, err = strconv.Atoi(answers[0].String)
		return err
	})
	if err == nil && rows > MaxRows {
		err = fmt.Errorf("a sheet of Excel holds %d rows below its header, and this has more; select fewer, or write Parquet or CSV", MaxRows)
	}
	return columns, rows, err
}

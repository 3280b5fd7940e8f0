package sqlstep

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/etl/etl/internal/executor/sqlstep/sqltext"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/model/meta"
	"github.com/etl/etl/internal/platform/duck"
)

// fewColumns is as many as a reader can take in at once.
const fewColumns = 8

// describeFailure words a test that n rows failed, and shows the first of them.
func (s *session) describeFailure(ctx context.Context, table *dataset.Table, t test, n int64) (string, error) {
	const shownRows = 10
	offenders := "FROM (" + t.offenders + "\n)"
	guilty, err := s.columnsAtFault(ctx, offenders, t)
	if err != nil {
		return "", err
	}
	columns, err := s.Describe(ctx, offenders)
	if err != nil {
		return "", err
	}
	claim, order, blame := t.claim, "ALL", ""
	if t.claim == notNullClaim(t.suspects) {
		claim = notNullClaim(guilty)
	}
	if t.isKey {
		order = duck.Idents(table.PrimaryKey) + ", COLUMNS(*)"
	} else if len(guilty) > 0 && !strings.Contains(claim, guilty[0]+" ") {
		blame = "At fault: " + strings.Join(guilty, ", ") + ".\n"
	}
	if t.custom {
		guilty = columnsNamedIn(t.offenders, columns)
	}
	shown := duck.Idents(columnsToShow(columns, table.PrimaryKey, guilty))
	rows, _, err := s.Preview(ctx, "SELECT "+shown+" FROM ("+offenders+") ORDER BY "+order, shownRows)
	failure := fmt.Sprintf("table %s fails the check that %s, in %d of its rows:\n%s%s%s", table.Name, claim, n, rows, blame, t.remedy)
	return strings.TrimSpace(failure), err
}

// columnsAtFault returns those of a test's suspects for which its fault holds in some row.
func (s *session) columnsAtFault(ctx context.Context, offenders string, t test) (guilty []string, err error) {
	if t.fault == "" || len(t.suspects) == 0 {
		return t.suspects, nil
	}
	query := "SELECT bool_or(COLUMNS(*))::VARCHAR FROM (SELECT " + joinColumns(t.suspects, t.fault, ", ") + " " + offenders + ")"
	err = s.EachRow(ctx, query, func(cells []sql.NullString) error {
		for i, cell := range cells {
			if cell.String == "true" {
				guilty = append(guilty, t.suspects[i])
			}
		}
		return nil
	})
	return guilty, err
}

func columnsNamedIn(query string, columns []duck.Column) (named []string) {
	words := mentions{}
	words.add(sqltext.Split("", query, 1)...)
	for _, c := range columns {
		if words[strings.ToLower(c.Name)] {
			named = append(named, c.Name)
		}
	}
	return named
}

// columnsToShow cuts a wide table down to the columns at fault, and those that identify a row.
func columnsToShow(columns []duck.Column, key, guilty []string) []string {
	var all []string
	for _, c := range columns {
		all = append(all, c.Name)
	}
	if len(all) <= fewColumns {
		return all
	}
	identifying := slices.DeleteFunc(slices.Clone(key), func(name string) bool { return !slices.Contains(all, name) })
	if len(identifying) == 0 {
		identifying = all[:3:3]
	}
	return meta.Union(identifying, guilty[:min(fewColumns, len(guilty))]...)
}

func notNullClaim(columns []string) string { return strings.Join(columns, " and ") + " cannot be null" }

package diff

import (
	"context"
	"slices"
	"strings"

	"github.com/etl/etl/internal/job/gate"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/meta"
	"github.com/etl/etl/internal/platform/duck"
)

// judge applies the gate's rules to a table that c.table has just compared.
func (c *comparer) judge(ctx context.Context, u dag.URI, t Table, before, after side, limits meta.Gate) []gate.Fault {
	if t.Status == Same {
		return nil
	}
	r := gate.Releases{Before: before.release(), After: after.release(), Key: t.Key, Limits: limits}
	// The table delta has every row that differs, unless some were removed.
	if len(t.Key) > 0 && t.Removed == 0 {
		columns := sharedColumns(before, after, c.Options)
		r.Before.Changed = fromDelta(columns, t.Key, "old_") + " WHERE NOT added"
		r.After.Changed = fromDelta(columns, t.Key, "new_")
	}
	if slices.ContainsFunc(c.withSeries, func(source dag.URI) bool { return c.policy.feeds(source, u) }) {
		for _, column := range after.Columns {
			if !column.Kept {
				r.Computed = append(r.Computed, column.Name)
			}
		}
	}
	verdict, err := gate.Judge(ctx, c.conn, r)
	if err != nil {
		return append(verdict.Faults, uncompared(err.Error()))
	}
	return verdict.Faults
}

func (s side) release() gate.Table {
	t := gate.Table{Query: "FROM " + duck.ReadParquet(s.path)}
	for _, c := range s.Columns {
		t.Columns = append(t.Columns, duck.Column{Name: c.Name, Type: c.Type})
	}
	return t
}

// fromDelta selects one side of the table delta, under the columns' own names.
func fromDelta(columns []shared, key []string, prefix string) string {
	var list []string
	for _, c := range columns {
		if !slices.Contains(key, c.name) {
			c.Alias = prefix + c.Alias
		}
		list = append(list, c.Alias+" AS "+duck.Ident(c.name))
	}
	return "SELECT " + strings.Join(list, ", ") + " FROM delta"
}

func tableGone(rows int64) gate.Fault {
	return gate.Fault{Kind: meta.KindLost, Detail: "it is gone, with its " + rowCount(rows)}
}

package series

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/model/indicator"
	"github.com/etl/etl/internal/model/meta"
	"github.com/etl/etl/internal/platform/duck"
)

func TestListAndPickAgreeWithStream(t *testing.T) {
	conn, ctx := open(t), t.Context()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	for seed := range 6 {
		path := filepath.Join(t.TempDir(), "t.parquet")
		query := fmt.Sprintf(`SELECT 'c' || i %% 7 AS country, DATE '1969-12-01' + (i // 7)::INT AS date,
			['<5', 'it''s', 'É'][(hash(i, %d) %% 3 + 1)::INT] AS age, i %% 12 / 2 AS kind, 'name' AS note,
			if(hash(i + %[1]d) %% 3 = 0 OR i %% 7 = 2, NULL, i + if(i = 5, 1::BIGINT << 60, 0)) AS a,
			if(kind > 1 OR i %% 7 = 2, NULL, 'x') AS b, NULL::DOUBLE AS c FROM range(300) AS r(i)`, seed)
		table := &dataset.Table{Name: "t", PrimaryKey: []string{"country", "date", "kind", "age"}[:2+seed%3]}
		check(conn.Exec(ctx, "COPY ("+query+") TO "+duck.Literal(path)))
		columns, err := conn.Describe(ctx, query)
		check(err)
		for _, c := range columns {
			table.Columns = append(table.Columns, dataset.Column{Name: c.Name, Type: c.Type})
		}
		table.Column("note").Meta.Role = meta.Label

		r := rand.New(rand.NewPCG(uint64(seed), 0))
		var wantListed []Listed
		var wantEntities []string
		var only []indicator.Selector
		var want, got []Data
		check(Stream(ctx, conn, table, path, func(d Data) error {
			values, first, last := d.Extent()
			wantListed = append(wantListed, Listed{d.Selector, values, first, last})
			for _, s := range d.Series {
				wantEntities = append(wantEntities, s.Entity)
			}
			if len(only) == 0 || r.IntN(4) == 0 {
				d.Done = 0
				only, want = append(only, d.Selector), append(want, d)
			}
			return nil
		}))
		listed, err := List(ctx, conn, table, path)
		check(err)
		if !reflect.DeepEqual(listed, wantListed) {
			t.Errorf("seed %d: listed %v, want %v", seed, listed, wantListed)
		}
		entities, err := Entities(ctx, conn, table, path)
		check(err)
		slices.Sort(entities)
		slices.Sort(wantEntities)
		if !slices.Equal(entities, slices.Compact(wantEntities)) {
			t.Errorf("seed %d: got the entities %v", seed, entities)
		}
		check(Pick(ctx, conn, table, path, only, func(d Data) error {
			d.Done = 0
			got = append(got, d)
			return nil
		}))
		if !reflect.DeepEqual(got, want) {
			t.Errorf("seed %d: picked %v, want %v", seed, got, want)
		}
	}
}

package plainparquet

import (
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/etl/etl/internal/platform/duck"
)

// addRandom adds a value to a column, and returns it as DuckDB spells it.
func addRandom(r *rand.Rand, v *Values, sqlType string) string {
	n := r.Int64N(2e9) - 1e9
	moment := time.UnixMicro(n*10_000_000 + 1).UTC()
	switch sqlType {
	case "VARCHAR", "JSON":
		v.Text(fmt.Sprintf(`["é%d"]`, n))
		return fmt.Sprintf(`["é%d"]`, n)
	case "BOOLEAN":
		v.Boolean(n > 0)
		return fmt.Sprint(n > 0)
	case "BIGINT":
		v.Integer(n * 1e9)
		return fmt.Sprint(n * 1e9)
	case "DOUBLE":
		v.Number(float64(n) + 0.5)
		return fmt.Sprintf("%.1f", float64(n)+0.5)
	case "DATE":
		v.Date(moment.Truncate(24 * time.Hour))
		return moment.Format(time.DateOnly)
	}
	v.Timestamp(moment)
	return moment.Format("2006-01-02 15:04:05.000000")
}

func TestDuckDBReadsSectionsInOrder(t *testing.T) {
	conn, err := duck.Open(t.Context(), duck.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	var columns []Column
	for _, name := range []string{"VARCHAR", "JSON", "BOOLEAN", "BIGINT", "DOUBLE", "DATE", "TIMESTAMP"} {
		columns = append(columns, Column{"a " + name, name})
	}
	for seed := range uint64(16) {
		r := rand.New(rand.NewPCG(seed, 0))
		file, err := os.Create(filepath.Join(t.TempDir(), "t.parquet"))
		if err != nil {
			t.Fatal(err)
		}
		w, err := NewWriter(file, columns)
		if err != nil {
			t.Fatal(err)
		}
		rows, want := w.NewRows(), make([][]string, 3)
		for range seed % 8 {
			section, nulls := r.IntN(len(want)), []float64{0, 0.3, 1}[r.IntN(3)]
			for range []int{0, 1, 8, 9, 2500}[r.IntN(5)] {
				for i, c := range columns {
					text := ""
					if r.Float64() < nulls {
						rows.Null(i)
					} else {
						text = addRandom(r, &rows.Columns[i], c.Type)
					}
					want[section] = append(want[section], text)
				}
				rows.End()
			}
			err = errors.Join(err, w.Write(section, rows))
		}
		err = errors.Join(err, w.Close(), file.Close())
		query := "FROM " + duck.ReadParquet(file.Name())
		var got []string
		err = errors.Join(err, conn.EachRow(t.Context(), duck.AsText(query), func(cells []sql.NullString) error {
			for _, cell := range cells {
				got = append(got, cell.String)
			}
			return nil
		}))
		if err != nil || !slices.Equal(got, slices.Concat(want...)) {
			t.Fatalf("seed %d: other values came back: %v", seed, err)
		}
		// DuckDB answers these from the file's statistics where it can.
		for i, c := range columns {
			nulls := 0
			for cell := i; cell < len(got); cell += len(columns) {
				if got[cell] == "" {
					nulls++
				}
			}
			const counts = "SELECT concat_ws(' ', (SELECT count(*) %[1]s WHERE %[2]s IS NULL), " +
				"(SELECT count(*) %[1]s WHERE %[2]s IS NOT NULL), (SELECT count(%[2]s) %[1]s))"
			values := len(got)/len(columns) - nulls
			found, err := conn.Strings(t.Context(), fmt.Sprintf(counts, query, duck.Ident(c.Name)))
			if want := fmt.Sprint(nulls, values, values); err != nil || found[0] != want {
				t.Fatalf("seed %d: %s has %v nulls, values and counted values, want %s: %v", seed, c.Name, found, want, err)
			}
		}
		if found, err := conn.Describe(t.Context(), query); err != nil || fmt.Sprint(found) != fmt.Sprint(columns) {
			t.Fatalf("seed %d: the columns are %v: %v", seed, found, err)
		}
	}
}

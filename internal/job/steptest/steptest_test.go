package steptest

import (
	"database/sql"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/etl/etl/internal/platform/duck"
)

func TestInferredTypes(t *testing.T) {
	for column, want := range map[string]string{
		"1 -2": "BIGINT", "1 0.5 1e3": "DOUBLE", "10 01": "VARCHAR", "NO": "VARCHAR", "nan": "VARCHAR", "0x10": "VARCHAR",
		"2020-01-31": "DATE", "2020-01": "VARCHAR", "true false": "BOOLEAN", "12345678901234567890": "VARCHAR",
	} {
		r, err := csvRows("rows.csv", "x\n"+strings.ReplaceAll(column, " ", "\n"), 0)
		if got := r.inferred(0); err != nil || got != want {
			t.Errorf("%s is %s, want %s (%v)", column, got, want, err)
		}
	}
}

func TestCSVTellsNullFromEmptyText(t *testing.T) {
	r, err := csvRows("rows.csv", "a,b,c\r\n,\"\",\r\n\"x\r\ny\",é,\"\"", 0)
	want := [][]cell{{{}, {valid: true}, {}}, {{text: "x\ny", valid: true}, {text: "é", valid: true}, {valid: true}}}
	if err != nil || !slices.EqualFunc(r.cells, want, slices.Equal) {
		t.Errorf("got %v (%v)", r.cells, err)
	}
	for _, bad := range []string{"", "a;b\n1;2", "a,b\n1"} {
		if _, err := csvRows("rows.csv", bad, 0); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}

// Rows that are moved within the tolerance and shuffled all find a partner, even where a greedy choice would strand one.
func TestRowsMatchInAnyOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	number := func(x float64) sql.NullString {
		return sql.NullString{String: strconv.FormatFloat(x, 'g', -1, 64), Valid: true}
	}
	columns := []duck.Column{{Name: "a", Type: floatType}, {Name: "b", Type: floatType}}
	for range 200 {
		var want, got []row
		for range 20 {
			a, b := 4*random.Float64(), 4*random.Float64()
			want = append(want, row{number(a), number(b)})
			got = append(got, row{number(a + 2*random.Float64() - 1), number(b + 2*random.Float64() - 1)})
		}
		random.Shuffle(len(got), func(i, j int) { got[i], got[j] = got[j], got[i] })
		if missing, extra := newMatcher(columns, 1, want, got).inAnyOrder(); len(missing)+len(extra) > 0 {
			t.Fatalf("%v and %v found no partner", missing, extra)
		}
		got[0][0] = number(9)
		if missing, extra := newMatcher(columns, 1, want, got).inAnyOrder(); len(missing) != 1 || !slices.Equal(extra, []int{0}) {
			t.Fatalf("one wrong row gave %v and %v", missing, extra)
		}
	}
}

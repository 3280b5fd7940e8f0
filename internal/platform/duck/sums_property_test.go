package duck

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/etl/etl/internal/testkit/floats"
)

// summand is a row of the table t. Within a group g, n counts the rows, and k is n/3, so it has ties.
type summand struct {
	id, g, n int
	x        sql.NullFloat64
}

func (s summand) k() int { return s.n / 3 }

// summands returns groups of rows. Most are small, and a few need several levels of a window's tree.
func summands(r *rand.Rand) (groups [][]summand) {
	for id := 0; id < 9000; {
		size := 1 + r.IntN(6)
		if len(groups)%800 == 0 {
			size = 300
		}
		var group []summand
		for n, x := range floats.Draw(r, size) {
			group = append(group, summand{id, len(groups), n, sql.NullFloat64{Float64: x, Valid: r.IntN(5) > 0}})
			id++
		}
		groups = append(groups, group)
	}
	return groups
}

// frame is a way to sum, with one result for each row of t.
type frame struct {
	query    string // gives id, total and mean
	distinct bool
	takes    func(current, other summand) bool // for two rows of one group
	want     [][2]sql.NullFloat64
}

func frames() []*frame {
	// The column copy tells copies of the table apart.
	grouped := func(call string, takes func(c, o summand) bool) *frame {
		query := "SELECT unnest(range(min(id), max(id) + 1)) AS id, sum%[1]s AS total, avg%[1]s AS mean FROM t GROUP BY copy, g"
		return &frame{query: fmt.Sprintf(query, call), distinct: strings.Contains(call, "DISTINCT"), takes: takes}
	}
	window := func(call, over string, takes func(c, o summand) bool) *frame {
		query := "SELECT id, sum%[1]s OVER w AS total, avg%[1]s OVER w AS mean FROM t WINDOW w AS (PARTITION BY copy, g %s)"
		return &frame{query: fmt.Sprintf(query, call, over), distinct: strings.Contains(call, "DISTINCT"), takes: takes}
	}
	all := func(_, _ summand) bool { return true }
	odd := func(_, o summand) bool { return o.n%2 == 1 }
	lastSeven := func(c, o summand) bool { return c.n-6 <= o.n && o.n <= c.n }
	const whole = "ORDER BY n ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING"
	return []*frame{
		grouped("(x)", all),
		grouped("(x) FILTER (n % 2 = 1)", odd),
		grouped("(DISTINCT x)", all),
		grouped("(x ORDER BY n DESC)", all),
		window("(x)", "", all),
		window("(x)", whole, all),
		window("(x) FILTER (n % 2 = 1)", whole, odd),
		window("(x ORDER BY k)", whole, all),
		window("(x)", whole+" EXCLUDE CURRENT ROW", func(c, o summand) bool { return o.n != c.n }),
		window("(x)", "ORDER BY n ROWS 6 PRECEDING", lastSeven),
		window("(x ORDER BY k DESC)", "ORDER BY n ROWS 6 PRECEDING", lastSeven),
		window("(DISTINCT x)", "ORDER BY n ROWS 6 PRECEDING", lastSeven),
		window("(x)", "ORDER BY n ROWS BETWEEN 2 FOLLOWING AND UNBOUNDED FOLLOWING", func(c, o summand) bool { return o.n >= c.n+2 }),
		window("(x)", "ORDER BY k", func(c, o summand) bool { return o.k() <= c.k() }),
		window("(x)", "ORDER BY k RANGE BETWEEN 20 PRECEDING AND 1 FOLLOWING",
			func(c, o summand) bool { return c.k()-20 <= o.k() && o.k() <= c.k()+1 }),
	}
}

func (f *frame) expect(groups [][]summand) {
	for _, group := range groups {
		for _, current := range group {
			var values []float64
			for _, other := range group {
				if other.x.Valid && f.takes(current, other) && (!f.distinct || !slices.Contains(values, other.x.Float64)) {
					values = append(values, other.x.Float64)
				}
			}
			var want [2]sql.NullFloat64
			if len(values) > 0 {
				want[0].Float64, want[1].Float64 = floats.SumAndMean(values)
				want[0].Valid, want[1].Valid = true, true
			}
			f.want = append(f.want, want)
		}
	}
}

func (f *frame) check(t *testing.T, conn *Conn) {
	t.Helper()
	rows, err := conn.QueryContext(t.Context(), "SELECT DISTINCT id, total, mean FROM ("+f.query+")")
	if err != nil {
		t.Fatalf("%s: %v", f.query, err)
	}
	defer rows.Close()
	same := func(a, b sql.NullFloat64) bool { return a.Valid == b.Valid && floats.Same(a.Float64, b.Float64) }
	count := 0
	for ; rows.Next(); count++ {
		var id int
		var got [2]sql.NullFloat64
		if err := rows.Scan(&id, &got[0], &got[1]); err != nil || !slices.EqualFunc(got[:], f.want[id][:], same) {
			t.Fatalf("%s\nrow %d: got %v (%v), want %v", f.query, id, got, err, f.want[id])
		}
	}
	if rows.Err() != nil || count != len(f.want) {
		t.Errorf("%s: got %d rows (%v), want %d", f.query, count, rows.Err(), len(f.want))
	}
}

// openSummands makes the table t, with the rows shuffled, and each of them there a number of times.
func openSummands(t *testing.T, o Options, groups [][]summand, copies int) *Conn {
	t.Helper()
	var rows [][]any
	for _, s := range slices.Concat(groups...) {
		x, _ := s.x.Value()
		rows = append(rows, []any{s.id, s.g, s.n, s.k(), x})
	}
	r := rand.New(rand.NewPCG(uint64(o.Threads), 0))
	r.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	conn := openForTest(t, o)
	// The pragma shares even a small table out among the threads.
	err := conn.Exec(t.Context(), fmt.Sprintf(`PRAGMA verify_parallelism; CREATE TABLE one (id INT, g INT, n INT, k INT, x DOUBLE);
		CREATE VIEW t AS FROM one, range(%d) r(copy)`, copies))
	if err == nil {
		err = conn.Append("one", rows)
	}
	if err != nil {
		t.Fatal(err)
	}
	return conn
}

func TestSumsMatchExactArithmeticOnAnyThreadsAndAfterASpill(t *testing.T) {
	groups, frames := summands(rand.New(rand.NewPCG(3, 4))), frames()
	for _, f := range frames {
		f.expect(groups)
	}
	for _, threads := range []int{1, 2, 8} {
		t.Run(fmt.Sprint(threads, " threads"), func(t *testing.T) {
			conn := openSummands(t, Options{Threads: threads}, groups, 1)
			for _, f := range frames {
				f.check(t, conn)
			}
		})
	}
	t.Run("spilled groups", func(t *testing.T) { checkSpilled(t, frames[0], groups, 64<<20, 150) })
	t.Run("spilled window", func(t *testing.T) { checkSpilled(t, frames[len(frames)-1], groups, 24<<20, 100) })
}

func checkSpilled(t *testing.T, f *frame, groups [][]summand, memory uint64, copies int) {
	f.check(t, openSummands(t, Options{Threads: 2, Memory: memory, Spill: t.TempDir()}, groups, copies))
	diskless := openSummands(t, Options{Threads: 2, Memory: memory}, groups, copies)
	if err := diskless.Exec(t.Context(), f.query); err == nil || !strings.Contains(err.Error(), "Out of Memory") {
		t.Errorf("%s needs no spill, so this test needs more rows (%v)", f.query, err)
	}
}

// Without PARTITION BY or ORDER BY, DuckDB sums a window as the rows stream by.
func TestSumsOverAStreamOfRows(t *testing.T) {
	group := summands(rand.New(rand.NewPCG(5, 6)))[:1]
	conn := openSummands(t, Options{Threads: 1}, group, 1)
	for over, takes := range map[string]func(c, o summand) bool{
		"OVER ()":                         func(_, _ summand) bool { return true },
		"OVER (ROWS UNBOUNDED PRECEDING)": func(c, o summand) bool { return o.n <= c.n },
		"FILTER (n % 2 = 1) OVER (ROWS UNBOUNDED PRECEDING)": func(c, o summand) bool { return o.n <= c.n && o.n%2 == 1 },
	} {
		f := frame{query: fmt.Sprintf("SELECT id, sum(x) %[1]s AS total, avg(x) %[1]s AS mean FROM (FROM t ORDER BY n)", over), takes: takes}
		f.expect(group)
		f.check(t, conn)
	}
}

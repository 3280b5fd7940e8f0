package sqlstep

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/platform/files"
	"github.com/etl/etl/internal/platform/store"
	"github.com/etl/etl/internal/testkit"
)

// folder is a build.Files that keeps each step's output under its channel's name.
type folder struct {
	dir   string
	texts map[string]string
}

func (f folder) Source(_ context.Context, file dataset.File) ([]byte, error) {
	return []byte(f.texts[file.Name]), nil
}

func (f folder) Path(_ context.Context, m *dataset.Manifest, file dataset.File) (string, error) {
	return filepath.Join(f.dir, m.URI.Channel(), file.Name), nil
}

func (f folder) Lend(ctx context.Context, m *dataset.Manifest, file dataset.File, to string) (func(), error) {
	from, _ := f.Path(ctx, m, file)
	return func() {}, files.Copy(ctx, from, to)
}

func (f folder) Stage(u dag.URI) (string, error) {
	dir := filepath.Join(f.dir, u.Channel())
	return dir, os.MkdirAll(dir, 0o777)
}

func (f folder) Scratch() (string, error) { return os.MkdirTemp(f.dir, "scratch") }

// machine is where a step runs.
type machine struct {
	threads int
	memory  uint64
}

// built is what a step made on one machine, and how.
type built struct {
	dataset.Manifest
	threads int // of its last statement
	spilled bool
}

func (f folder) build(t *testing.T, on machine, channel, sql, spec string, inputs ...*dataset.Manifest) built {
	t.Helper()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(on.threads))
	task := build.Task{URI: dag.URI("data://" + channel + "/demo/latest/t"), Inputs: inputs, Share: 1}
	task.Code.Name, task.Spec.Name = task.URI.Source()+".sql", task.URI.Source()+".meta.yml"
	f.texts[task.Code.Name], f.texts[task.Spec.Name] = sql, spec
	e := &Executor{Files: f, Memory: on.memory}
	defer e.Close()
	m, err := e.Run(t.Context(), task)
	if err != nil && on.memory > 0 && on.memory < 200e6 && strings.Contains(err.Error(), "Out of Memory") {
		// Not all work can spill, so a tight limit is raised until the step runs.
		return f.build(t, machine{on.threads, on.memory * 3 / 2}, channel, sql, spec, inputs...)
	}
	if err != nil {
		t.Fatalf("on %+v: %v\n%s", on, err, sql)
	}
	m.URI = task.URI
	_, err = os.Stat(filepath.Join(e.idle[0].dir, "spill")) // DuckDB makes this folder when it first needs it.
	return built{m, int(e.idle[0].settings["threads"]), err == nil}
}

// The input spans three row groups. Its key is (k, y), and n and v repeat often.
const generatedInput = `SELECT 'series ' || i // 60 AS k, (i % 60)::INT AS y, (hash(i, 1) % 50)::INT AS n,
	CASE WHEN hash(i, 2) % 9 > 0 THEN hash(i, 3) % 9973 / 7 * 10 ** (hash(i, 4) % 9) END AS v, md5(i::VARCHAR) AS note
	FROM range(300000) r(i)`

// Each source gives the columns of the input, with one row for each k and y.
func generatedSources() []string {
	return []string{
		"FROM meadow.t WHERE n <> 7",
		"SELECT a.* REPLACE (b.v AS v) FROM meadow.t a LEFT JOIN meadow.t b ON a.k = b.k AND a.y = b.y + 1",
		"SELECT k, y, max(n) AS n, sum(v) AS v, min(note) AS note FROM meadow.t GROUP BY k, y",
		"FROM meadow.t WHERE y < 45 UNION ALL FROM meadow.t WHERE y >= 45",
		"FROM meadow.t WHERE n NOT IN (1, 3, 5, 7, 11, 13, 17)",
		"FROM meadow.t ORDER BY n DESC",
		"WITH c AS MATERIALIZED (FROM meadow.t) FROM c",
	}
}

// generatedQuery reads the table s.
type generatedQuery struct {
	sql, key string
	// isSafe means that it must use every core, if s is a table.
	isSafe bool
}

func generatedQueries() []generatedQuery {
	const series = " OVER (PARTITION BY k ORDER BY y"
	return []generatedQuery{
		{"SELECT *, lag(v)" + series + "), sum(v)" + series + " ROWS 6 PRECEDING) AS s, avg(v) OVER (PARTITION BY n) AS m FROM s", "k, y", true},
		{"SELECT k, y, note, lag(v) OVER (PARTITION BY y ORDER BY n), sum(v) OVER (ORDER BY n ROWS 2 PRECEDING) AS s FROM s", "k, y", false},
		{"SELECT k, n, sum(v) AS s, avg(v) AS m, arg_max(note, y) AS a, stddev(v ORDER BY v) AS d FROM s GROUP BY ALL", "k, n", true},
		{"SELECT * FROM s WHERE y <> 3", "k, y", true},
		{"SELECT k, n, first(note) AS f, stddev(v) AS d FROM s GROUP BY ALL", "k, n", false},
		{"SELECT a.k, a.y, a.note, b.note AS other FROM s a JOIN s b ON a.k = b.k AND a.y = b.y - 2", "k, y", true},
		{"SELECT k, y, note FROM s ORDER BY n LIMIT 200000", "k, y", true},
		{"SELECT k, y, last_value(v IGNORE NULLS)" + series + ") AS l, fill(v)" + series + ") AS f, row_number()" + series + ") FROM s", "k, y", true},
		{"SELECT *, row_number() OVER () AS r FROM s", "k, y", false},
		{"SELECT DISTINCT ON (k, n) * FROM s ORDER BY y", "k, n", true},
		{"SELECT k, y, note FROM s LIMIT 200000", "k, y", false},
	}
}

func TestSameBytesOnAnyThreadsAndUnderASpill(t *testing.T) {
	const tight = 40 << 20
	f := folder{t.TempDir(), map[string]string{}}
	inputs := []built{f.build(t, machine{threads: 2}, "meadow", generatedInput, "tables: {t: {primary_key: [k, y]}}")}
	unkeyed := inputs[0]
	unkeyed.Tables = slices.Clone(unkeyed.Tables)
	unkeyed.Tables[0].PrimaryKey = nil
	inputs = append(inputs, unkeyed)

	random := rand.New(rand.NewPCG(17, 1))
	sources, queries := generatedSources(), generatedQueries()
	spills, rounds := 0, testkit.Rounds(5, 6*len(queries))
	for round := range rounds {
		query, source := queries[round%len(queries)], sources[random.IntN(len(sources))]
		storage, input := []string{"TABLE", "VIEW"}[random.IntN(2)], inputs[random.IntN(2)]
		head, spec := []string{"", "CREATE TABLE t AS "}[random.IntN(2)], ""
		if random.IntN(3) == 0 {
			spec = "tables: {t: {primary_key: [" + query.key + "]}}"
		}
		sql := fmt.Sprintf("CREATE TEMP %s s AS %s;\n%s%s", storage, source, head, query.sql)
		want := f.build(t, machine{threads: 1}, "garden", sql, spec, &input.Manifest)
		for _, on := range []machine{{threads: 2}, {threads: 8}, {2, tight}} {
			got := f.build(t, on, "garden", sql, spec, &input.Manifest)
			if got.Tables[0].Blob != want.Tables[0].Blob {
				t.Errorf("on %+v the bytes are not those of one thread:\n%s\n%s", on, sql, spec)
			}
			isParallel := !slices.ContainsFunc(got.OneThread, func(st dataset.OneThread) bool { return st.Line == 2 })
			if query.isSafe && storage == "TABLE" && !isParallel {
				t.Errorf("it ran on one thread: %+v\n%s", got.OneThread, sql)
			}
			if isParallel && on.memory == 0 && got.threads != on.threads {
				t.Errorf("on %+v it ended on %d threads:\n%s", on, got.threads, sql)
			}
			if got.spilled && isParallel {
				spills++
			}
		}
	}
	if spills < rounds/3 {
		t.Errorf("only %d of %d queries spilled on several threads; lower the limit", spills, rounds)
	}
}

// A tied window over more rows than its allowance holds must spill at the same point under any limit.
func TestOneThreadSpillsAlike(t *testing.T) {
	const sql = `SELECT sum(hash(i, before)) % 1000000007 AS digest FROM (
		SELECT i, lag(i) OVER (PARTITION BY i % 64 ORDER BY hash(i) % 3) AS before, padding
		FROM (SELECT i, repeat('x', 1000) || i AS padding FROM range(300000) r(i))
	) WHERE before <> length(padding)`
	f := folder{t.TempDir(), map[string]string{}}
	roomy, tight := f.build(t, machine{2, 4e9}, "garden", sql, ""), f.build(t, machine{2, 100e6}, "garden", sql, "")
	if roomy.Tables[0].Blob != tight.Tables[0].Blob || !roomy.spilled || len(roomy.OneThread) != 1 {
		t.Errorf("with room: %+v\nwithout: %+v", roomy, tight)
	}
}

func TestOneThreadGetsAsMuchMemoryAsItsShare(t *testing.T) {
	// A list cannot spill, and this one needs more than the first allowance. The second is above the share.
	const sql = `SELECT sum(length(l[-1])) AS n, max(s) AS s
		FROM (SELECT list(repeat('x', 1000) || i) AS l, stddev(i) AS s FROM range(150000) r(i))`
	f := folder{t.TempDir(), map[string]string{}}
	if got := f.build(t, machine{2, 260e6}, "garden", sql, ""); len(got.OneThread) != 1 || got.Tables[0].Rows != 1 {
		t.Errorf("it made %+v", got)
	}
}

// These need no allowance, so they spill only where memory is short.
func TestGroupsKeepTheirOrderUnderASpill(t *testing.T) {
	const sql = `SELECT sum(hash(g, f, l, a, t) % 1000003) AS digest FROM (
		SELECT hash(i) % 200000 AS g, first(i) AS f, last(i) AS l, list(i) AS a, string_agg(i) AS t, first(repeat('x', 200) || i) AS padding
		FROM range(600000) r(i) GROUP BY g
	) WHERE padding <> ''`
	f := folder{t.TempDir(), map[string]string{}}
	roomy, tight := f.build(t, machine{2, 4e9}, "garden", sql, ""), f.build(t, machine{2, 150e6}, "garden", sql, "")
	if roomy.Tables[0].Blob != tight.Tables[0].Blob || roomy.spilled || !tight.spilled {
		t.Errorf("with room: %+v\nwithout: %+v", roomy, tight)
	}
}

func TestWideSumsFitWhereTwoThreadsCannot(t *testing.T) {
	var sums []string
	for i := range 20 {
		sums = append(sums, fmt.Sprintf("sum(i / %d)", i+1))
	}
	sql := "SELECT count(*) AS n, max(s) AS s FROM (SELECT " + strings.Join(sums, " + ") + " AS s FROM range(200000) r(i) GROUP BY hash(i))"
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	attempts := 0
	err := Query{SQL: sql, Memory: 120e6}.Run(t.Context(), func(r Result) error {
		attempts++
		counts, err := r.Conn.Strings(t.Context(), "SELECT n, s::VARCHAR "+r.Query)
		if err == nil && counts[0] != "200000" {
			t.Errorf("it counted %s", counts)
		}
		return err
	})
	if err != nil || attempts == 1 {
		t.Errorf("after %d attempts: %v", attempts, err)
	}
}

func TestChecksAndParametersOnAnyThreads(t *testing.T) {
	const sql = "CREATE TEMP TABLE s AS SELECT DISTINCT hash(i) % 5000 AS z FROM range(9000) r(i); SELECT 1 AS one"
	f := folder{t.TempDir(), map[string]string{}}
	for spec, threads := range map[string]int{
		`tables: {t: {checks: [{sql: "FROM s GROUP BY z HAVING sum(z / 3) < 0"}]}}`: 4,
		`tables: {t: {checks: [{sql: "FROM s QUALIFY z < lag(z) OVER ()"}]}}`:       1,
		`parameters: {N: {sql: "SELECT count(*) > 0 FROM s"}}`:                      4,
		`parameters: {N: {sql: "SELECT list(z) = list(z ORDER BY z) FROM s"}}`:      1,
	} {
		got := f.build(t, machine{threads: 4}, "garden", sql, spec)
		if answer, asked := got.Answers["N"]; got.threads != threads || asked && answer != "true" {
			t.Errorf("%s ran on %d threads, and gave %v", spec, got.threads, got.Answers)
		}
	}
}

func TestACollationKeepsAStepOnOneThread(t *testing.T) {
	const sql = "CREATE TABLE t AS SELECT c COLLATE nocase AS c FROM (VALUES ('a'), ('A')) v(c), range(2)"
	f := folder{t.TempDir(), map[string]string{}}
	if got := f.build(t, machine{threads: 4}, "garden", sql, ""); got.threads != 1 || len(got.OneThread) != 1 {
		t.Errorf("it made %+v", got)
	}
}

func TestAFileKeepsItsOrderAndItsBytesOnAnyThreads(t *testing.T) {
	f := folder{t.TempDir(), map[string]string{}}
	var text strings.Builder
	text.WriteString("id,note\n")
	for i := range 200_000 { // DuckDB reads this in three slices.
		fmt.Fprintf(&text, "%d,row %s\n", -i, strings.Repeat("x", i%170))
	}
	file := dataset.File{Name: "t.csv", Blob: store.Sum([]byte(text.String()))}
	snapshot := &dataset.Manifest{URI: "snapshot://demo/latest/t.csv", Snapshot: &dataset.Snapshot{File: file}}
	dir, err := f.Stage(snapshot.URI)
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, file.Name), []byte(text.String()), 0o666)
	}
	if err != nil {
		t.Fatal(err)
	}
	const sql = "FROM snapshot.t WHERE id % 7 <> 0"
	const spec = `tables: {t: {checks: [{sql: "FROM t QUALIFY id >= lag(id) OVER ()"}]}}`
	want := f.build(t, machine{threads: 1}, "meadow", sql, spec, snapshot)
	for _, on := range []machine{{threads: 8}, {2, 150e6}} {
		got := f.build(t, on, "meadow", sql, spec, snapshot)
		if got.Tables[0].Blob != want.Tables[0].Blob || len(got.OneThread) > 0 {
			t.Errorf("on %+v it made %+v, and on one thread %+v", on, got, want)
		}
	}
}

package sqlstep

import (
	"slices"
	"strings"
	"testing"

	"github.com/etl/etl/internal/executor/sqlstep/sqltext"
	"github.com/etl/etl/internal/platform/duck"
)

func stepWorker(t *testing.T) *worker {
	t.Helper()
	w, err := newWorker(t.Context(), t.TempDir(), 0, true)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = w.close() })
	return w
}

// refusal runs SQL beside a table t, and returns why it failed, or "".
func refusal(t *testing.T, w *worker, sql string) string {
	err := w.transaction(t.Context(), func() error {
		const table = "CREATE TABLE t AS SELECT 'a' AS k, 1 AS v, DATE '2000-01-01' AS born, 2 AS sample, 3 AS age, 4 AS now;"
		for _, st := range sqltext.Split("f", table+sql, 1) {
			if err := refuseUnrepeatableSources(st); err != nil {
				return err
			}
			if err := w.Exec(t.Context(), st.Text); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		return ""
	}
	return cause(err)
}

// A new DuckDB may bring new functions, and must change every table key.
func TestEngineKnowsItsDuckDB(t *testing.T) {
	w := stepWorker(t)
	if version, err := w.Strings(t.Context(), "SELECT version()"); err != nil || version[0] != duck.Version {
		t.Errorf("duck.Version is %s, but DuckDB says %v, %v", duck.Version, version, err)
	}
	names, err := w.Strings(t.Context(), "SELECT DISTINCT function_name FROM duckdb_functions() WHERE stability <> 'CONSISTENT'")
	if err != nil || len(names) < 20 {
		t.Fatal(names, err)
	}
	// These give the same values every time. The last two need a sequence, which no step can create.
	harmless := []string{"error", "current_database", "current_schema", "current_schemas", "in_search_path", harmonize,
		"setseed", "sleep_ms", "write_log", "nextval", "currval"}
	for _, name := range names {
		if slices.Contains(harmless, name) {
			continue
		}
		call := name + "()"
		if name == "stats" {
			call = "stats(v)"
		}
		got := refusal(t, w, "SELECT "+call+" FROM t")
		if !slices.ContainsFunc([]string{readsClock, isRandom, readsMachine}, func(why string) bool { return strings.HasSuffix(got, why) }) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestEverySystemViewIsRefused(t *testing.T) {
	w := stepWorker(t)
	views, err := w.Strings(t.Context(), `SELECT DISTINCT if(schema_name = 'information_schema', schema_name || '.', '') || view_name
		FROM duckdb_views() WHERE internal`)
	if err != nil || len(views) < 20 {
		t.Fatal(views, err)
	}
	for _, view := range views {
		for _, sql := range []string{"FROM " + view, "SELECT 1 FROM t JOIN t u ON true, " + view} {
			if got := refusal(t, w, sql); !strings.Contains(got, readsMachine) {
				t.Errorf("%s: got %q", sql, got)
			}
		}
	}
}

func TestUnrepeatableSQLIsRefused(t *testing.T) {
	w := stepWorker(t)
	for reason, statements := range map[string][]string{
		isRandom: {
			"SELECT DISTINCT ON (k) random() FROM t",
			`SELECT "random"()`,
			"SELECT system.main.RANDOM ()",
			"SELECT list_transform([1], lambda x: x + random())",
			"SELECT (SELECT max(v + random()) FROM t u WHERE u.k = t.k) FROM t",
			"FROM t ORDER BY random()",
			"FROM t LIMIT (random() * 2)::INT",
			"SELECT TRY(uuid())",
			"CREATE TABLE u (id UUID DEFAULT uuidv7())",
			"ALTER TABLE t ADD COLUMN r DOUBLE DEFAULT random()",
			"INSERT INTO t (v) VALUES (random())",
			"UPDATE t SET v = random()",
			"DELETE FROM t WHERE random() < 0.5",
			"CREATE MACRO noisy(x) AS x + random(); SELECT noisy(1)",
			"CREATE MACRO shuffled(name) AS TABLE FROM query_table(name) ORDER BY random(); FROM shuffled('t')",
			"CREATE VIEW u AS SELECT gen_random_uuid(); FROM u",
			"PIVOT t ON k USING sum(v * random())",
		},
		readsClock: {
			"SELECT current_date", "SELECT current_time", "SELECT current_timestamp", "SELECT localtime", "SELECT localtimestamp",
			"SELECT DISTINCT ON (k) current_date FROM t",
			"SELECT main.now()",
			"SELECT ago(INTERVAL 1 DAY)",
			"SELECT pg_catalog.pg_postmaster_start_time()",
			"SELECT age(born) FROM t",
			"SELECT age(born::TIMESTAMPTZ) FROM t",
			"SELECT born.age() FROM t",
			"FROM range(2000, year(today()))",
			"CREATE MACRO old(d) AS age(d); SELECT old(born) FROM t",
		},
		readsMachine: {
			"SELECT current_setting('threads')",
			"FROM query('SELECT 1')",
			"FROM pg_settings",
			"FROM t, pg_catalog.pg_settings",
			"FROM duckdb_databases",
			"FROM t, system.main.duckdb_memory()",
			"FROM t JOIN glob('*') ON true",
		},
		isUnseeded: {
			"FROM t USING SAMPLE 10",
			"FROM t USING SAMPLE .5%",
			"FROM t TABLESAMPLE 10%",
			"FROM t TABLESAMPLE reservoir(10%)",
			"FROM t USING SAMPLE 10% (system, 377)",
			"FROM t USING SAMPLE 10% (bernoulli)",
			"FROM t TABLESAMPLE (10%) REPEATABLE (1)",
			"SELECT (FROM t SELECT v USING SAMPLE reservoir(1)), 2",
			"PIVOT (FROM t USING SAMPLE 1) ON k USING sum(v)",
		},
	} {
		for _, sql := range statements {
			if got := refusal(t, w, sql); !strings.Contains(got, reason) {
				t.Errorf("%s: got %q, want %q", sql, got, reason)
			}
		}
	}
}

func TestNamesLikeUnrepeatableFunctionsAreAccepted(t *testing.T) {
	w := stepWorker(t)
	for _, sql := range []string{
		"SELECT age(born, born), born.age(born), age, now, 'now()' FROM t -- random()",
		`SELECT "current_date", localtime FROM (SELECT 1 AS current_date, 2 AS localtime)`,
		"SELECT 1 AS random, 2 AS tablesample, k GLOB ('a*') FROM t",
		"WITH stats(a) AS (SELECT 1), query(b) AS (SELECT 2) FROM stats, query",
		"FROM (VALUES (1)) age(a), t today(b), t query(c)",
		"CREATE TABLE stats (a INT); INSERT INTO stats (a) SELECT 1 AS localtime",
		"CREATE MACRO today() AS DATE '2020-01-01'; SELECT today()",
		"PIVOT t ON k USING sum(sample)",
		"SELECT a, pg_type, max(u.pg_index) FROM (VALUES (1, 2, 3)) u(a, pg_type, pg_index) GROUP BY a, pg_type",
		"SELECT column_name FROM (DESCRIBE t)",
		"FROM t USING SAMPLE reservoir(5 ROWS) REPEATABLE (1)",
		"FROM t USING SAMPLE 10.5% (bernoulli, 377)",
	} {
		if got := refusal(t, w, sql); got != "" {
			t.Errorf("%s: %s", sql, got)
		}
	}
}

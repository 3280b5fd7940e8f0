package sqlstep

import (
	"slices"
	"testing"

	"github.com/etl/etl/internal/executor/sqlstep/sqltext"
	"github.com/etl/etl/internal/platform/duck"
)

func refused(sql string) bool { return refuseUnrepeatable(sqltext.Split("f", sql, 1)[0]) != nil }

// A new DuckDB may bring new functions, and must change every table key.
func TestEngineKnowsItsDuckDB(t *testing.T) {
	conn, err := duck.Open(t.Context(), duck.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	if version, err := conn.Strings(t.Context(), "SELECT version()"); err != nil || version[0] != duck.Version {
		t.Errorf("duck.Version is %s, but DuckDB says %v, %v", duck.Version, version, err)
	}
	names, err := conn.Strings(t.Context(), `SELECT DISTINCT function_name FROM duckdb_functions()
		WHERE stability <> 'CONSISTENT' OR regexp_matches(macro_definition, 'now\(|current_timestamp|random\(|uuid')`)
	if err != nil || len(names) < 20 {
		t.Fatal(names, err)
	}
	harmless := []string{"error", "current_database", "current_schema", "current_schemas", "in_search_path"}
	for _, name := range names {
		if !slices.Contains(harmless, name) && !refused("SELECT "+name+"()") {
			t.Errorf("%s is not refused", name)
		}
	}
}

func TestUnrepeatableSQL(t *testing.T) {
	for sql, want := range map[string]bool{
		"SELECT system.main.NOW ()":                        true,
		`SELECT "random"()`:                                true,
		"SELECT current_localtimestamp()":                  true,
		"SELECT age(born) FROM t":                          true,
		"CREATE MACRO d() AS current_date":                 true,
		"CREATE MACRO d() AS now()":                        true,
		"SELECT now() AS t":                                true,
		"WITH stats(a) AS (SELECT 1) FROM stats":           false,
		"FROM (VALUES (1)) age(a), t AS today(b)":          false,
		"INSERT INTO stats (a) SELECT 1 AS localtime":      false,
		"SELECT born.age() FROM t":                         true,
		"FROM t USING SAMPLE 10":                           true,
		"FROM t TABLESAMPLE 10%":                           true,
		"FROM query('SELECT now()')":                       true,
		"SELECT age(died, born), age, now, 'now()' FROM t": false,
		"FROM t USING SAMPLE reservoir(5) REPEATABLE (1)":  false,
		"FROM t USING SAMPLE 10% (system, 377)":            true,
		"FROM t TABLESAMPLE (10%) REPEATABLE (1)":          true,
		"FROM t USING SAMPLE 10% (bernoulli, 377)":         false,
		"SELECT t.current_date FROM t -- random()":         false,
	} {
		if refused(sql) != want {
			t.Errorf("%s: refused is %v", sql, !want)
		}
	}
}

package sqlstep

import (
	"strings"

	"github.com/etl/etl/internal/executor/sqlstep/sqltext"
	"github.com/etl/etl/internal/platform/yamlfile"
)

// refuseUnrepeatable finds what would make the same inputs give other tables
// at another time or place. A test holds this to DuckDB's own list of functions.
func refuseUnrepeatable(st sqltext.Statement) error {
	for i, t := range st.Tokens {
		name := t.Name()
		call, isCall := st.CallAt(i)
		why := ""
		switch {
		case t.Is("tablesample") || t.Is("sample") && st.At(i-1).Is("using") && !st.Has("pivot", "pivot_wider"):
			if !seeded(st, i) {
				why = "picks other rows each time; give it a seed and the method reservoir or bernoulli, as in USING SAMPLE reservoir(100 ROWS) REPEATABLE (1)"
			}
		case declares(st, i):
		case isClockKeyword(name) && !st.At(i-1).Is("."):
			why = readsClock + ". A column of this name needs its table, as in t." + name
		case isCall && name == "age":
			if operands := len(call.Args); operands == 0 || operands == 1 && !st.At(i-1).Is(".") {
				why = readsClock
			}
		case isCall:
			why = unrepeatable(name)
		}
		if why != "" {
			return yamlfile.Errorf(st.File, t.Line, "%s %s", name, why)
		}
	}
	return nil
}

// declares reports whether the i-th token is a name being given, perhaps with a list of columns.
func declares(st sqltext.Statement, i int) bool {
	before := st.At(i - 1)
	if before.Is("as") {
		kind, _, _ := created(st)
		body := (kind == "macro" || kind == "function") && before.Depth == 0 && st.At(i-2).Is(")")
		return !body
	}
	call, listed := st.CallAt(i)
	return listed && (before.Is("table", "view", "into", ")") || st.At(call.Last+1).Is("as") && st.At(call.Last+2).Is("(", "materialized", "not"))
}

const readsClock = "reads the clock, so the same commit would give other tables tomorrow; take the date from the data, as in max(date), or write it out"

func isClockKeyword(name string) bool {
	switch name {
	case "current_date", "current_time", "current_timestamp", "localtime", "localtimestamp":
		return true
	}
	return false
}

func unrepeatable(function string) string {
	switch function {
	case "now", "today", "ago", "get_current_time", "get_current_timestamp", "transaction_timestamp",
		"current_localtime", "current_localtimestamp", "current_date", "pg_conf_load_time", "pg_postmaster_start_time":
		return readsClock
	case "random", "setseed", "uuid", "uuidv4", "uuidv7", "gen_random_uuid", "nextval", "currval":
		return "gives other values each time; derive one from the data, as in hash(country) or row_number()"
	case "current_setting", "current_query", "current_query_id", "current_transaction_id", "current_connection_id", "txid_current",
		"stats", "write_log", "sleep_ms", "getenv", "glob", "query", "json_execute_serialized_sql", "checkpoint", "force_checkpoint",
		"enable_logging", "enable_profiling", "enable_peg_parser", "truncate_duckdb_logs", "read_duckdb":
	default:
		if !strings.HasPrefix(function, "duckdb_") && !strings.HasPrefix(function, "pragma_") {
			return ""
		}
	}
	return "reaches outside the step's inputs; a step reads only what the DAG declares"
}

// seeded reports whether the sample clause at token i has REPEATABLE (n) or (method, n),
// and names a method that heeds it. The system method, the default for percentages, does not.
func seeded(st sqltext.Statement, i int) bool {
	depth, method := st.At(i).Depth, false
	for j := i + 1; st.At(j).Depth > depth || st.At(j).Depth == depth && !st.At(j).Is(",", "join", "where", "union"); j++ {
		named := st.At(j).Is("bernoulli", "reservoir")
		if method = method || named; method && st.At(j).Is("repeatable") || named && st.At(j+1).Is(",") {
			return true
		}
	}
	return false
}

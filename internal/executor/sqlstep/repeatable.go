package sqlstep

import (
	"errors"
	"slices"
	"strings"

	"github.com/etl/etl/internal/executor/sqlstep/sqltext"
	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/platform/yamlfile"
)

// These are the reasons why the same inputs would give other tables at another time or place.
const (
	readsClock = "reads the clock, so the same commit would give other tables tomorrow; " +
		"take the date from the data, as in max(date), or write it out"
	isRandom     = "gives other values each time; derive one from the data, as in hash(country) or row_number()"
	readsMachine = "reaches outside the step's inputs; a step reads only what the DAG declares"
	isUnseeded   = "picks other rows each time; give it a seed and the method reservoir or bernoulli, " +
		"as in USING SAMPLE reservoir(100 ROWS) REPEATABLE (1)"
)

// unrepeatable is a set of scalar functions that have the same parameters, and the same reason to be refused.
type unrepeatable struct {
	reason     string
	parameters []duck.Type
	names      []string
}

// unrepeatableFunctions is compared with DuckDB's own list by a test.
func unrepeatableFunctions() []unrepeatable {
	return []unrepeatable{
		{readsClock, nil, []string{"now", "today", "current_date", "get_current_time", "get_current_timestamp",
			"transaction_timestamp", "current_localtime", "current_localtimestamp"}},
		{readsClock, []duck.Type{duck.Timestamp}, []string{"age"}},
		{readsClock, []duck.Type{duck.TimestampTZ}, []string{"age"}},
		{isRandom, nil, []string{"random", "uuid", "uuidv4", "uuidv7", "gen_random_uuid"}},
		{readsMachine, nil, []string{"current_query", "current_query_id", "current_transaction_id",
			"current_connection_id", "txid_current"}},
		{readsMachine, []duck.Type{duck.Text}, []string{"current_setting"}},
		{readsMachine, []duck.Type{duck.Any}, []string{"stats"}},
	}
}

// disableUnrepeatable leaves it to DuckDB's binder to find the calls. Only the binder
// sees them all: a serialised plan lacks those that were folded into constants, as in
// range(year(now())), and some statements have no plan that can be serialised.
func disableUnrepeatable(conn *duck.Conn) error {
	var errs []error
	for _, group := range unrepeatableFunctions() {
		for _, name := range group.names {
			errs = append(errs, conn.Disable(name, group.parameters...))
		}
	}
	return errors.Join(errs...)
}

// unrepeatableCall rewords a message of DuckDB's that is about a disabled function. It returns "" for any other.
func unrepeatableCall(message string) string {
	name := duck.DisabledIn(message)
	for _, group := range unrepeatableFunctions() {
		if slices.Contains(group.names, name) {
			// Authors know get_current_timestamp by its keyword.
			return strings.TrimPrefix(name, "get_") + " " + group.reason
		}
	}
	return ""
}

// lineOfCall finds the function that a message says is disabled, for where DuckDB
// gives no position, as with keywords. Failing that, it is the statement's line.
func lineOfCall(st sqltext.Statement, message string) int {
	function := duck.DisabledIn(message)
	for _, t := range st.Tokens {
		if name := t.Name(); name != "" && slices.Contains([]string{name, "get_" + name, "current_" + name}, function) {
			return t.Line
		}
	}
	return st.Line
}

// refuseUnrepeatableSources finds what cannot be disabled in the database: samples and table functions.
// Both have a fixed place in the grammar, and a macro can hide neither, since its text is checked too.
func refuseUnrepeatableSources(st sqltext.Statement) error {
	for i, t := range st.Tokens {
		switch {
		case startsSample(st, i) && !isSeeded(st, i):
			return yamlfile.Errorf(st.File, t.Line, "%s %s", t.Name(), isUnseeded)
		case isOutsideTableFunction(t.Name()) && st.CallsTableFunctionAt(i):
			return yamlfile.Errorf(st.File, t.Line, "%s %s", t.Name(), readsMachine)
		case isSystemView(t.Name()) && namesTable(st, i):
			return yamlfile.Errorf(st.File, t.Line, "%s %s. For a table's columns, use FROM (DESCRIBE name)", t.Name(), readsMachine)
		}
	}
	return nil
}

// namesTable reports whether token i names a table in a FROM clause, and not a column such as pg_type.
func namesTable(st sqltext.Statement, i int) bool {
	before, clause := st.At(i-1), st.At(st.Clause(i))
	if clause.Depth != st.At(i).Depth && before.Is(",") {
		return false // It is among an alias's columns, or a function's arguments.
	}
	followsJoin := clause.Is("on") && before.Is(",")
	return followsJoin || clause.Is("from", "join") && before.Is("from", "join", ",", ".")
}

func isOutsideTableFunction(name string) bool {
	switch name {
	case "glob", "query", "json_execute_serialized_sql", "read_duckdb", "checkpoint", "force_checkpoint",
		"enable_logging", "enable_profiling", "enable_peg_parser", "truncate_duckdb_logs":
		return true
	}
	return strings.HasPrefix(name, "duckdb_") || strings.HasPrefix(name, "pragma_")
}

// isSystemView reports whether a name is one of DuckDB's views of itself, or a schema of those. They show its settings,
// the temporary paths of the inputs, and what earlier steps did to it. A test compares the list with DuckDB's own.
func isSystemView(name string) bool {
	return slices.Contains([]string{
		"information_schema", "pg_catalog", "pragma_database_list",
		"duckdb_columns", "duckdb_constraints", "duckdb_databases", "duckdb_indexes", "duckdb_logs", "duckdb_schemas",
		"duckdb_tables", "duckdb_types", "duckdb_views",
		"pg_am", "pg_attrdef", "pg_attribute", "pg_class", "pg_collation", "pg_constraint", "pg_database", "pg_depend",
		"pg_description", "pg_enum", "pg_index", "pg_indexes", "pg_namespace", "pg_prepared_statements", "pg_proc",
		"pg_sequence", "pg_sequences", "pg_settings", "pg_tables", "pg_tablespace", "pg_type", "pg_views",
		"sqlite_master", "sqlite_schema", "sqlite_temp_master", "sqlite_temp_schema",
	}, name)
}

// startsSample tells a sample clause from a name by what follows: a size, or a method and its bracket.
func startsSample(st sqltext.Statement, i int) bool {
	usingSample := st.At(i-1).Is("using") && st.At(i).Is("sample")
	if !usingSample && !st.At(i).Is("tablesample") {
		return false
	}
	size := i + 1
	if st.At(size).Name() != "" && st.At(size+1).Is("(") && !st.At(size).IsNumber() {
		size++
	}
	if st.At(size).Is("(") {
		size++
	}
	return st.At(size).IsNumber() || st.At(size).Is(".")
}

// isSeeded reports whether the sample clause at token i has REPEATABLE (n) or (method, n),
// and names a method that heeds it. The system method, the default for percentages, does not.
func isSeeded(st sqltext.Statement, i int) bool {
	var hasMethod, hasSeed bool
	for j := i + 1; ; j++ {
		t := st.At(j)
		isMethod := t.Name() == "bernoulli" || t.Name() == "reservoir"
		inBrackets := t.Depth > st.At(i).Depth
		inClause := isMethod || inBrackets || t.IsNumber() || t.Is("(", ")", ".", "%", "percent", "rows", "repeatable")
		if !inClause || t.Depth < st.At(i).Depth {
			return hasMethod && hasSeed
		}
		hasMethod = hasMethod || isMethod
		hasSeed = hasSeed || t.Is("repeatable", ",")
	}
}

package duck

import (
	"database/sql/driver"
	"errors"
	"regexp"

	"github.com/duckdb/duckdb-go/v2"
)

// Type is the type of a function's parameter.
type Type = duckdb.Type

// The types of the parameters that callers name.
const (
	Any         = duckdb.TYPE_ANY
	Text        = duckdb.TYPE_VARCHAR
	Timestamp   = duckdb.TYPE_TIMESTAMP
	TimestampTZ = duckdb.TYPE_TIMESTAMP_TZ
)

// Mapping adds a SQL function from text to text; null gives null. It is called from any
// thread and, if it is volatile, only for the rows that reach it in the query as written.
func (c *Conn) Mapping(name string, volatile bool, f func(string) string) error {
	return c.register(name, []Type{Text}, Text, volatile, func(in []driver.Value) (any, error) { return f(in[0].(string)), nil })
}

// Predicate adds a SQL function from text to a boolean; null gives null.
func (c *Conn) Predicate(name string, f func(string) bool) error {
	return c.register(name, []Type{Text}, duckdb.TYPE_BOOLEAN, false, func(in []driver.Value) (any, error) { return f(in[0].(string)), nil })
}

// Disable makes every statement fail to bind if it calls the built-in scalar
// function that has this name and these parameters. DuckDB cannot drop such a
// function, so this adds a twin with another result type, and DuckDB refuses to
// choose between the two.
func (c *Conn) Disable(name string, parameters ...Type) error {
	refuse := func([]driver.Value) (any, error) { return nil, errors.New(name + " is disabled") }
	return c.register(name, parameters, duckdb.TYPE_BLOB, false, refuse)
}

// DisabledIn returns the disabled function that a message of DuckDB's is about, or "".
func DisabledIn(message string) string {
	match := regexp.MustCompile(`(?s)Could not choose a best candidate function.*\b(\w+)\([^()]*\) -> BLOB`).FindStringSubmatch(message)
	if match == nil {
		return ""
	}
	return match[1]
}

func (c *Conn) register(name string, parameters []Type, result Type, volatile bool, row duckdb.RowExecutorFn) error {
	var types []duckdb.TypeInfo
	for _, t := range append([]Type{result}, parameters...) {
		info, err := duckdb.NewTypeInfo(t)
		if err != nil {
			return err
		}
		types = append(types, info)
	}
	config := duckdb.ScalarFuncConfig{ResultTypeInfo: types[0], InputTypeInfos: types[1:], Volatile: volatile}
	return duckdb.RegisterScalarUDF(c.Conn, name, &function{config, row})
}

type function struct {
	config duckdb.ScalarFuncConfig
	row    duckdb.RowExecutorFn
}

func (f *function) Config() duckdb.ScalarFuncConfig { return f.config }

func (f *function) Executor() duckdb.ScalarFuncExecutor {
	return duckdb.ScalarFuncExecutor{RowExecutor: f.row}
}

package duck

import (
	"context"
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

// Disable makes every statement fail to bind if it calls the built-in scalar
// function that has this name and these parameters. DuckDB cannot drop such a
// function, so this adds a twin with another result type, and DuckDB refuses to
// choose between the two.
func (c *Conn) Disable(name string, parameters ...Type) error {
	refuse := func(context.Context, *duckdb.ChunkIteratorState) error { return errors.New(name + " is disabled") }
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

func (c *Conn) register(name string, parameters []Type, result Type, volatile bool, batch duckdb.ChunkContextExecutorFn) error {
	var types []duckdb.TypeInfo
	for _, t := range append([]Type{result}, parameters...) {
		info, err := duckdb.NewTypeInfo(t)
		if err != nil {
			return err
		}
		types = append(types, info)
	}
	config := duckdb.ScalarFuncConfig{ResultTypeInfo: types[0], InputTypeInfos: types[1:], Volatile: volatile}
	return duckdb.RegisterScalarUDF(c.Conn, name, &function{config, batch})
}

type function struct {
	config duckdb.ScalarFuncConfig
	batch  duckdb.ChunkContextExecutorFn
}

func (f *function) Config() duckdb.ScalarFuncConfig { return f.config }

func (f *function) Executor() duckdb.ScalarFuncExecutor {
	return duckdb.ScalarFuncExecutor{ChunkContextExecutor: f.batch}
}

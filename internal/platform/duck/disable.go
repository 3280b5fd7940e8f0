package duck

import (
	"database/sql/driver"
	"errors"
	"regexp"

	"github.com/duckdb/duckdb-go/v2"
)

// Type is the type of a function's parameter.
type Type = duckdb.Type

// The types that Disable has been needed for.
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
	result, err := duckdb.NewTypeInfo(duckdb.TYPE_BLOB)
	if err != nil {
		return err
	}
	twin := &function{
		config: duckdb.ScalarFuncConfig{ResultTypeInfo: result},
		row:    func([]driver.Value) (any, error) { return nil, errors.New(name + " is disabled") },
	}
	for _, parameter := range parameters {
		info, err := duckdb.NewTypeInfo(parameter)
		if err != nil {
			return err
		}
		twin.config.InputTypeInfos = append(twin.config.InputTypeInfos, info)
	}
	return duckdb.RegisterScalarUDF(c.Conn, name, twin)
}

// DisabledIn returns the disabled function that a message of DuckDB's is about, or "".
func DisabledIn(message string) string {
	match := regexp.MustCompile(`(?s)Could not choose a best candidate function.*\b(\w+)\([^()]*\) -> BLOB`).FindStringSubmatch(message)
	if match == nil {
		return ""
	}
	return match[1]
}

package duck

import (
	"database/sql/driver"

	"github.com/duckdb/duckdb-go/v2"
)

// Mapping adds a SQL function from text to text; null gives null. It is called
// for every row that reaches it in the query as written, from any thread.
func (c *Conn) Mapping(name string, f func(string) string) error {
	return register(c, name, duckdb.TYPE_VARCHAR, true, f)
}

// Predicate adds a SQL function from text to a boolean; null gives null.
func (c *Conn) Predicate(name string, f func(string) bool) error {
	return register(c, name, duckdb.TYPE_BOOLEAN, false, f)
}

func register[T string | bool](c *Conn, name string, result duckdb.Type, volatile bool, f func(string) T) error {
	in, err := duckdb.NewTypeInfo(duckdb.TYPE_VARCHAR)
	if err != nil {
		return err
	}
	out, err := duckdb.NewTypeInfo(result)
	if err != nil {
		return err
	}
	return duckdb.RegisterScalarUDF(c.Conn, name, &function{
		config: duckdb.ScalarFuncConfig{InputTypeInfos: []duckdb.TypeInfo{in}, ResultTypeInfo: out, Volatile: volatile},
		row:    func(values []driver.Value) (any, error) { return f(values[0].(string)), nil },
	})
}

type function struct {
	config duckdb.ScalarFuncConfig
	row    duckdb.RowExecutorFn
}

func (f *function) Config() duckdb.ScalarFuncConfig { return f.config }

func (f *function) Executor() duckdb.ScalarFuncExecutor {
	return duckdb.ScalarFuncExecutor{RowExecutor: f.row}
}

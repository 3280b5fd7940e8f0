// Package sqltype classifies the names of DuckDB's types. It is apart from duck
// so that code which only reads manifests links no database.
package sqltype

import (
	"slices"
	"strings"
)

// IsInteger reports whether a type's name is that of a whole number.
func IsInteger(name string) bool {
	return slices.Contains([]string{"TINYINT", "SMALLINT", "INTEGER", "BIGINT", "HUGEINT"}, strings.TrimPrefix(name, "U"))
}

// IsFloat reports whether a type's name is that of a floating-point number.
func IsFloat(name string) bool { return name == "DOUBLE" || name == "FLOAT" }

// IsNumber reports whether a type's name is that of any number.
func IsNumber(name string) bool {
	return IsInteger(name) || IsFloat(name) || strings.HasPrefix(name, "DECIMAL") && !strings.HasSuffix(name, "]")
}

// IsTimestamp reports whether a type's name is that of a date with a time, of any precision.
func IsTimestamp(name string) bool {
	return strings.HasPrefix(name, "TIMESTAMP") && !strings.HasSuffix(name, "]")
}

package history

import (
	"fmt"
	"slices"
	"strings"

	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/platform/sqltype"
)

// commonColumns lists every column of some releases, each in a type that holds all its values. The first release sets the order.
func commonColumns(releases ...[]duck.Column) (common []duck.Column) {
	for _, c := range slices.Concat(releases...) {
		if at := indexOf(common, c.Name); at >= 0 {
			common[at].Type = commonType(common[at].Type, c.Type)
		} else {
			common = append(common, c)
		}
	}
	return common
}

func indexOf(columns []duck.Column, name string) int {
	return slices.IndexFunc(columns, func(c duck.Column) bool { return strings.EqualFold(c.Name, name) })
}

func commonType(a, b string) string {
	isMoment := func(name string) bool { return name == "DATE" || name == "TIMESTAMP" }
	switch {
	case a == b:
		return a
	case sqltype.IsInteger(a) && sqltype.IsInteger(b):
		return "BIGINT"
	case sqltype.IsNumber(a) && sqltype.IsNumber(b):
		return "DOUBLE"
	case isMoment(a) && isMoment(b):
		return "TIMESTAMP"
	}
	return "VARCHAR"
}

// asCommon returns the SELECT list that gives one release the common columns. Those that it lacks are null.
func asCommon(own, common []duck.Column) string {
	var list []string
	for _, c := range common {
		value := "NULL"
		if indexOf(own, c.Name) >= 0 {
			value = duck.Ident(c.Name)
		}
		list = append(list, fmt.Sprintf("%s::%s AS %s", value, c.Type, duck.Ident(c.Name)))
	}
	return strings.Join(list, ", ")
}

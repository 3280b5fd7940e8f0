package readopts

import (
	"reflect"
	"slices"
	"testing"
)

func TestTablesInheritTheKeysThatTheyDoNotSet(t *testing.T) {
	zero, two := 0, 2
	o := Options{
		Layout: Layout{Sheet: "Data", Header: &two, Missing: []string{"-"}},
		Tables: map[string]Layout{"a": {Range: "A:C"}, "b": {Sheet: "Other", Header: &zero, Missing: []string{}}},
	}
	want := map[string]Layout{
		"a": {Sheet: "Data", Range: "A:C", Header: &two, Missing: []string{"-"}},
		"b": {Sheet: "Other", Header: &zero, Missing: []string{}},
	}
	if got := o.Layouts("unused"); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestKeysNamesThoseThatAreSet(t *testing.T) {
	zero := 0
	l := Layout{Header: &zero, DateFormat: "excel", Missing: []string{}}
	if got := l.Keys(); !slices.Equal(got, []string{"header", "date_format"}) {
		t.Errorf("got %v", got)
	}
}

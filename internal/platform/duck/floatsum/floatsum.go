// Package floatsum makes DuckDB's own sums and means of floats exact, and so free of the order of rows.
//
// It swaps the callbacks of the DOUBLE overloads in a database's catalog, so that names, types, plans
// and messages stay DuckDB's. DuckDB's C API cannot do this job: it cannot replace or overload a built-in
// aggregate, and those that it adds read past their states in whole-partition windows and repeat the first
// value in streaming ones.
//
// By the same means it mends last(x), which DuckDB gets wrong after a spill.
package floatsum

/*
#cgo CXXFLAGS: -std=c++17
#include <stdlib.h>
#include "glue.h"
*/
import "C"

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/etl/etl/internal/platform/exact"
)

// mirrored is the DuckDB that duckdb_layout.hpp was compared with. Any other might take the callbacks in the wrong
// places and add wrongly, so it is refused. docs/development.md says what to do before changing this.
const mirrored = "v1.5.6"

// This compiles only if DuckDB reserves the right room for each sum.
var _ [C.sizeof_sum_state]byte = [unsafe.Sizeof(exact.Sum{})]byte{}

// Install changes the database of a duckdb_connection, which must be in a transaction.
// The change outlasts the transaction, and nothing else may be using the database.
// It refuses any linked version of DuckDB but the one whose layouts it mirrors.
func Install(connection unsafe.Pointer, linked string) error {
	if linked != mirrored {
		return fmt.Errorf("this etl was built with DuckDB %s, but its exact sums are written for %s; "+
			"build it with the version in its go.mod, or follow \"Upgrading DuckDB\" in docs/development.md", linked, mirrored)
	}
	isMean := map[string]bool{
		"sum": false, "fsum": false, "kahan_sum": false, "sumkahan": false,
		"avg": true, "mean": true, "favg": true,
	}
	for name, mean := range isMean {
		text := C.CString(name)
		replaced := C.floatsum_replace(connection, text, C.bool(mean))
		C.free(unsafe.Pointer(text))
		if !replaced {
			return fmt.Errorf("cannot make %s exact in this build of DuckDB; build etl with the version in its go.mod", name)
		}
	}
	if !C.floatsum_mend_last(connection) {
		return errors.New("cannot mend last() in this build of DuckDB; build etl with the version in its go.mod")
	}
	return nil
}

// element points into an array that C owns.
func element[T any](array *T, index uint64) *T {
	return (*T)(unsafe.Add(unsafe.Pointer(array), uintptr(index)*unsafe.Sizeof(*array)))
}

// place says where a row's value is among a column's values.
func place(c C.column, row uint64) uint64 {
	if c.selection == nil {
		return row
	}
	return uint64(*element(c.selection, row))
}

func isValid(c C.column, place uint64) bool {
	return c.validity == nil || *element(c.validity, place/64)>>(place%64)&1 != 0
}

func sumAt(states C.column, row uint64) *exact.Sum {
	return *element((**exact.Sum)(states.values), place(states, row))
}

//export floatsumAddEach
func floatsumAddEach(states, input C.column, count uint64) {
	for row := range count {
		if i := place(input, row); isValid(input, i) {
			sumAt(states, row).Add(*element((*float64)(input.values), i))
		}
	}
}

//export floatsumAddAll
func floatsumAddAll(state unsafe.Pointer, input C.column, count uint64) {
	for row := range count {
		if i := place(input, row); isValid(input, i) {
			(*exact.Sum)(state).Add(*element((*float64)(input.values), i))
		}
	}
}

//export floatsumMerge
func floatsumMerge(targets, sources C.column, count uint64) {
	for row := range count {
		sumAt(targets, row).Merge(sumAt(sources, row))
	}
}

// floatsumFinish writes the results, lists the rows whose sums took no value, and returns how many those are.
//
//export floatsumFinish
func floatsumFinish(states C.column, isMean C.bool, results *float64, emptyRows *C.uint64_t, count uint64) (empty uint64) {
	for row := range count {
		switch sum := sumAt(states, row); {
		case sum.Count() == 0:
			*element(emptyRows, empty) = C.uint64_t(row)
			empty++
		case bool(isMean):
			*element(results, row) = sum.Mean()
		default:
			*element(results, row) = sum.Total()
		}
	}
	return empty
}

//export floatsumRelease
func floatsumRelease(states C.column, count uint64) {
	for row := range count {
		sumAt(states, row).Release()
	}
}

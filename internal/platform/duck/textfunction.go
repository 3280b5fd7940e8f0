package duck

import (
	"context"
	"reflect"
	"strings"
	"unsafe"

	"github.com/duckdb/duckdb-go/v2"
	"github.com/duckdb/duckdb-go/v2/mapping"
)

// Mapping adds a SQL function from text to text; null gives null. It is called from any thread, once for each
// distinct text in a batch of rows and, if it is volatile, only for the rows that reach it in the query as written.
func (c *Conn) Mapping(name string, volatile bool, f func(string) string) error {
	return c.register(name, []Type{Text}, Text, volatile, func(_ context.Context, batch *duckdb.ChunkIteratorState) error {
		writer, err := duckdb.GetVectorWriter[string](batch.GetResultVector())
		if err != nil {
			return err
		}
		return eachDistinct(batch, resultCells[mapping.StringT](batch), func(row int, text string) error {
			return writer.Set(row, f(text))
		})
	})
}

// Predicate adds a SQL function from text to a boolean; null gives null. It is called as a Mapping is.
func (c *Conn) Predicate(name string, f func(string) bool) error {
	return c.register(name, []Type{Text}, duckdb.TYPE_BOOLEAN, false, func(_ context.Context, batch *duckdb.ChunkIteratorState) error {
		results := resultCells[bool](batch)
		return eachDistinct(batch, results, func(row int, text string) error {
			results[row] = f(text)
			return nil
		})
	})
}

// eachDistinct has fill write the result of the first row that holds each text, and copies it to the other such rows.
// A cell of long text only points at its bytes, which belong to the whole batch, so it can be copied too.
func eachDistinct[Cell any](batch *duckdb.ChunkIteratorState, results []Cell, fill func(row int, text string) error) error {
	column, err := batch.GetInputChunk().GetVector(0)
	if err != nil {
		return err
	}
	texts, err := duckdb.GetVectorView[string](column)
	if err != nil {
		return err
	}
	firstRows := map[string]int{}
	for row := range results {
		text, valid, err := texts.GetValueBorrowed(row)
		if err != nil {
			return err
		}
		if !valid {
			continue // The driver makes its result null.
		}
		if first, seen := firstRows[text]; seen {
			results[row] = results[first]
			continue
		}
		firstRows[text] = row
		// DuckDB reuses the text's bytes for the next batch, and fill may keep it.
		if err := fill(row, strings.Clone(text)); err != nil {
			return err
		}
	}
	return nil
}

// resultCells is the memory of a batch's result. The driver does not export it, and
// its own way to write a cell costs two calls into C, which is most of a function's time.
func resultCells[Cell any](batch *duckdb.ChunkIteratorState) []Cell {
	memory := reflect.ValueOf(batch).Elem().FieldByName("output").Elem().FieldByName("dataPtr").UnsafePointer()
	return unsafe.Slice((*Cell)(memory), batch.GetInputChunk().GetSize())
}

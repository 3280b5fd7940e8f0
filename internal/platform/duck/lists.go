package duck

import (
	"context"
	"errors"
	"unsafe"

	bindings "github.com/duckdb/duckdb-go-bindings"
)

// Source is a column for AppendColumns.
type Source struct {
	name    string
	element bindings.Type
	isList  bool
	// fill writes n rows, starting with the row from, to a vector.
	fill func(vector bindings.Vector, from, n int) error
}

// BigInts is a column of BIGINT.
func BigInts(name string, cell func(row int) int64) Source {
	return Source{name, bindings.TypeBigInt, false, func(vector bindings.Vector, from, n int) error {
		target := cells[int64](vector, n)
		for i := range target {
			target[i] = cell(from + i)
		}
		return nil
	}}
}

// IntegerLists is a column of INTEGER[]. In every column of lists, nil is null.
func IntegerLists(name string, cell func(row int) []int32) Source {
	return lists(name, bindings.TypeInteger, cell, copyNumbers)
}

// DoubleLists is a column of DOUBLE[].
func DoubleLists(name string, cell func(row int) []float64) Source {
	return lists(name, bindings.TypeDouble, cell, copyNumbers)
}

// TextLists is a column of VARCHAR[].
func TextLists(name string, cell func(row int) []string) Source {
	return lists(name, bindings.TypeVarchar, cell, func(child bindings.Vector, _ int) func(int, []string) {
		return func(offset int, texts []string) {
			for i, text := range texts {
				bindings.VectorAssignStringElement(child, bindings.IdxT(offset+i), text)
			}
		}
	})
}

func copyNumbers[T int32 | float64](child bindings.Vector, size int) func(int, []T) {
	target := cells[T](child, size)
	return func(offset int, numbers []T) { copy(target[offset:], numbers) }
}

// listCell is duckdb_list_entry: where a list's elements are in the vector's child.
type listCell struct{ offset, length uint64 }

// lists makes a column of lists. writer is given the child once it has room for size elements.
func lists[T any](
	name string, element bindings.Type, cell func(row int) []T, writer func(child bindings.Vector, size int) func(offset int, list []T),
) Source {
	return Source{name, element, true, func(vector bindings.Vector, from, n int) error {
		bindings.VectorEnsureValidityWritable(vector)
		valid := unsafe.Slice((*uint64)(bindings.VectorGetValidity(vector)), (n+63)/64)
		entries := cells[listCell](vector, n)
		size := 0
		for i := range entries {
			list := cell(from + i)
			entries[i] = listCell{uint64(size), uint64(len(list))}
			size += len(list)
			if list == nil {
				valid[i/64] &^= 1 << (i % 64)
			}
		}
		if bindings.ListVectorReserve(vector, bindings.IdxT(size)) == bindings.StateError ||
			bindings.ListVectorSetSize(vector, bindings.IdxT(size)) == bindings.StateError {
			return errors.New("DuckDB has no room for the lists of " + name)
		}
		write := writer(bindings.ListVectorGetChild(vector), size)
		for i, entry := range entries {
			write(int(entry.offset), cell(from+i))
		}
		return nil
	}}
}

// AppendColumns is Append for many lists, each of which it copies at once. Other columns of the table get their defaults.
func (c *Conn) AppendColumns(ctx context.Context, table string, rows int, columns ...Source) error {
	return c.native(ctx, func(conn bindings.Connection) error {
		var appender bindings.Appender
		defer bindings.AppenderDestroy(&appender)
		failure := func() error { return errors.New(bindings.AppenderError(appender)) }
		if bindings.AppenderCreate(conn, "", table, &appender) == bindings.StateError {
			return failure()
		}
		for _, column := range columns {
			if bindings.AppenderAddColumn(appender, column.name) == bindings.StateError {
				return failure()
			}
		}
		chunk := newChunk(columns)
		defer bindings.DestroyDataChunk(&chunk)
		capacity := int(bindings.VectorSize())
		for from := 0; from < rows; from += capacity {
			n := min(capacity, rows-from)
			bindings.DataChunkReset(chunk)
			for i, column := range columns {
				if err := column.fill(bindings.DataChunkGetVector(chunk, bindings.IdxT(i)), from, n); err != nil {
					return err
				}
			}
			bindings.DataChunkSetSize(chunk, bindings.IdxT(n))
			if bindings.AppendDataChunk(appender, chunk) == bindings.StateError {
				return failure()
			}
		}
		if bindings.AppenderClose(appender) == bindings.StateError {
			return failure()
		}
		return nil
	})
}

func newChunk(columns []Source) bindings.DataChunk {
	types := make([]bindings.LogicalType, len(columns))
	for i, column := range columns {
		types[i] = bindings.CreateLogicalType(column.element)
		if column.isList {
			element := types[i]
			types[i] = bindings.CreateListType(element)
			bindings.DestroyLogicalType(&element)
		}
	}
	chunk := bindings.CreateDataChunk(types)
	for i := range types {
		bindings.DestroyLogicalType(&types[i])
	}
	return chunk
}

package duck

import (
	"context"
	"errors"
	"reflect"
	"unsafe"

	bindings "github.com/duckdb/duckdb-go-bindings"
)

// native calls f with the connection as DuckDB's C interface knows it, which the driver keeps to itself.
// What f runs is interrupted when ctx ends.
func (c *Conn) native(ctx context.Context, f func(bindings.Connection) error) error {
	return c.Raw(func(driverConn any) error {
		field := reflect.ValueOf(driverConn).Elem().FieldByName("conn")
		conn := bindings.Connection{Ptr: field.FieldByName("Ptr").UnsafePointer()}
		interrupted := make(chan struct{})
		stop := context.AfterFunc(ctx, func() {
			bindings.Interrupt(conn)
			close(interrupted)
		})
		err := f(conn)
		if stop() {
			return err
		}
		<-interrupted // The connection must outlive that call.
		return ctx.Err()
	})
}

// Chunk is some rows of a result, in DuckDB's own memory.
type Chunk struct {
	Rows int
	data bindings.DataChunk
}

// Stream runs a query that gives no nulls, and calls each with its rows in order. The driver would hold the whole
// result outside the memory limit, and allocate for every cell. each must not use the connection, or keep the chunk.
func (c *Conn) Stream(ctx context.Context, query string, each func(Chunk) error) error {
	return c.native(ctx, func(conn bindings.Connection) error {
		var statement bindings.PreparedStatement
		defer bindings.DestroyPrepare(&statement)
		if bindings.Prepare(conn, query, &statement) == bindings.StateError {
			return errors.New(bindings.PrepareError(statement))
		}
		var pending bindings.PendingResult
		defer bindings.DestroyPending(&pending)
		if bindings.PendingPreparedStreaming(statement, &pending) == bindings.StateError {
			return errors.New(bindings.PendingError(pending))
		}
		// Starting a query makes DuckDB forget an earlier interruption.
		if err := ctx.Err(); err != nil {
			return err
		}
		var result bindings.Result
		defer bindings.DestroyResult(&result)
		if bindings.ExecutePending(pending, &result) == bindings.StateError {
			return errors.New(bindings.ResultError(&result))
		}
		return fetchAll(ctx, &result, each)
	})
}

func fetchAll(ctx context.Context, result *bindings.Result, each func(Chunk) error) error {
	for ctx.Err() == nil {
		data := bindings.FetchChunk(*result)
		if data.Ptr == nil {
			break
		}
		chunk := Chunk{int(bindings.DataChunkGetSize(data)), data}
		err := errors.New("a streamed query gave a null")
		if !chunk.hasNull() {
			err = each(chunk)
		}
		bindings.DestroyDataChunk(&data)
		if err != nil {
			return err
		}
	}
	// A query that fails midway ends like one that has no more rows.
	if message := bindings.ResultError(result); message != "" {
		return errors.New(message)
	}
	return ctx.Err()
}

func (c Chunk) hasNull() bool {
	for column := range bindings.DataChunkGetColumnCount(c.data) {
		mask := (*uint64)(bindings.VectorGetValidity(bindings.DataChunkGetVector(c.data, column)))
		if mask == nil {
			continue
		}
		words := unsafe.Slice(mask, (c.Rows+63)/64)
		for row := range c.Rows {
			if words[row/64]>>(row%64)&1 == 0 {
				return true
			}
		}
	}
	return false
}

// Numbers returns a column of INTEGER, BIGINT or DOUBLE, whichever T is. It is valid as long as the chunk.
func Numbers[T int32 | int64 | float64](c Chunk, column int) []T {
	return cells[T](bindings.DataChunkGetVector(c.data, bindings.IdxT(column)), c.Rows)
}

func cells[T any](vector bindings.Vector, n int) []T {
	return unsafe.Slice((*T)(bindings.VectorGetData(vector)), n)
}

// textCell is duckdb_string_t: a length, and then either a short text or a prefix and a pointer.
type textCell struct {
	length uint32
	inline [12]byte
}

func (t *textCell) bytes() []byte {
	if int(t.length) <= len(t.inline) {
		return t.inline[:t.length]
	}
	return unsafe.Slice(*(**byte)(unsafe.Pointer(&t.inline[4])), t.length)
}

// Texts returns a copy of a column of VARCHAR.
func (c Chunk) Texts(column int) []string {
	source := cells[textCell](bindings.DataChunkGetVector(c.data, bindings.IdxT(column)), c.Rows)
	texts := make([]string, c.Rows)
	last := ""
	for i := range source {
		// Neighbours are often the same, and then share their bytes.
		if text := source[i].bytes(); string(text) != last {
			last = string(text)
		}
		texts[i] = last
	}
	return texts
}

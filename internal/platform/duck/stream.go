package duck

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"reflect"
	"slices"
	"strings"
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
	return c.stream(ctx, query, func(chunk Chunk) error {
		if chunk.hasNull() {
			return errors.New("a streamed query gave a null")
		}
		return each(chunk)
	})
}

// StreamText is EachRow for a result of any size, whose columns are all VARCHAR. row must not use the connection.
func (c *Conn) StreamText(ctx context.Context, query string, row func(cells []sql.NullString) error) error {
	return c.stream(ctx, query, func(chunk Chunk) error {
		width := int(bindings.DataChunkGetColumnCount(chunk.data))
		rows := make([]sql.NullString, chunk.Rows*width)
		for column := range width {
			vector := bindings.DataChunkGetVector(chunk.data, bindings.IdxT(column))
			texts, valid := cells[textCell](vector, chunk.Rows), validityOf(vector, chunk.Rows)
			for i := range texts {
				if !valid.isNull(i) {
					rows[i*width+column] = sql.NullString{String: string(texts[i].bytes()), Valid: true}
				}
			}
		}
		for one := range slices.Chunk(rows, width) {
			if err := row(one); err != nil {
				return err
			}
		}
		return nil
	})
}

func (c *Conn) stream(ctx context.Context, query string, each func(Chunk) error) error {
	err := c.fetch(ctx, query, each)
	// A thread that fails interrupts the others, and a stream may then report only that interruption.
	// The same query reports the cause when it runs to its end with no stream.
	if err != nil && ctx.Err() == nil && strings.HasPrefix(err.Error(), "INTERRUPT Error") {
		return cmp.Or(c.Exec(ctx, "EXPLAIN ANALYZE "+query), err)
	}
	return err
}

func (c *Conn) fetch(ctx context.Context, query string, each func(Chunk) error) error {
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
		err := each(Chunk{int(bindings.DataChunkGetSize(data)), data})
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

// validity has a bit for each row of a vector, which is clear for a null. It is nil where there is none.
type validity []uint64

func validityOf(vector bindings.Vector, rows int) validity {
	mask := (*uint64)(bindings.VectorGetValidity(vector))
	if mask == nil {
		return nil
	}
	return unsafe.Slice(mask, (rows+63)/64)
}

func (v validity) isNull(row int) bool { return v != nil && v[row/64]>>(row%64)&1 == 0 }

func (c Chunk) hasNull() bool {
	for column := range bindings.DataChunkGetColumnCount(c.data) {
		valid := validityOf(bindings.DataChunkGetVector(c.data, column), c.Rows)
		for row := 0; valid != nil && row < c.Rows; row++ {
			if valid.isNull(row) {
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

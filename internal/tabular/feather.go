package tabular

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/etl/etl/internal/platform/csvcell"
	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/platform/unpack"
)

// readFeather keeps the types that the files state.
func (o *opener) readFeather(ctx context.Context, parts []part, sourceColumn string) (Table, error) {
	return o.stackTyped(ctx, parts, sourceColumn, o.featherRows)
}

// featherRows copies a file as CSV, since DuckDB reads Arrow only with an extension that it would have to download.
func (o *opener) featherRows(ctx context.Context, p part) (t typedFile, err error) {
	if head, _ := readHead(p.path, 4); head == "FEA1" {
		return t, fmt.Errorf("%s: %w: it is Feather version 1. Save it again with pyarrow, or read it in a script step",
			p.label, ErrNotTabular)
	}
	f, err := os.Open(p.path)
	if err != nil {
		return t, err
	}
	defer f.Close()
	// arrow-go trusts the offsets in a file, and panics at wrong ones.
	defer func() {
		if fault := recover(); fault != nil {
			err = damaged(p.label, "Feather", fmt.Errorf("%v", fault))
		}
	}()
	if err := checkFeatherFooter(f); err != nil {
		return t, damaged(p.label, "Feather", err)
	}
	reader, err := ipc.NewFileReader(f, ipc.WithAllocator(boundedAllocator{memory.NewGoAllocator(), o.size}))
	if err != nil {
		return t, damaged(p.label, "Feather", err)
	}
	defer reader.Close()
	var positional []duck.Column // The file's own names may be empty or repeated.
	for i, field := range reader.Schema().Fields() {
		t.columns = append(t.columns, duck.Column{Name: field.Name, Type: featherType(field.Type)})
		t.refs = append(t.refs, "c"+strconv.Itoa(i))
		positional = append(positional, duck.Column{Name: t.refs[i], Type: t.columns[i].Type})
	}
	if len(t.columns) == 0 || len(t.columns) > maxColumns {
		return t, fmt.Errorf("%s: it has %d columns, and a table has from 1 to %d; read it in a script step",
			p.label, len(t.columns), maxColumns)
	}
	var file csvFile
	file.path, err = o.save(func(out io.Writer) error {
		w := bufio.NewWriterSize(out, 256<<10)
		for i := range reader.NumRecords() {
			batch, err := reader.RecordBatch(i)
			if err != nil {
				return damaged(p.label, "Feather", err)
			}
			t.rows += batch.NumRows()
			if err := cmp.Or(o.writeBatch(w, batch, &file), ctx.Err()); err != nil {
				return err
			}
		}
		return w.Flush()
	})
	t.from = " FROM " + file.read(positional)
	return t, err
}

// boundedAllocator refuses a buffer that a file of this size cannot hold. Running out of memory would end the process.
type boundedAllocator struct {
	memory.Allocator
	fileSize int64
}

func (a boundedAllocator) Allocate(size int) []byte {
	a.check(size)
	return a.Allocator.Allocate(size)
}

func (a boundedAllocator) Reallocate(size int, b []byte) []byte {
	a.check(size)
	return a.Allocator.Reallocate(size, b)
}

func (a boundedAllocator) check(size int) {
	if size > unpack.MaxInMemory || unpack.Check(a.fileSize, int64(size), 1) != nil {
		panic(errors.New("a buffer unpacks to more than the limit"))
	}
}

func (o *opener) writeBatch(w io.Writer, batch arrow.RecordBatch, file *csvFile) error {
	columns := batch.Columns()
	var appenders []appender
	for _, values := range columns {
		appenders = append(appenders, appenderOf(values))
	}
	var line []byte
	for i := range int(batch.NumRows()) {
		line = line[:0]
		for _, appendValue := range appenders {
			line = append(appendValue(line, i), ',')
		}
		line[len(line)-1] = '\n'
		file.longest = max(file.longest, len(line))
		file.size += int64(len(line))
		if _, err := w.Write(line); err != nil {
			return err
		}
		if i%1024 == 0 {
			if err := o.checkUnpacked(file.size / 16); err != nil { // Text is longer than what it was unpacked from.
				return err
			}
		}
	}
	return nil
}

// featherType returns the DuckDB type that holds every value of an Arrow type.
func featherType(t arrow.DataType) string {
	switch t := t.(type) {
	case *arrow.DictionaryType:
		return featherType(t.ValueType)
	case *arrow.TimestampType:
		return typeTimestamp
	case arrow.DecimalType:
		if t.GetPrecision() > 0 && t.GetPrecision() <= 38 && t.GetScale() >= 0 && t.GetScale() <= t.GetPrecision() {
			return fmt.Sprintf("DECIMAL(%d,%d)", t.GetPrecision(), t.GetScale())
		}
	case arrow.NestedType:
		return typeJSON
	}
	return cmp.Or(map[arrow.Type]string{
		arrow.BOOL: typeBoolean, arrow.INT8: "TINYINT", arrow.INT16: "SMALLINT", arrow.INT32: "INTEGER", arrow.INT64: typeInteger,
		arrow.UINT8: "UTINYINT", arrow.UINT16: "USMALLINT", arrow.UINT32: "UINTEGER", arrow.UINT64: "UBIGINT",
		arrow.FLOAT16: "FLOAT", arrow.FLOAT32: "FLOAT", arrow.FLOAT64: typeNumber,
		arrow.DATE32: typeDate, arrow.DATE64: typeDate, arrow.TIME32: "TIME", arrow.TIME64: "TIME",
	}[t.ID()], typeText)
}

// appender adds the value in row i of a column to a line of CSV. A null adds nothing.
type appender func(line []byte, i int) []byte

func appenderOf(values arrow.Array) appender {
	appendValue := valueAppender(values)
	if values.NullN() == 0 {
		return appendValue
	}
	return func(line []byte, i int) []byte {
		if values.IsNull(i) || values.DataType().ID() == arrow.NULL {
			return line
		}
		return appendValue(line, i)
	}
}

func valueAppender(values arrow.Array) appender {
	switch a := values.(type) {
	case *array.Dictionary:
		appendEntry := appenderOf(a.Dictionary())
		return func(line []byte, i int) []byte { return appendEntry(line, a.GetValueIndex(i)) }
	case *array.Int64:
		return func(line []byte, i int) []byte { return strconv.AppendInt(line, a.Value(i), 10) }
	case *array.Float64:
		return func(line []byte, i int) []byte { return strconv.AppendFloat(line, a.Value(i), 'g', -1, 64) }
	case *array.Timestamp:
		unit := a.DataType().(*arrow.TimestampType).Unit
		return func(line []byte, i int) []byte {
			return a.Value(i).ToTime(unit).AppendFormat(line, time.DateTime+".999999")
		}
	case *array.Decimal128:
		scale := a.DataType().(*arrow.Decimal128Type).Scale
		return func(line []byte, i int) []byte { return append(line, a.Value(i).ToString(scale)...) }
	}
	return func(line []byte, i int) []byte {
		return csvcell.AppendQuoted(line, strings.ToValidUTF8(values.ValueStr(i), "\uFFFD"))
	}
}

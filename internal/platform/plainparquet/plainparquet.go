// Package plainparquet hands typed rows to DuckDB as a Parquet file with no compression, dictionary
// or ranges of values, which several goroutines may fill at once. It is for scratch files, and not for storage.
//
// The library gives the file's structures. Its own writer, even column by column and with no statistics, takes ten
// times the CPU time: 0.39 s against 0.04 s for the values of 100 MB of CSV, which take 0.7 s to parse.
package plainparquet

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

const magic = "PAR1"

// Column has one of DuckDB's types VARCHAR, JSON, BOOLEAN, BIGINT, DOUBLE, DATE and TIMESTAMP.
type Column struct{ Name, Type string }

// Writer writes one file. It is safe for concurrent use.
type Writer struct {
	out    io.WriterAt
	fields []format.SchemaElement

	mu       sync.Mutex
	end      int64
	sections map[int][]format.RowGroup
}

// NewWriter starts a file.
func NewWriter(out io.WriterAt, columns []Column) (*Writer, error) {
	w := &Writer{out: out, end: int64(len(magic)), sections: map[int][]format.RowGroup{}}
	for _, c := range columns {
		field, err := fieldOf(c)
		if err != nil {
			return nil, err
		}
		w.fields = append(w.fields, field)
	}
	_, err := out.WriteAt([]byte(magic), 0)
	return w, err
}

func fieldOf(c Column) (format.SchemaElement, error) {
	field := format.SchemaElement{Name: c.Name, RepetitionType: thrift.New(format.Optional)}
	switch c.Type {
	case "VARCHAR":
		field.Type, field.ConvertedType = thrift.New(format.ByteArray), thrift.New(deprecated.UTF8)
	case "JSON":
		field.Type, field.ConvertedType = thrift.New(format.ByteArray), thrift.New(deprecated.Json)
	case "BOOLEAN":
		field.Type = thrift.New(format.Boolean)
	case "BIGINT":
		field.Type = thrift.New(format.Int64)
	case "DOUBLE":
		field.Type = thrift.New(format.Double)
	case "DATE":
		field.Type, field.ConvertedType = thrift.New(format.Int32), thrift.New(deprecated.Date)
	case "TIMESTAMP":
		field.Type, field.ConvertedType = thrift.New(format.Int64), thrift.New(deprecated.TimestampMicros)
	default:
		return field, fmt.Errorf("column %s: the type %s cannot be written", c.Name, c.Type)
	}
	return field, nil
}

// NewRows returns no rows of the file's columns.
func (w *Writer) NewRows() *Rows { return &Rows{Columns: make([]Values, len(w.fields))} }

// Write adds rows to the end of a section, and empties them. A reader gets
// the sections in the order of their numbers, whichever was written first.
func (w *Writer) Write(section int, rows *Rows) error {
	if rows.count == 0 {
		return nil
	}
	group := format.RowGroup{NumRows: int64(rows.count)}
	var pieces [][]byte
	for i, field := range w.fields {
		values := &rows.Columns[i]
		levels := values.levels(rows.count)
		// The library writes a count of nulls even if none is given, and DuckDB would trust a zero in IS NULL.
		statistics := format.Statistics{NullCount: int64(len(values.nulls))}
		header, err := pageHeader(rows.count, len(levels)+len(values.plain), statistics)
		if err != nil {
			return err
		}
		pieces = append(pieces, header, levels, values.plain)
		size := int64(len(header) + len(levels) + len(values.plain))
		group.Columns = append(group.Columns, format.ColumnChunk{MetaData: format.ColumnMetaData{
			Type: field.Type.V, Encoding: []format.Encoding{format.Plain, format.RLE}, PathInSchema: []string{field.Name},
			NumValues: group.NumRows, TotalUncompressedSize: size, TotalCompressedSize: size, DataPageOffset: group.TotalByteSize,
			Statistics: statistics,
		}})
		group.TotalByteSize += size
		*values = Values{plain: values.plain[:0], nulls: values.nulls[:0]}
	}
	rows.count = 0
	out := bufio.NewWriter(io.NewOffsetWriter(w.out, w.place(section, group)))
	for _, piece := range pieces {
		_, _ = out.Write(piece) // Flush returns the first error.
	}
	return out.Flush()
}

func pageHeader(rows, size int, statistics format.Statistics) ([]byte, error) {
	return thrift.Marshal(new(thrift.CompactProtocol), &format.PageHeader{
		Type: format.DataPage, UncompressedPageSize: int32(size), CompressedPageSize: int32(size),
		DataPageHeader: thrift.New(format.DataPageHeader{
			NumValues: int32(rows), Encoding: format.Plain, DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
			Statistics: statistics,
		}),
	})
}

// place gives a row group the next free bytes of the file, and returns where they start.
func (w *Writer) place(section int, group format.RowGroup) (start int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	start = w.end
	w.end += group.TotalByteSize
	for i := range group.Columns {
		group.Columns[i].MetaData.DataPageOffset += start
	}
	w.sections[section] = append(w.sections[section], group)
	return start
}

// Close finishes the file, once every call of Write has returned.
func (w *Writer) Close() error {
	root := format.SchemaElement{Name: "table", NumChildren: thrift.New(int32(len(w.fields)))}
	file := format.FileMetaData{Version: 1, Schema: append([]format.SchemaElement{root}, w.fields...), RowGroups: []format.RowGroup{}}
	for _, section := range slices.Sorted(maps.Keys(w.sections)) {
		for _, group := range w.sections[section] {
			file.RowGroups = append(file.RowGroups, group)
			file.NumRows += group.NumRows
		}
	}
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), &file)
	if err != nil {
		return err
	}
	footer = binary.LittleEndian.AppendUint32(footer, uint32(len(footer)))
	_, err = w.out.WriteAt(append(footer, magic...), w.end)
	return err
}

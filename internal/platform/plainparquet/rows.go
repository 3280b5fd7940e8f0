package plainparquet

import (
	"encoding/binary"
	"math"
	"time"
)

// Rows are rows that have not been written yet. Each column gets one value or null, and then comes [Rows.End].
type Rows struct {
	Columns []Values
	count   int
}

// End finishes a row.
func (r *Rows) End() { r.count++ }

// Size is about the number of bytes that the rows take.
func (r *Rows) Size() (bytes int) {
	for i := range r.Columns {
		bytes += len(r.Columns[i].plain) + 4*len(r.Columns[i].nulls)
	}
	return bytes
}

// Null adds no value to a column.
func (r *Rows) Null(column int) {
	r.Columns[column].nulls = append(r.Columns[column].nulls, int32(r.count))
}

// Values are those of one column. The method that adds them must be the one for the column's type.
type Values struct {
	plain    []byte  // in Parquet's plain encoding
	nulls    []int32 // the rows that have no value
	booleans int
}

// Text adds a VARCHAR or JSON.
func (v *Values) Text(text string) {
	v.plain = append(binary.LittleEndian.AppendUint32(v.plain, uint32(len(text))), text...)
}

// Integer adds a BIGINT.
func (v *Values) Integer(n int64) { v.plain = binary.LittleEndian.AppendUint64(v.plain, uint64(n)) }

// Number adds a DOUBLE.
func (v *Values) Number(x float64) {
	v.plain = binary.LittleEndian.AppendUint64(v.plain, math.Float64bits(x))
}

// Date adds a DATE, given as its midnight in UTC.
func (v *Values) Date(midnight time.Time) {
	const day = 24 * 60 * 60
	v.plain = binary.LittleEndian.AppendUint32(v.plain, uint32(midnight.Unix()/day))
}

// Timestamp adds a TIMESTAMP, cut to the microsecond.
func (v *Values) Timestamp(t time.Time) { v.Integer(t.UnixMicro()) }

// Boolean adds a BOOLEAN.
func (v *Values) Boolean(isTrue bool) {
	if v.booleans%8 == 0 {
		v.plain = append(v.plain, 0)
	}
	if isTrue {
		v.plain[v.booleans/8] |= 1 << (v.booleans % 8)
	}
	v.booleans++
}

// levels says which of the rows have a value: one run of ones if all do, and otherwise a bit for each.
func (v *Values) levels(rows int) []byte {
	const lengthBytes = 4
	out := make([]byte, lengthBytes)
	if len(v.nulls) == 0 {
		out = append(binary.AppendUvarint(out, uint64(rows)<<1), 1)
	} else {
		size := (rows + 7) / 8
		out = binary.AppendUvarint(out, uint64(size)<<1|1)
		start := len(out)
		for range size {
			out = append(out, 0xFF)
		}
		for _, row := range v.nulls {
			out[start+int(row/8)] &^= 1 << (row % 8)
		}
	}
	binary.LittleEndian.PutUint32(out, uint32(len(out)-lengthBytes))
	return out
}

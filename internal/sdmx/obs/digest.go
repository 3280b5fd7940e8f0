package obs

import (
	"bytes"
	"context"
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/etl/etl/internal/sdmx/period"
)

// Missing tells whether a value is absent, or marked as deliberately missing.
func Missing(text []byte) bool {
	text = bytes.TrimSpace(text)
	return len(text) == 0 || string(text) == "#N/A" || len(text) == 3 && bytes.EqualFold(text, []byte("NaN"))
}

// Number reads a finite decimal number, which may have an exponent.
func Number(text []byte) (float64, bool) {
	if n, ok := shortDecimal(text); ok {
		return n, true
	}
	text = bytes.TrimSpace(text)
	// ParseFloat also takes Inf, NaN, hexadecimal and underscores.
	if slices.ContainsFunc(text, func(c byte) bool { return c > '9' && c|0x20 != 'e' }) {
		return 0, false
	}
	n, err := strconv.ParseFloat(string(text), 64)
	return n, err == nil
}

// shortDecimal is exact: with up to 15 digits, both sides of its division are.
func shortDecimal(text []byte) (float64, bool) {
	negative := len(text) > 0 && text[0] == '-'
	if negative {
		text = text[1:]
	}
	if len(text) == 0 || len(text) > 15 {
		return 0, false
	}
	var digits, scale int64
	for _, c := range text {
		switch {
		case c-'0' <= 9:
			digits, scale = digits*10+int64(c-'0'), scale*10
		case c == '.' && scale == 0 && len(text) > 1:
			scale = 1
		default:
			return 0, false
		}
	}
	n := float64(digits) / float64(max(scale, 1))
	if negative {
		n = -n
	}
	return n, true
}

// Hash digests the rows whatever their order or that of the columns. Extra
// columns and empty cells do not count, nor does the spelling of a number.
// Pins store the result, so it must never change.
func (t *Table) Hash(ctx context.Context) ([]byte, error) {
	var total xxh3.Uint128
	var rows, entries []xxh3.Uint128
	var buf []byte
	err := t.Each(ctx, func(b *Batch) error {
		rows = append(rows[:0], make([]xxh3.Uint128, b.Len)...)
		for column, c := range t.Columns {
			if c.Role == Extra {
				continue
			}
			v := &b.Columns[column]
			entries = append(entries[:0], make([]xxh3.Uint128, v.Entries())...)
			for e := range entries {
				text := v.Entry(e)
				if len(text) == 0 || c.ID == Value && Missing(text) {
					continue
				}
				buf = append(append(append(buf[:0], c.ID...), 0), text...)
				if c.ID == Value {
					if n, ok := Number(text); ok {
						buf = binary.BigEndian.AppendUint64(append(buf[:len(c.ID)], 1), math.Float64bits(n))
					}
				}
				entries[e] = xxh3.Hash128(buf)
			}
			for row, e := range v.Index {
				rows[row].Hi += entries[e].Hi
				rows[row].Lo += entries[e].Lo
			}
		}
		for _, row := range rows {
			// Hashing each row's sum keeps cells from moving between rows unnoticed.
			sum := row.Bytes()
			h := xxh3.Hash128(sum[:])
			total.Hi, total.Lo = total.Hi+h.Hi, total.Lo+h.Lo
		}
		return nil
	})
	sum := total.Bytes()
	return sum[:], err
}

// Summary describes a table.
type Summary struct {
	Rows    int64    // observations, with or without a value
	Filled  []string // the components with a value on some row
	Numbers int64    // values that are numbers
	Sum     float64
	// Oldest and Newest are the periods that start first and last, as written.
	Oldest, Newest string
}

// Summary reads the table once.
func (t *Table) Summary(ctx context.Context) (Summary, error) {
	var s Summary
	var oldest, newest time.Time
	filled := make([]bool, len(t.Columns))
	err := t.Each(ctx, func(b *Batch) error {
		s.Rows += int64(b.Len - bytes.Count(asBytes(b.Actions), []byte{byte(DeleteAbove)}))
		for column, c := range t.Columns {
			v := &b.Columns[column]
			filled[column] = filled[column] || slices.ContainsFunc(v.Index, func(e uint16) bool { return len(v.Entry(int(e))) > 0 })
			switch {
			case c.ID == Value:
				for _, e := range v.Index {
					if n, ok := Number(v.Entry(int(e))); ok {
						s.Numbers, s.Sum = s.Numbers+1, s.Sum+n
					}
				}
			case c.Role == Time:
				v.EachText(func(text []byte) {
					p, ok := period.Parse(string(text))
					if ok && (s.Oldest == "" || p.Start.Before(oldest)) {
						oldest, s.Oldest = p.Start, string(text)
					}
					if ok && (s.Newest == "" || p.Start.After(newest) || p.Start.Equal(newest) && string(text) > s.Newest) {
						newest, s.Newest = p.Start, string(text)
					}
				})
			}
		}
		return nil
	})
	for column, c := range t.Columns {
		if c.Role != Extra && filled[column] {
			s.Filled = append(s.Filled, c.ID)
		}
	}
	return s, err
}

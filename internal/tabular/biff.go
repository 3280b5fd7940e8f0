package tabular

import (
	"encoding/binary"
	"errors"
	"math"
	"unicode/utf16"
)

// The kinds of record that hold an xls workbook's values, by their numbers in Microsoft's [MS-XLS].
const (
	biffFormula      = 0x0006
	biffEnd          = 0x000A
	biffDateSystem   = 0x0022
	biffPassword     = 0x002F
	biffFont         = 0x0031
	biffContinue     = 0x003C
	biffSheet        = 0x0085
	biffPackedRun    = 0x00BD
	biffRichText     = 0x00D6
	biffCellFormat   = 0x00E0
	biffMerges       = 0x00E5
	biffSharedTexts  = 0x00FC
	biffSharedText   = 0x00FD
	biffNumber       = 0x0203
	biffText         = 0x0204
	biffBoolOrError  = 0x0205
	biffFormulaText  = 0x0207
	biffPackedNumber = 0x027E
	biffNumberFormat = 0x041E
	biffBegin        = 0x0809
)

var errShortRecord = errors.New("a record is cut short")

// biff reads the records of a workbook stream. Past the end of a record it gives zeros, and keeps the error.
type biff struct {
	kind int
	data []byte // what is left of the current record
	rest []byte // the records after it
	err  error
}

// next moves to the following record.
func (b *biff) next() bool {
	if b.err != nil {
		return false
	}
	if len(b.rest) < 4 || len(b.rest) < 4+int(binary.LittleEndian.Uint16(b.rest[2:])) {
		b.err = errShortRecord
		return false
	}
	end := 4 + int(binary.LittleEndian.Uint16(b.rest[2:]))
	b.kind, b.data, b.rest = int(binary.LittleEndian.Uint16(b.rest)), b.rest[4:end], b.rest[end:]
	return true
}

// uint reads a number of this many bytes. A long record goes on in the records that follow it.
func (b *biff) uint(size int) (n uint64) {
	for i := range size {
		if !b.refill() {
			return 0
		}
		n |= uint64(b.data[0]) << (8 * i)
		b.data = b.data[1:]
	}
	return n
}

func (b *biff) int(size int) int { return int(b.uint(size)) }

// hasMore reports whether anything is left of the current record, or of one that continues it.
func (b *biff) hasMore() bool {
	isContinued := len(b.rest) >= 2 && binary.LittleEndian.Uint16(b.rest) == biffContinue
	return b.err == nil && (len(b.data) > 0 || isContinued)
}

func (b *biff) refill() bool {
	for len(b.data) == 0 {
		if !b.next() || b.kind != biffContinue {
			b.data, b.err = nil, errShortRecord
			return false
		}
	}
	return true
}

func (b *biff) skip(size int) {
	for size > 0 && b.refill() {
		n := min(size, len(b.data))
		b.data, size = b.data[n:], size-n
	}
}

// packed reads a number that is stored in 30 bits, as an integer or as the top of a float, and perhaps times 100.
func (b *biff) packed() float64 {
	const times100, isInteger = 1, 2
	bits := b.uint(4)
	n := math.Float64frombits(bits &^ 3 << 32)
	if bits&isInteger != 0 {
		n = float64(int32(bits) >> 2)
	}
	if bits&times100 != 0 {
		n /= 100
	}
	return n
}

// fontRun is a part of a text that has a font of its own. The first run's is -1, for the cell's.
type fontRun struct {
	text string
	font int
}

// text reads a text of this many characters, without its fonts.
func (b *biff) text(length int) (text string) {
	for _, run := range b.runs(length) {
		text += run.text
	}
	return text
}

// runs reads a text of this many characters.
func (b *biff) runs(length int) []fontRun {
	const isWide, hasPhonetics, hasFonts = 1, 4, 8
	var fonts, phonetics int
	flags := b.int(1)
	if flags&hasFonts != 0 {
		fonts = b.int(2)
	}
	if flags&hasPhonetics != 0 {
		phonetics = b.int(4)
	}
	var units []uint16
	for len(units) < length && b.err == nil {
		if len(b.data) == 0 {
			flags = b.int(1) // Each continuation says again how wide its characters are.
			continue
		}
		units = append(units, uint16(b.uint(1+flags&isWide)))
	}
	var runs []fontRun
	start, font := 0, -1
	for ; fonts > 0 && b.err == nil; fonts-- {
		end := min(max(b.int(2), start), len(units))
		runs = append(runs, fontRun{string(utf16.Decode(units[start:end])), font})
		start, font = end, b.int(2)
	}
	b.skip(phonetics)
	return append(runs, fontRun{string(utf16.Decode(units[start:])), font})
}

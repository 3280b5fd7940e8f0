package tabular

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"sync"
	"unsafe"

	"github.com/etl/etl/internal/model/readopts"
	"github.com/etl/etl/internal/platform/parallel"
	"github.com/etl/etl/internal/platform/textfile"
)

// A large CSV file is mostly written by a program, and regular: each line below the header is a row.
// Such a file is scanned and converted on all cores. At the first doubt the general path starts over,
// and it alone words errors.

var errIrregular = errors.New("the file needs the general path")

// readRegular returns the table of a regular file, or any error.
func (o *opener) readRegular(ctx context.Context, p part, l readopts.Layout) (Table, error) {
	f, err := os.Open(p.path)
	if err != nil {
		return Table{}, err
	}
	defer f.Close()
	info, err := f.Stat()
	hasFooter := l.Footer != nil && *l.Footer > 0
	changesRows := l.Comment != "" || l.Split != "" || len(l.Flags) > 0 || len(l.Fill) > 0 || l.Sections != ""
	plainLayout := l.Range == "" && l.HeaderRows <= 1 && !hasFooter && !changesRows
	if err != nil || info.Size() < 2*int64(o.blockSize) || !plainLayout || checkText(p) != nil {
		return Table{}, errIrregular
	}
	g, err := o.csvGrid(ctx, p, l)
	if err != nil {
		return Table{}, err
	}
	s := newTableScan(p.label, l)
	src, err := s.addGrid(g, "")
	if err != nil || src.header.at != 1 || len(s.columns) < 2 {
		return Table{}, errIrregular
	}
	scan := &parallelScan{tableScan: s, src: src, blocks: blocks{file: f, left: info.Size(), size: o.blockSize}}
	if err := scan.run(ctx); err != nil {
		return Table{}, err
	}
	if err := s.chooseTypes(); err != nil {
		return Table{}, err
	}
	o.regularTables++
	var stretches []stretch
	for spans := range slices.Chunk(scan.blocks.spans, o.groupSize(len(s.columns))/o.blockSize) {
		stretches = append(stretches, func(yield func(string, row) error) error { return scan.reread(f, spans, yield) })
	}
	return o.writeClean(ctx, s, "", stretches...)
}

// parallelScan is the scan of one file by several goroutines.
type parallelScan struct {
	*tableScan
	src    *source
	blocks blocks

	mu     sync.Mutex
	shapes []shape // of the blocks between the first and the last
}

func (s *parallelScan) run(ctx context.Context) error {
	s.shapes = make([]shape, len(s.columns))
	// The first and last blocks go row by row through the tableScan, which checks for units and notes.
	addRow := func(cells []string) { s.add(s.src, row{in: s.src.header.in, cells: slices.Clone(cells)}) }
	first, err := s.blocks.next(nil)
	if err != nil {
		return err
	}
	if err := s.scanBlock(first, true, addRow); err != nil {
		return err
	}
	workers := parallel.Cores()
	if err := parallel.For(ctx, workers, workers, s.work); err != nil {
		return err
	}
	for i, c := range s.columns {
		// No message needs these examples, as any problem leads to the general path.
		for bit := range c.examples {
			c.examples[bit] = &example{row: s.src.header.row}
		}
		c.seen |= s.shapes[i]
	}
	last, err := s.blocks.last()
	if err != nil {
		return err
	}
	return s.scanBlock(last, false, addRow)
}

func (s *parallelScan) work(ctx context.Context, _ int) error {
	var block []byte
	var count int64
	shapes := make([]shape, len(s.columns), len(s.columns)+16) // the slack keeps workers off each other's cache lines
	for i, c := range s.columns {
		shapes[i] = c.seen
	}
	for ctx.Err() == nil {
		var err error
		block, err = s.blocks.next(block)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		err = s.scanBlock(block, false, func(cells []string) {
			count++
			for i, cell := range cells {
				shapes[i] |= s.columns[i].shapeOf(cell, shapes[i]&text != 0)
			}
		})
		if err != nil {
			return err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.count += count
	for i := range shapes {
		s.shapes[i] |= shapes[i]
	}
	return ctx.Err()
}

// scanBlock yields the rows of a block, as long as they are regular.
func (s *parallelScan) scanBlock(block []byte, isFirst bool, yield func(cells []string)) error {
	if !textfile.IsPlain(block) {
		return errIrregular
	}
	return s.split(block, isFirst, func(cells []string) error {
		if len(cells) != len(s.columns) || s.src.header.repeatedIn(cells) || firstValue(cells) == "" {
			return errIrregular
		}
		yield(cells)
		return nil
	})
}

// reread yields the rows of blocks that have been scanned.
func (s *parallelScan) reread(file io.ReaderAt, spans []span, yield func(origin string, r row) error) error {
	var block []byte
	for _, at := range spans {
		block = slices.Grow(block[:0], at.size)[:at.size]
		if _, err := file.ReadAt(block, at.start); err != nil {
			return err
		}
		if err := s.split(block, at.start == 0, func(cells []string) error { return yield("", row{cells: cells}) }); err != nil {
			return err
		}
	}
	return nil
}

// split yields the records of a block, without the header. They share its memory.
func (s *parallelScan) split(block []byte, isFirst bool, yield func(cells []string) error) error {
	if isFirst {
		block = bytes.TrimPrefix(block, []byte(textfile.Mark))
	}
	sp := splitter{text: unsafe.String(unsafe.SliceData(block), len(block)), delimiter: s.src.delimiter}
	var cells []string
	for isHeader := isFirst; sp.text != ""; isHeader = false {
		var err error
		if cells, err = sp.next(cells[:0]); err != nil {
			return errIrregular
		}
		if isHeader {
			continue
		}
		if err := yield(cells); err != nil {
			return err
		}
	}
	return nil
}

// blocks hands out a file in runs of whole records, and keeps the end for last.
type blocks struct {
	mu    sync.Mutex
	file  io.Reader
	left  int64
	size  int
	carry []byte
	spans []span // of the blocks so far
	end   int64  // of the latest one
}

// span is where a block is in its file.
type span struct {
	start int64
	size  int
}

func (b *blocks) handOut(block []byte) []byte {
	b.spans = append(b.spans, span{b.end, len(block)})
	b.end += int64(len(block))
	return block
}

// last returns what next has left, without the empty lines at the very end.
func (b *blocks) last() ([]byte, error) {
	block, err := io.ReadAll(io.MultiReader(bytes.NewReader(b.carry), b.file))
	return b.handOut(bytes.TrimRight(block, "\r\n")), err
}

// next returns the next block, in buffer. Where quotes are regular, a line break ends a record if an even
// number of them come before it. If a stray one misleads that count, the block ends inside a field, which split refuses.
func (b *blocks) next(buffer []byte) ([]byte, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.left < 2*int64(b.size) {
		return nil, io.EOF
	}
	block := slices.Grow(append(buffer[:0], b.carry...), b.size)[:len(b.carry)+b.size]
	if _, err := io.ReadFull(b.file, block[len(b.carry):]); err != nil {
		return nil, errIrregular
	}
	b.left -= int64(b.size)
	quotes := bytes.Count(block, []byte{'"'})
	for end := len(block); ; {
		cut := bytes.LastIndexByte(block[:end], '\n')
		if cut < 0 {
			return nil, errIrregular
		}
		quotes -= bytes.Count(block[cut:end], []byte{'"'})
		if quotes%2 == 0 {
			b.carry = append(b.carry[:0], block[cut+1:]...)
			return b.handOut(block[:cut+1]), nil
		}
		end = cut
	}
}

package tabular

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/etl/etl/internal/model/readopts"
	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/platform/parallel"
	"github.com/etl/etl/internal/platform/textfile"
)

// A large CSV file is mostly written by a program, and regular. Such a file is
// scanned on all cores and DuckDB reads it where it is. At the first doubt the
// general path starts over, and it alone words errors.

var errIrregular = errors.New("the file needs the general path")

// inPlace returns the table of a regular file, or any error.
func (o *opener) inPlace(ctx context.Context, p part, l readopts.Layout) (Table, error) {
	f, err := os.Open(p.path)
	if err != nil {
		return Table{}, err
	}
	defer f.Close()
	info, err := f.Stat()
	hasFooter := l.Footer != nil && *l.Footer > 0
	changesRows := l.Comment != "" || l.Split != "" || len(l.Flags) > 0 || len(l.Fill) > 0 || l.Sections != ""
	plainLayout := l.Range == "" && l.Encoding == "" && l.HeaderRows <= 1 && !hasFooter && !changesRows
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
	scan.file = csvFile{path: p.path, delimiter: g.delimiter, header: true, size: info.Size()}
	if err := scan.run(ctx); err != nil {
		return Table{}, err
	}
	if err := s.chooseTypes(); err != nil {
		return Table{}, err
	}
	if slices.ContainsFunc(s.columns, func(c *column) bool { return c.seen&untidy != 0 || c.needsRespelling() }) {
		return o.writeClean(ctx, s, "")
	}
	return scan.table(), nil
}

// parallelScan is the scan of one file by several goroutines.
type parallelScan struct {
	*tableScan
	src    *source
	blocks blocks
	file   csvFile

	mu     sync.Mutex
	ends   lineEnds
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
	if err := s.split(bytes.TrimPrefix(first, []byte(textfile.Mark)), true, addRow); err != nil {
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
	last, err := io.ReadAll(io.MultiReader(bytes.NewReader(s.blocks.carry), s.blocks.file))
	if err != nil {
		return err
	}
	// Empty lines at the very end are the only ones that both we and DuckDB skip.
	for _, end := range []string{"\n", "\r\n"} {
		for bytes.HasSuffix(last, []byte(end+end)) {
			last = last[:len(last)-len(end)]
		}
	}
	if err := s.split(last, false, addRow); err != nil {
		return err
	}
	s.file.newline = map[lineEnds]string{endLF: `\n`, endCRLF: `\r\n`}[s.ends]
	if s.file.newline == "" {
		return errIrregular
	}
	return nil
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
		err = s.split(block, false, func(cells []string) {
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

// split yields the records of a block. They share its memory.
func (s *parallelScan) split(block []byte, hasHeader bool, yield func(cells []string)) error {
	if !textfile.IsPlain(block) {
		return errIrregular
	}
	sp := splitter{text: unsafe.String(unsafe.SliceData(block), len(block)), delimiter: s.file.delimiter}
	var cells []string
	longest := 0
	for ; sp.text != ""; hasHeader = false {
		before := len(sp.text)
		var err error
		if cells, err = sp.next(cells[:0]); err != nil {
			return errIrregular
		}
		longest = max(longest, before-len(sp.text))
		switch {
		case hasHeader:
		case len(cells) != len(s.columns) || s.src.header.repeatedIn(cells) || firstValue(cells) == "":
			return errIrregular
		default:
			yield(cells)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ends |= sp.ends
	s.file.longest = max(s.file.longest, longest)
	if sp.lenient {
		return errIrregular
	}
	return nil
}

func (s *parallelScan) table() Table {
	t := s.describe()
	var fields []duck.Column
	var list []string
	for _, c := range s.columns {
		field, value := duck.Column{Name: c.name, Type: c.sqlType}, duck.Ident(c.name)
		typed := c.sqlType != typeText
		hasMissing := c.seen&declared != 0 || typed && c.seen&marker != 0
		if hasMissing {
			none := c.missing
			if typed {
				none = append(markers(), none...)
			}
			field.Type = typeText
			value = fmt.Sprintf("CAST(CASE WHEN %s NOT IN (%s) THEN %[1]s END AS %[3]s) AS %[1]s", value, duck.Literals(none), c.sqlType)
		}
		fields = append(fields, field)
		if c.kept() {
			list = append(list, value)
		}
	}
	t.Query = "SELECT " + strings.Join(list, ", ") + " FROM " + s.file.read(fields)
	return t
}

// blocks hands out a file in runs of whole records, and keeps the end for last.
type blocks struct {
	mu    sync.Mutex
	file  io.Reader
	left  int64
	size  int
	carry []byte
}

// next returns the next block, in buffer. Where quotes are regular, which split checks, a line break
// ends a record if an even number of them come before it.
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
			return block[:cut+1], nil
		}
		end = cut
	}
}

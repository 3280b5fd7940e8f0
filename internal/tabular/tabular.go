// Package tabular turns a file, as its producer published it, into typed tables.
//
// Every format but Parquet becomes rows of text. A first pass over them, the scan,
// collects the shapes of each column's values; those decide its type, or show an
// ambiguity. A second pass writes the typed values as a plain Parquet file for DuckDB.
package tabular

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/etl/etl/internal/model/readopts"
	"github.com/etl/etl/internal/platform/duck"
)

// Limits on one file.
const (
	maxCells    = 50_000_000
	maxColumns  = 16_384 // as in a spreadsheet
	maxRecord   = 16 << 20
	maxDocument = 256 << 20
	maxMatches  = 10_000

	blockSize = 256 << 10

	headRows = 100 // rows in which the header and the delimiter are looked for
	maxNotes = 50  // rows below a table that are taken for notes
)

// ErrNotTabular marks a format that only a script step can read.
var ErrNotTabular = errors.New("not a format that SQL steps read")

// File is a file and the way to read it.
type File struct {
	Path  string // on disk, inside the folder that the connection is confined to
	Label string // how messages name it
	Name  string // the name of its only table
	Ext   string // the extension, without the dot
	Read  readopts.Options

	// NoDescriptor marks a file that cannot be given read keys, such as one beside a step.
	NoDescriptor bool
}

// Table is one table of a file.
type Table struct {
	Name     string
	Query    string            // a SELECT that gives the typed rows in file order
	Columns  []duck.Column     // snake-case names, DuckDB types
	Headings map[string]string // what the file itself calls each column, if it has a header
	Titles   map[string]string // column titles that the file itself carries
	Rows     int64
}

// Open finds the tables of a file, in the order of their names. It writes only
// under scratch, which must outlive the queries, and creates nothing in the database.
func Open(ctx context.Context, conn *duck.Conn, scratch string, f File) ([]Table, error) {
	o := opener{File: f, conn: conn, scratch: scratch, blockSize: blockSize}
	if f.Ext == "sdmx" {
		return o.openSDMX(ctx)
	}
	return o.open(ctx)
}

// opener holds what the tables of one file share.
type opener struct {
	File
	conn      *duck.Conn
	scratch   string
	blockSize int   // of the work that one core takes at a time
	size      int64 // of the file
	unpacked  int64 // bytes that have come out of it so far
	extracted map[string]string
	workbooks map[string]*workbook
	spools    []string // files that are of no use once the tables are found

	regularTables int // how many were read on all cores
}

// start checks the keys, and returns the function that closes what reading opens.
func (o *opener) start() (done func(), err error) {
	if err := Validate(o.Read); err != nil {
		return nil, fmt.Errorf("%s: %w", o.Label, err)
	}
	info, err := os.Stat(o.Path)
	if err != nil {
		return nil, err
	}
	o.size = info.Size()
	o.extracted = map[string]string{}
	o.workbooks = map[string]*workbook{}
	return func() {
		for _, w := range o.workbooks {
			if w.xlsx != nil {
				w.xlsx.archive.Close()
			}
		}
		for _, path := range o.spools {
			os.Remove(path)
		}
	}, nil
}

func (o *opener) open(ctx context.Context) ([]Table, error) {
	done, err := o.start()
	if err != nil {
		return nil, err
	}
	defer done()
	var tables []Table
	layouts := o.Read.Layouts(o.Name)
	for _, name := range slices.Sorted(maps.Keys(layouts)) {
		t, err := o.table(ctx, layouts[name])
		if err != nil && len(o.Read.Tables) > 0 {
			return nil, fmt.Errorf("table %s: %w", name, err)
		} else if err != nil {
			return nil, err
		}
		t.Name = name
		tables = append(tables, t)
	}
	return tables, nil
}

func (o *opener) table(ctx context.Context, l readopts.Layout) (Table, error) {
	parts, err := o.parts(ctx, l)
	if err != nil {
		return Table{}, err
	}
	sourceColumn := l.SourceColumn
	if isGlob(l.Sheet) {
		sourceColumn = cmp.Or(sourceColumn, "sheet")
	} else if isGlob(l.Member) {
		sourceColumn = cmp.Or(sourceColumn, "member")
	}
	first := parts[0].format
	for _, p := range parts {
		eitherIsTyped := first.readTyped != nil || p.format.readTyped != nil
		if eitherIsTyped && p.format.id != first.id {
			return Table{}, fmt.Errorf("%s: %s does not stack with %s; narrow read.member", p.label, p.format.name, first.name)
		}
	}
	if first.readTyped != nil {
		return first.readTyped(o, ctx, parts, sourceColumn)
	}
	if sourceColumn == "" && len(parts) == 1 && first.delimiter != 0 {
		if l.Encoding != "" {
			if parts[0], err = o.asText(ctx, parts[0], l.Encoding); err != nil {
				return Table{}, err
			}
		}
		if t, err := o.readRegular(ctx, parts[0], l); err == nil {
			return t, nil
		}
	}
	s := newTableScan(o.Label, l)
	if err := o.addParts(ctx, s, parts); err != nil {
		return Table{}, err
	}
	if err := s.read(ctx); err != nil {
		return Table{}, err
	}
	if _, taken := s.index[sourceColumn]; taken {
		return Table{}, errSourceColumn(o.Label, sourceColumn)
	}
	if err := s.chooseTypes(); err != nil {
		return Table{}, err
	}
	return o.writeClean(ctx, s, sourceColumn, s.stretches()...)
}

func (o *opener) addParts(ctx context.Context, s *tableScan, parts []part) (err error) {
	for _, p := range parts {
		if p.format.takes("encoding") {
			if p, err = o.asText(ctx, p, s.layout.Encoding); err != nil {
				return err
			}
		}
		if err := p.format.addRows(o, ctx, s, p); err != nil {
			return err
		}
	}
	return nil
}

func errSourceColumn(label, name string) error {
	return fmt.Errorf("%s: it has a column %s already; name the one that says where a row came from with read.source_column",
		label, name)
}

// create makes a new file under scratch.
func (o *opener) create() (*os.File, error) {
	if err := os.MkdirAll(o.scratch, 0o777); err != nil {
		return nil, err
	}
	return os.CreateTemp(o.scratch, "table-")
}

// save writes a new file under scratch and returns its path.
func (o *opener) save(write func(io.Writer) error) (string, error) {
	f, err := o.create()
	if err != nil {
		return "", err
	}
	return f.Name(), errors.Join(write(f), f.Close())
}

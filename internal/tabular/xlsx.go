package tabular

import (
	"archive/zip"
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/flate"

	"github.com/etl/etl/internal/platform/unpack"
)

// workbook is an open spreadsheet file, in one of two formats.
type workbook struct {
	xlsx     *xlsxBook
	xls      *xlsBook
	label    string
	sheets   []string // in order
	hidden   map[string]bool
	texts    []string
	from1904 bool
	styles   []numberStyle
	read     map[string]grid
}

func newWorkbook(label string) *workbook {
	return &workbook{label: label, hidden: map[string]bool{}, read: map[string]grid{}}
}

// addSheets adds the sheets that read.sheet selects.
func (o *opener) addSheets(ctx context.Context, s *tableScan, p part) error {
	w, err := o.workbook(ctx, p)
	if err != nil {
		return err
	}
	grids, names, err := o.grids(ctx, w, s.layout.Sheet)
	if err != nil {
		return err
	}
	for i, g := range grids {
		origin := names[i]
		if isGlob(s.layout.Member) && isGlob(s.layout.Sheet) {
			origin = path.Join(p.member, origin)
		} else if isGlob(s.layout.Member) {
			origin = p.member
		}
		if _, err := s.addGrid(g, origin); err != nil {
			return err
		}
	}
	return nil
}

func (o *opener) workbook(ctx context.Context, p part) (*workbook, error) {
	if w, ok := o.workbooks[p.path]; ok {
		return w, nil
	}
	if p.format.id == "xls" {
		return o.openXLS(p)
	}
	if head, _ := readHead(p.path, 4); head == xlsMagic {
		return nil, fmt.Errorf("%s: %w: it is an old xls workbook, or has a password. "+
			"Set read: {format: xls}, save it without a password, or read it in a script step", p.label, ErrNotTabular)
	}
	archive, err := zip.OpenReader(p.path)
	if err != nil {
		if err := checkText(p); err != nil {
			return nil, err
		}
		return nil, damaged(p.label, "xlsx", err)
	}
	archive.RegisterDecompressor(zip.Deflate, flate.NewReader) // It is faster than the standard library's.
	w := newWorkbook(p.label)
	w.xlsx = &xlsxBook{archive: archive, paths: map[string]string{}}
	o.workbooks[p.path] = w
	var size uint64
	for _, f := range archive.File {
		size += min(f.UncompressedSize64, unpack.MaxInMemory+1)
	}
	if size > unpack.MaxInMemory {
		return nil, fmt.Errorf("%s: it unpacks to more than the limit of %d GiB for a workbook; save its sheets as CSV",
			p.label, unpack.MaxInMemory>>30)
	}
	if err := o.checkUnpacked(int64(size)); err != nil {
		return nil, err
	}
	o.unpacked += int64(size)
	if err := w.loadXLSX(ctx); err != nil {
		return nil, cmp.Or(ctx.Err(), damaged(p.label, "xlsx", err))
	}
	return w, nil
}

// grids returns the sheets that a pattern selects, and their names.
func (o *opener) grids(ctx context.Context, w *workbook, pattern string) (grids []grid, names []string, err error) {
	names = w.sheets
	if len(names) > 1 && (pattern == "" || isGlob(pattern)) {
		names = w.sheetsWith(ctx, 1, names)
	}
	if len(names) > 1 && pattern == "" {
		// One table beside hidden sheets and pages of prose needs no naming.
		tables := slices.DeleteFunc(w.sheetsWith(ctx, 2, names), func(name string) bool { return w.hidden[name] })
		if len(tables) == 1 {
			names = tables
		}
	}
	names, err = choose(w.label, "sheet", pattern, names)
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return nil, nil, err
	}
	for _, name := range names {
		if _, isRead := w.read[name]; !isRead {
			s := &sheetReader{workbook: w, in: &place{w.label + ", sheet " + name, "row"}}
			g, err := o.sheetGrid(ctx, s, func() error { return w.eachCell(ctx, name, s) })
			if err != nil {
				return nil, nil, err
			}
			w.read[name] = g
		}
		grids = append(grids, w.read[name])
	}
	return grids, names, nil
}

// sheetsWith returns those that have a row of this many values. Damaged ones
// stay, to be reported when they are read.
func (w *workbook) sheetsWith(ctx context.Context, values int, names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		s := &sheetReader{workbook: w, in: &place{}}
		err := s.collect(func() error { return w.eachCell(ctx, name, s) }, func(r row) error {
			if count, _, _ := r.filled(); count >= values {
				return errEnough
			}
			return nil
		})
		return err == nil
	})
}

// eachCell gives the cells and merges of a sheet to s.
func (w *workbook) eachCell(ctx context.Context, name string, s *sheetReader) error {
	if w.xls != nil {
		return w.eachXLSCell(ctx, name, s)
	}
	return w.eachXLSXCell(ctx, name, s)
}

// numberStyle is what a cell's format says about the meaning of its number.
type numberStyle struct {
	day, time bool
	digits    int // a code is shown with leading zeros to this width
}

func (w *workbook) style(id int) numberStyle {
	if id < 0 || id >= len(w.styles) {
		return numberStyle{}
	}
	return w.styles[id]
}

// numberStyles takes the number format of each cell format, and the number formats that the workbook defines.
func numberStyles(formats []int, custom map[int]string) (styles []numberStyle) {
	for _, id := range formats {
		style := builtInStyle(id)
		if format, ok := custom[id]; ok {
			style = customStyle(format)
		}
		styles = append(styles, style)
	}
	return styles
}

// builtInStyle knows the formats that ECMA-376 builds in, East Asian ones included.
func builtInStyle(n int) (style numberStyle) {
	style.time = n >= 18 && n <= 21 || n == 32 || n == 33 || n == 45 || n == 47
	style.day = !style.time && (n >= 14 && n <= 22 || n >= 27 && n <= 36 || n >= 50 && n <= 58)
	return style
}

func customStyle(format string) numberStyle {
	if len(format) > 1 && strings.Trim(format, "0") == "" {
		return numberStyle{digits: min(len(format), 30)}
	}
	var letters string
	for format = strings.ToLower(format); format != "" && format[0] != ';'; {
		c, rest := format[0], format[1:]
		switch c {
		case '"':
			_, rest, _ = strings.Cut(rest, `"`)
		case '[':
			var inside string
			inside, rest, _ = strings.Cut(rest, "]")
			if strings.Trim(inside, "hms") == "" {
				return numberStyle{} // a duration, which stays a number of days
			}
		case '\\', '_', '*':
			rest = rest[min(1, len(rest)):]
		default:
			letters += string(c)
		}
		format = rest
	}
	if strings.ContainsAny(letters, "#?") || strings.Contains(letters, "0") && !strings.Contains(letters, "s.0") {
		return numberStyle{}
	}
	time := strings.ContainsAny(letters, "hs")
	day := strings.ContainsAny(letters, "yd") || !time && strings.Contains(letters, "m")
	return numberStyle{day: day, time: time && !day}
}

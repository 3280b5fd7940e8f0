package tabular

import (
	"archive/zip"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/etl/etl/internal/platform/unpack"
)

// workbook is an open xlsx file. excelize reads its structure, texts and styles.
// The cells are read in sheet.go: excelize's GetRows gives a sheet that is cut short
// as a shorter table with no error, and asking it for each cell's type and style,
// which dates and codes need, takes nearly four times the CPU time.
type workbook struct {
	file     *excelize.File
	archive  *zip.ReadCloser
	xls      *xlsBook // in place of those two, in the older format
	label    string
	sheets   []string          // in order
	paths    map[string]string // of each sheet in the archive
	texts    []string
	from1904 bool
	styles   map[int]numberStyle
	read     map[string][]row
}

// addSheets adds the sheets that read.sheet selects.
func (o *opener) addSheets(ctx context.Context, s *tableScan, p part) error {
	w, err := o.workbook(p)
	if err != nil {
		return err
	}
	grids, names, err := w.grids(ctx, s.layout.Sheet)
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

func (o *opener) workbook(p part) (*workbook, error) {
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
	w := &workbook{archive: archive, label: p.label, styles: map[int]numberStyle{}, read: map[string][]row{}}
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
	// With these limits excelize writes no temporary files, so it has nothing to close.
	w.file, err = excelize.OpenFile(p.path, excelize.Options{UnzipSizeLimit: unpack.MaxInMemory, UnzipXMLSizeLimit: unpack.MaxInMemory})
	if err == nil {
		err = w.load()
	}
	if err != nil {
		return nil, damaged(p.label, "xlsx", err)
	}
	return w, nil
}

func (w *workbook) load() error {
	properties, err := w.file.GetWorkbookProps()
	if err != nil {
		return err
	}
	w.from1904 = properties.Date1904 != nil && *properties.Date1904
	text, err := fs.ReadFile(w.archive, "xl/_rels/workbook.xml.rels")
	if err != nil {
		return err
	}
	var links struct {
		Relationship []struct {
			ID     string `xml:"Id,attr"`
			Type   string `xml:",attr"`
			Target string `xml:",attr"`
		}
	}
	if err := xml.Unmarshal(text, &links); err != nil {
		return err
	}
	targets := map[string]string{}
	for _, link := range links.Relationship {
		if path.Base(link.Type) == "worksheet" { // not a chart
			target, isAbsolute := strings.CutPrefix(link.Target, "/")
			if !isAbsolute {
				target = path.Join("xl", target)
			}
			targets[link.ID] = target
		}
	}
	w.paths = map[string]string{}
	for _, sheet := range w.file.WorkBook.Sheets.Sheet {
		if target, ok := targets[sheet.ID]; ok {
			w.sheets = append(w.sheets, sheet.Name)
			w.paths[sheet.Name] = target
		}
	}
	if len(w.sheets) == 0 {
		return errors.New("it has no sheets")
	}
	// Asking for a row makes excelize load the shared texts.
	rows, err := w.file.Rows(w.sheets[0])
	if err != nil {
		return err
	}
	defer rows.Close()
	if _, err := rows.Columns(); err != nil {
		return err
	}
	for _, item := range w.file.SharedStrings.SI {
		text := item.String()
		if len(item.R) > 0 {
			// Each run is written out alone, so that its superscripts can be told apart.
			runs := item.R
			item.R = nil
			text = item.String()
			item.T = nil
			for i, run := range runs {
				item.R = runs[i : i+1]
				piece := item.String()
				if p := run.RPr; p != nil && p.VertAlign != nil && p.VertAlign.Val != nil && *p.VertAlign.Val == "superscript" {
					piece = raised(text, piece)
				}
				text += piece
			}
		}
		w.texts = append(w.texts, text)
	}
	return nil
}

// grids returns the sheets that a pattern selects, and their names.
func (w *workbook) grids(ctx context.Context, pattern string) (grids []grid, names []string, err error) {
	names = w.sheets
	if len(names) > 1 && (pattern == "" || isGlob(pattern)) {
		names = w.sheetsWith(ctx, 1, names)
	}
	if len(names) > 1 && pattern == "" {
		// One table beside hidden sheets and pages of prose needs no naming.
		tables := slices.DeleteFunc(w.sheetsWith(ctx, 2, names), func(name string) bool {
			if w.xls != nil {
				return w.xls.hidden[name]
			}
			visible, _ := w.file.GetSheetVisible(name)
			return !visible
		})
		if len(tables) == 1 {
			names = tables
		}
	}
	if names, err = choose(w.label, "sheet", pattern, names); err != nil {
		return nil, nil, err
	}
	for _, name := range names {
		in := &place{w.label + ", sheet " + name, "row"}
		if w.read[name] == nil {
			if w.read[name], err = w.readSheet(ctx, name, in, nil); err != nil {
				return nil, nil, err
			}
		}
		grids = append(grids, grid{in, 0, func(yield func(row) error) error {
			for _, r := range w.read[name] {
				if err := yield(r); err != nil {
					return err
				}
			}
			return nil
		}})
	}
	return grids, names, nil
}

// sheetsWith returns those that have a row of this many values. Damaged ones
// stay, to be reported when they are read.
func (w *workbook) sheetsWith(ctx context.Context, values int, names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		isWide := func(r row) bool {
			count, _, _ := r.filled()
			return count >= values
		}
		rows, err := w.readSheet(ctx, name, &place{}, isWide)
		return err == nil && !slices.ContainsFunc(rows, isWide)
	})
}

// numberStyle is what a cell's format says about the meaning of its number.
type numberStyle struct {
	day, time bool
	digits    int // a code is shown with leading zeros to this width
}

func (w *workbook) style(id int) numberStyle {
	if style, ok := w.styles[id]; ok || w.xls != nil {
		return style
	}
	var style numberStyle
	if found, err := w.file.GetStyle(id); err == nil && found.CustomNumFmt != nil {
		style = customStyle(*found.CustomNumFmt)
	} else if err == nil {
		style = builtInStyle(found.NumFmt)
	}
	w.styles[id] = style
	return style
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

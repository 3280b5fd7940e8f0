package tabular

import (
	"archive/zip"
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/etl/etl/internal/platform/files"
	"github.com/etl/etl/internal/platform/parallel"
	"github.com/etl/etl/internal/platform/textfile"
	"github.com/etl/etl/internal/sdmx/scan"
)

// xlsxBook is the archive of an xlsx file. Its parts are read here as streams: excelize holds each one whole
// in memory, takes several times as long, and gives a sheet that is cut short as a shorter table with no error.
type xlsxBook struct {
	archive *zip.ReadCloser
	paths   map[string]string // of each sheet in the archive
}

// member finds a part of the archive. The case of its name does not matter, and some writers use backslashes.
func (b *xlsxBook) member(name string) *zip.File {
	for _, f := range b.archive.File {
		if strings.EqualFold(strings.ReplaceAll(f.Name, `\`, "/"), name) {
			return f
		}
	}
	return nil
}

// readPart calls read inside the root element of a part. Another core unpacks the part meanwhile.
func (b *xlsxBook) readPart(ctx context.Context, name string, read func(*scan.XML)) error {
	member := b.member(name)
	if member == nil {
		return &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	f, err := member.Open()
	if err != nil {
		return err
	}
	defer f.Close()
	unpacked := parallel.ReadAhead(files.Stoppable(ctx, f), int(min(member.UncompressedSize64+1, blockSize)))
	defer unpacked.Close()
	text := bufio.NewReader(unpacked)
	x := scan.NewXML(textfile.Unchecked(text, declaredEncoding(text)))
	for x.Child() {
		read(x)
	}
	if errors.Is(x.Err(), scan.ErrCutOff) {
		return io.ErrUnexpectedEOF
	}
	return x.Err()
}

// declaredEncoding returns the encoding that the start of an XML file names, if any.
func declaredEncoding(file *bufio.Reader) string {
	head, _ := file.Peek(100) // The next read meets any error again.
	match := regexp.MustCompile(`^<\?xml[^>]*encoding=["']([\w-]+)`).FindSubmatch(head)
	if match == nil || strings.HasPrefix(strings.ToLower(string(match[1])), "utf") { // UTF-16 goes by its byte order mark.
		return ""
	}
	return string(match[1])
}

// readElements calls visit at the start of each element of a part, with the name of the one that it is in.
func (b *xlsxBook) readElements(ctx context.Context, name string, visit func(parent string, x *scan.XML)) error {
	var walk func(x *scan.XML)
	walk = func(x *scan.XML) {
		for parent := string(x.Name); x.Child(); walk(x) {
			visit(parent, x)
		}
	}
	return b.readPart(ctx, name, walk)
}

// loadXLSX reads what the sheets share: their names, texts and formats.
func (w *workbook) loadXLSX(ctx context.Context) error {
	sheetPaths := map[string]string{} // by the id of their link; charts are left out
	shared := map[string]string{"styles": "xl/styles.xml", "sharedStrings": "xl/sharedStrings.xml"}
	err := w.xlsx.readElements(ctx, "xl/_rels/workbook.xml.rels", func(_ string, x *scan.XML) {
		target, isAbsolute := strings.CutPrefix(string(x.Attr("Target")), "/")
		if !isAbsolute {
			target = path.Join("xl", target)
		}
		if kind := path.Base(string(x.Attr("Type"))); kind == "worksheet" {
			sheetPaths[string(x.Attr("Id"))] = target
		} else if w.xlsx.member(target) != nil {
			shared[kind] = target
		}
	})
	if err != nil {
		return err
	}
	if err := w.loadSheetNames(ctx, sheetPaths); err != nil {
		return err
	}
	if err := w.loadStyles(ctx, shared["styles"]); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := w.loadTexts(ctx, shared["sharedStrings"]); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (w *workbook) loadSheetNames(ctx context.Context, sheetPaths map[string]string) error {
	err := w.xlsx.readElements(ctx, "xl/workbook.xml", func(parent string, x *scan.XML) {
		switch parent + "/" + string(x.Name) {
		case "workbook/workbookPr":
			from1904, err := strconv.ParseBool(cmp.Or(strings.TrimSpace(string(x.Attr("date1904"))), "0"))
			if err != nil {
				x.Fail(err)
			}
			w.from1904 = from1904
		case "sheets/sheet":
			name, state := string(x.Attr("name")), string(x.Attr("state"))
			if target, ok := sheetPaths[string(x.Attr("id"))]; ok {
				w.sheets = append(w.sheets, name)
				w.xlsx.paths[name], w.hidden[name] = target, state != "" && state != "visible"
			}
		}
	})
	if err == nil && len(w.sheets) == 0 {
		return errors.New("it has no sheets")
	}
	return err
}

func (w *workbook) loadStyles(ctx context.Context, name string) error {
	custom := map[int]string{}
	var formats []int // the number format of each cell format
	err := w.xlsx.readElements(ctx, name, func(parent string, x *scan.XML) {
		id, err := strconv.Atoi(cmp.Or(strings.TrimSpace(string(x.Attr("numFmtId"))), "0"))
		switch element := parent + "/" + string(x.Name); {
		case err != nil:
			x.Fail(err)
		case element == "cellXfs/xf":
			formats = append(formats, id)
		case element == "numFmts/numFmt" && !isBuiltInFormat(id):
			custom[id] = string(x.Attr("formatCode"))
		}
	})
	w.styles = numberStyles(formats, custom)
	return err
}

// isBuiltInFormat reports whether ECMA-376 itself gives this number format its meaning.
func isBuiltInFormat(id int) bool {
	return id <= 4 || id >= 9 && id <= 22 || id >= 27 && id <= 62 || id >= 67 && id <= 81
}

func (w *workbook) loadTexts(ctx context.Context, name string) error {
	item := cellContent{hasEscapes: true}
	var space textSpace
	return w.xlsx.readPart(ctx, name, func(x *scan.XML) {
		for x.Child() {
			isItem := string(x.Name) == "si"
			item.read(x)
			if isItem {
				w.texts = append(w.texts, space.keep(item.value))
			}
		}
	})
}

// eachXLSXCell gives the cells and merges of a sheet to s.
func (w *workbook) eachXLSXCell(ctx context.Context, name string, s *sheetReader) error {
	sheet := xlsxSheet{sheetReader: s}
	err := w.xlsx.readPart(ctx, w.xlsx.paths[name], sheet.read)
	if err != nil {
		return cmp.Or(ctx.Err(), sheet.err, damaged(s.in.label, "xlsx", err))
	}
	return nil
}

// xlsxSheet walks the XML of a sheet.
type xlsxSheet struct {
	*sheetReader
	err error // about a cell, and not about the XML
}

func (s *xlsxSheet) read(x *scan.XML) {
	for x.Child() {
		switch string(x.Name) {
		case "c":
			// A cell that the XML's own error cut short is not judged.
			if err := s.cell(x); err != nil && x.Err() == nil {
				s.err = err
				x.Fail(err)
			}
			continue
		case "row":
			at, _ := strconv.Atoi(string(x.Attr("r"))) // absent: the next
			s.at, s.column = cmp.Or(at, s.at+1), 0
		case "mergeCell":
			if a, ok := parseRange(string(x.Attr("ref"))); ok {
				s.merge(a)
			}
		}
		s.read(x)
	}
}

func (s *xlsxSheet) cell(x *scan.XML) error {
	column, isInside := 0, true
	s.styleID, s.kind = 0, ""
	for i := range x.Attrs {
		switch a := &x.Attrs[i]; string(a.Name) {
		case "r":
			column, _, isInside = parseCell(string(a.Value))
		case "s":
			s.styleID, _ = strconv.Atoi(string(a.Value))
		case "t":
			s.kind = s.space.keep(a.Value)
		}
	}
	s.column = cmp.Or(column, s.column+1)
	if !isInside || s.column > maxColumns {
		return damaged(s.in.label, "xlsx", fmt.Errorf("a cell of row %d is outside the sheet", s.at))
	}
	s.cellContent.read(x)
	return s.endCell()
}

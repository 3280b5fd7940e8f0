package tabular

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/etl/etl/internal/model/readopts"
	"github.com/etl/etl/internal/platform/files"
	"github.com/etl/etl/internal/platform/textfile"
)

// withJSON runs read on the file's tokens, and says where a syntax error is.
func withJSON(ctx context.Context, p part, read func(*jsontext.Decoder) error) error {
	f, err := os.Open(p.path)
	if err != nil {
		return err
	}
	defer f.Close()
	content := afterMark(f)
	r := bufio.NewReaderSize(files.Stoppable(ctx, content), 64<<10)
	// Duplicate names are found where they matter, in records.
	err = read(jsontext.NewDecoder(r, jsontext.AllowDuplicateNames(true)))
	var syntax *jsontext.SyntacticError
	if !errors.As(err, &syntax) {
		return cmp.Or(ctx.Err(), err)
	}
	var lines lineCounter
	if _, err := io.Copy(&lines, files.Stoppable(ctx, io.NewSectionReader(content, 0, syntax.ByteOffset))); err != nil {
		return err
	}
	return fmt.Errorf("%s: line %d: not valid JSON: %w; correct it, or get the file from its producer again",
		p.label, lines+1, syntax.Err)
}

// afterMark returns a file without its byte order mark. The offsets of JSON count from there.
func afterMark(f *os.File) *io.SectionReader {
	start := make([]byte, len(textfile.Mark))
	_, _ = f.ReadAt(start, 0) // The next read meets any error again.
	if string(start) != textfile.Mark {
		start = nil
	}
	return io.NewSectionReader(f, int64(len(start)), math.MaxInt64)
}

type lineCounter int

func (n *lineCounter) Write(p []byte) (int, error) {
	*n += lineCounter(bytes.Count(p, []byte("\n")))
	return len(p), nil
}

// addJSON adds the records of a file, or else the whole document as one value.
func (o *opener) addJSON(ctx context.Context, s *tableScan, p part) error {
	isDocument := p.format.id == "document"
	found, err := outlineOf(ctx, p)
	if err == nil && found.values == 1 && found.mayBeStat && !isDocument {
		if index, _ := statIndexOf(ctx, p); index.selects(s.layout.Records) { // It was just read without an error.
			return s.addDataset(ctx, p, index)
		}
	}
	switch {
	case err != nil:
		return err
	case found.values > 1 && (isDocument || s.layout.Records != ""):
		return fmt.Errorf("%s: it holds more than one JSON document; read it with read: {format: jsonl} alone", p.label)
	case found.values > 1:
		s.addRecords(ctx, p, topValues(ctx, p))
	case s.layout.Records != "":
		at := strings.TrimPrefix(s.layout.Records, "/")
		records, isThere := found.list(ctx, p, "/"+at)
		if !isThere {
			records.err = fmt.Errorf("%s: read.records is %q, but no list is there; the file has lists of records at: %s",
				p.label, at, list(found.pointers()))
		}
		s.addRecords(ctx, p, records)
	case len(found.lists) == 1 && !isDocument:
		s.addRecords(ctx, p, found.lists[0])
	default:
		return s.addDocument(ctx, p)
	}
	return nil
}

// askForRecords refuses a document with several lists of records, which a build would read as one value.
func askForRecords(ctx context.Context, p part) error {
	// Reading the file reports what is wrong with it.
	found, _ := outlineOf(ctx, p)
	if found.values != 1 || len(found.lists) < 2 {
		return nil
	}
	if index, _ := statIndexOf(ctx, p); index.selects("") {
		return nil
	}
	if _, err := readPX(ctx, p); err == nil {
		return withGuess(fmt.Errorf("%s: it is PxWeb's JSON; read it with read: {format: pxjson}", p.label),
			func(l *readopts.Layout) { l.Format = "pxjson" })
	}
	var choices []change
	for _, pointer := range found.pointers() {
		choices = append(choices, func(l *readopts.Layout) { l.Records = pointer })
	}
	return withChoices(fmt.Errorf("%s: it has lists of records at %s. Name one with read.records, "+
		"or keep the whole as one value with read: {format: document}", p.label, list(found.pointers())), choices...)
}

// addJSONLines adds a file in which each value is a record.
func (o *opener) addJSONLines(ctx context.Context, s *tableScan, p part) error {
	s.addRecords(ctx, p, topValues(ctx, p))
	return nil
}

func (s *tableScan) addRecords(ctx context.Context, p part, records recordList) {
	// The pages of an API are one list, so a key means the same column in all of them.
	if s.fields == nil || !p.isPage {
		s.fields = &fields{tableScan: s, names: namer{}, root: field{column: -1}}
	}
	s.addPieces(p.member, s.fields.pieces(ctx, p, records))
}

func (s *tableScan) addDocument(ctx context.Context, p part) error {
	if info, err := os.Stat(p.path); err != nil {
		return err
	} else if info.Size() > maxDocument {
		return fmt.Errorf("%s: larger than the limit of %d MiB for one JSON value; point at its records with read.records",
			p.label, maxDocument>>20)
	}
	r := row{in: &place{p.label, "record"}, at: 1}
	err := withJSON(ctx, p, func(d *jsontext.Decoder) error {
		value, err := compactValue(d)
		r.set(s.column("json"), value, asJSON)
		return err
	})
	s.sources = append(s.sources, &source{origin: p.member, rows: func(yield func(row) error) error { return yield(r) }})
	return err
}

func compactValue(d *jsontext.Decoder) (string, error) {
	value, err := d.ReadValue()
	if err != nil {
		return "", err
	}
	value = value.Clone()
	err = value.Compact()
	return string(value), err
}

package tabular

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/etl/etl/internal/model/readopts"
	"github.com/etl/etl/internal/platform/textfile"
)

// withJSON runs read on the file's tokens, and says where a syntax error is.
func withJSON(p part, read func(*jsontext.Decoder) error) error {
	f, err := os.Open(p.path)
	if err != nil {
		return err
	}
	defer f.Close()
	r := bufio.NewReader(f)
	if start, _ := r.Peek(len(textfile.Mark)); string(start) == textfile.Mark {
		_, _ = r.Discard(len(start)) // they were just seen
	}
	// Duplicate names are found where they matter, in records.
	err = read(jsontext.NewDecoder(r, jsontext.AllowDuplicateNames(true)))
	var syntax *jsontext.SyntacticError
	if !errors.As(err, &syntax) {
		return err
	}
	var lines lineCounter
	if _, err := io.Copy(&lines, io.NewSectionReader(f, 0, syntax.ByteOffset)); err != nil {
		return err
	}
	return fmt.Errorf("%s: line %d: not valid JSON: %w; correct it, or get the file from its producer again",
		p.label, lines+1, syntax.Err)
}

type lineCounter int

func (n *lineCounter) Write(p []byte) (int, error) {
	*n += lineCounter(bytes.Count(p, []byte("\n")))
	return len(p), nil
}

// outline is what a JSON file holds.
type outline struct {
	values int      // at the top: more than one makes it JSON Lines
	lists  []string // JSON Pointers to the outermost lists of records
}

func outlineOf(p part) (o outline, err error) {
	err = withJSON(p, func(d *jsontext.Decoder) error {
		for o.values < 2 {
			if d.PeekKind() == 0 {
				if _, err := d.ReadToken(); !errors.Is(err, io.EOF) {
					return err
				}
				break
			}
			o.values++
			if _, err := o.walk(d); err != nil {
				return err
			}
		}
		return nil
	})
	return o, err
}

// walk reads one value and reports whether it is an object.
func (o *outline) walk(d *jsontext.Decoder) (bool, error) {
	const deepest = 6
	kind := d.PeekKind()
	if kind != '{' && kind != '[' || d.StackDepth() > deepest {
		return kind == '{', d.SkipValue()
	}
	if _, err := d.ReadToken(); err != nil {
		return false, err
	}
	before, items, objects := len(o.lists), 0, 0
	for ; d.PeekKind() != '}' && d.PeekKind() != ']'; items++ {
		// After two objects this is a list of records, and what is inside the rest does not matter.
		inRecords := kind == '[' && objects == items && items > 1
		if inRecords && d.PeekKind() == '{' {
			objects++
			if d.SkipValue() == nil {
				continue
			}
		}
		object, err := o.walk(d)
		if err != nil {
			return false, err
		}
		if object {
			objects++
		}
	}
	if _, err := d.ReadToken(); err != nil {
		return false, err
	}
	if kind == '[' && objects == items && (items > 0 || d.StackDepth() == 0) {
		o.lists = append(o.lists[:before], string(d.StackPointer()))
	}
	return kind == '{', nil
}

// addJSON adds the records of a file, or else the whole document as one value.
func (o *opener) addJSON(_ context.Context, s *tableScan, p part) error {
	isDocument := p.format.id == "document"
	found, err := outlineOf(p)
	if err == nil && found.values == 1 && !isDocument {
		if index, _ := statIndexOf(p); index.selects(s.layout.Records) { // It was just read without an error.
			return s.addDataset(p, index)
		}
	}
	switch {
	case err != nil:
		return err
	case found.values > 1 && (isDocument || s.layout.Records != ""):
		return fmt.Errorf("%s: it holds more than one JSON document; read it with read: {format: jsonl} alone", p.label)
	case found.values > 1:
		s.addRecords(p, nil)
	case s.layout.Records != "":
		s.addRecords(p, new("/"+strings.TrimPrefix(s.layout.Records, "/")))
	case len(found.lists) == 1 && !isDocument:
		s.addRecords(p, &found.lists[0])
	default:
		return s.addDocument(p)
	}
	return nil
}

// askForRecords refuses a document with several lists of records, which a build would read as one value.
func askForRecords(p part) error {
	// Reading the file reports what is wrong with it.
	found, _ := outlineOf(p)
	if found.values != 1 || len(found.lists) < 2 {
		return nil
	}
	if index, _ := statIndexOf(p); index.selects("") {
		return nil
	}
	if _, err := readPX(p); err == nil {
		return withGuess(fmt.Errorf("%s: it is PxWeb's JSON; read it with read: {format: pxjson}", p.label),
			func(l *readopts.Layout) { l.Format = "pxjson" })
	}
	var choices []change
	for i := range found.lists {
		found.lists[i] = strings.TrimPrefix(found.lists[i], "/")
		choices = append(choices, func(l *readopts.Layout) { l.Records = found.lists[i] })
	}
	return withChoices(fmt.Errorf("%s: it has lists of records at %s. Name one with read.records, "+
		"or keep the whole as one value with read: {format: document}", p.label, list(found.lists)), choices...)
}

// addJSONLines adds a file in which each value is a record.
func (o *opener) addJSONLines(_ context.Context, s *tableScan, p part) error {
	s.addRecords(p, nil)
	return nil
}

// addRecords adds the list at a JSON Pointer or, if that is nil, the values at the top of the file.
func (s *tableScan) addRecords(p part, pointer *string) {
	// The pages of an API are one list, so a key means the same column in all of them.
	if s.fields == nil || !p.isPage {
		s.fields = &fields{tableScan: s, names: namer{}, root: field{column: -1}}
	}
	fields := s.fields
	in := &place{p.label, "record"}
	s.sources = append(s.sources, &source{origin: p.member, rows: func(yield func(row) error) error {
		return withJSON(p, func(d *jsontext.Decoder) error {
			if pointer != nil {
				if found, err := seek(d, *pointer); err != nil {
					return err
				} else if !found {
					return errNoRecords(p, *pointer)
				}
			}
			return fields.each(d, in, yield)
		})
	}})
}

func errNoRecords(p part, at string) error {
	found, _ := outlineOf(p) // it was read before
	for i, pointer := range found.lists {
		found.lists[i] = strings.TrimPrefix(pointer, "/")
	}
	return fmt.Errorf("%s: read.records is %q, but no list is there; the file has lists of records at: %s",
		p.label, at[1:], list(found.lists))
}

// seek reads up to and including the bracket that opens the list at a pointer.
func seek(d *jsontext.Decoder, pointer string) (found bool, err error) {
	steps := slices.Collect(jsontext.Pointer(pointer).Tokens())
	for {
		token, err := d.ReadToken()
		if err != nil || d.StackDepth() == 0 {
			return false, err
		}
		opensList := token.Kind() == '[' && d.StackDepth() == len(steps)+1
		if opensList && slices.Equal(slices.Collect(d.StackPointer().Tokens()), steps) {
			return true, nil
		}
	}
}

func (s *tableScan) addDocument(p part) error {
	if info, err := os.Stat(p.path); err != nil {
		return err
	} else if info.Size() > maxDocument {
		return fmt.Errorf("%s: larger than the limit of %d MiB for one JSON value; point at its records with read.records",
			p.label, maxDocument>>20)
	}
	r := row{in: &place{p.label, "record"}, at: 1}
	err := withJSON(p, func(d *jsontext.Decoder) error {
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

package tabular

import (
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

// fields turns JSON objects into rows. A nested object's fields become columns
// named by their path; a list stays JSON.
type fields struct {
	tableScan *tableScan
	names     namer
	root      field
}

// field is a key, wherever in the records it comes.
type field struct {
	path     string
	column   int // -1 until it has held something other than an object
	children map[string]*field
	visit    int // the last record that had it
}

func (f *fields) each(d *jsontext.Decoder, in *place, yield func(row) error) error {
	for at := 1; d.PeekKind() != ']' || d.StackDepth() == 0; at++ {
		r := row{in: in, at: at, cells: make([]string, len(f.tableScan.columns)), stored: make([]storage, len(f.tableScan.columns))}
		if d.PeekKind() != '{' {
			value, err := d.ReadValue()
			if errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
			return r.errorf("%s is no object; to take the file apart in SQL, set read: {format: document}", excerpt(string(value)))
		}
		f.root.visit++
		if err := f.object(d, &f.root, &r); err != nil {
			return err
		}
		if err := yield(r); err != nil {
			return err
		}
	}
	return nil
}

func (f *fields) object(d *jsontext.Decoder, parent *field, r *row) error {
	if _, err := d.ReadToken(); err != nil {
		return err
	}
	if parent.children == nil {
		parent.children = map[string]*field{}
	}
	if parent.column >= 0 {
		f.tableScan.columns[parent.column].optional = true // it may only ever be null
	}
	for d.PeekKind() != '}' {
		token, err := d.ReadToken()
		if err != nil {
			return err
		}
		key := token.String()
		child := parent.children[key]
		if child == nil {
			child = &field{path: parent.path + " " + key, column: -1}
			parent.children[key] = child
		}
		if child.visit == f.root.visit {
			return r.errorf("it has the key %s twice; remove one", excerpt(key))
		}
		child.visit = f.root.visit
		if err := f.value(d, child, r); err != nil {
			return err
		}
	}
	_, err := d.ReadToken()
	return err
}

func (f *fields) value(d *jsontext.Decoder, of *field, r *row) error {
	const deepest = 16
	kind := d.PeekKind()
	switch {
	case kind == '{' && d.StackDepth() < deepest:
		return f.object(d, of, r)
	case kind == 'n' && of.children != nil:
		return d.SkipValue()
	case of.column < 0 && len(f.tableScan.columns) >= maxColumns:
		return r.errorf("the records have more than the limit of %d keys; to take the file apart in SQL, set read: {format: document}",
			maxColumns)
	case of.column < 0:
		of.column = f.tableScan.column(f.names.name(of.path, len(f.names)))
	}
	if kind == '{' || kind == '[' {
		value, err := compactValue(d)
		r.set(of.column, value, asJSON)
		return err
	}
	token, err := d.ReadToken()
	switch {
	case err != nil:
	case kind == '0':
		r.set(of.column, token.String(), asNumber)
	case kind != 'n':
		r.set(of.column, token.String(), asText)
	}
	return err
}

func (r *row) set(i int, cell string, stored storage) {
	for len(r.cells) <= i {
		r.cells, r.stored = append(r.cells, ""), append(r.stored, asText)
	}
	r.cells[i], r.stored[i] = cell, stored
}

package tabular

import (
	"context"
	"os"
	"strings"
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
	key, path string
	column    int // -1 until it has held something other than an object
	children  map[string]*field
	visit     int // the last record that had it

	// Records mostly repeat the order of their keys, and following it saves looking each one up.
	firstChild, next *field
}

// each yields the records of a list, and then reports why the list ended early, if it did.
func (f *fields) each(ctx context.Context, p part, l recordList, yield func(row) error) error {
	file, err := os.Open(p.path)
	if err != nil {
		return err
	}
	defer file.Close()
	content := afterMark(file)
	r := row{in: &place{p.label, "record"}}
	var space cellSpace
	for i := 1; i < len(l.cuts); i++ {
		text, err := readBlock(ctx, content, l.cuts[i-1], l.cuts[i])
		if err != nil {
			return err
		}
		for j := (checkedJSON{text: text}); j.peek() != 0; {
			r.at++
			if j.peek() != '{' {
				return r.errorf("%s is no object; to take the file apart in SQL, set read: {format: document}", excerpt(j.value()))
			}
			r.cells, r.stored = space.take(len(f.tableScan.columns))
			f.root.visit++
			if err := f.object(&j, &f.root, l.depth+1, &r); err != nil {
				return err
			}
			if err := yield(r); err != nil {
				return err
			}
		}
	}
	return l.err
}

// object reads an object that is this deep in the file.
func (f *fields) object(j *checkedJSON, parent *field, depth int, r *row) error {
	if parent.children == nil {
		parent.children = map[string]*field{}
	}
	if parent.column >= 0 {
		f.tableScan.columns[parent.column].optional = true // it may only ever be null
	}
	expected := &parent.firstChild
	for j.at++; j.peek() == '"'; {
		key := j.quoted()
		if *expected == nil || (*expected).key != key {
			*expected = parent.child(key)
		}
		child := *expected
		if child.visit == f.root.visit {
			return r.errorf("it has the key %s twice; remove one", excerpt(key))
		}
		child.visit = f.root.visit
		if err := f.value(j, child, depth, r); err != nil {
			return err
		}
		expected = &child.next
	}
	j.at++
	return nil
}

func (f *field) child(key string) *field {
	child := f.children[key]
	if child == nil {
		child = &field{key: strings.Clone(key), path: f.path + " " + key, column: -1}
		f.children[child.key] = child
	}
	return child
}

func (f *fields) value(j *checkedJSON, of *field, depth int, r *row) error {
	const deepest = 16
	first := j.peek()
	switch {
	case first == '{' && depth < deepest:
		return f.object(j, of, depth+1, r)
	case first == 'n' && of.children != nil:
	case of.column < 0 && len(f.tableScan.columns) >= maxColumns:
		return r.errorf("the records have more than the limit of %d keys; to take the file apart in SQL, set read: {format: document}",
			maxColumns)
	case of.column < 0:
		of.column = f.tableScan.column(f.names.name(of.path, len(f.names)))
	}
	switch first {
	case 0: // The file has been cut short since it was checked.
		return r.errorf("the file changed while it was read; try again")
	case '{', '[':
		value, err := j.compact()
		r.set(of.column, value, asJSON)
		return err
	case '"':
		r.set(of.column, j.quoted(), asText)
	case 't', 'f':
		r.set(of.column, j.word(), asText)
	case 'n':
		j.word()
	default:
		r.set(of.column, j.word(), asNumber)
	}
	return nil
}

func (r *row) set(i int, cell string, stored storage) {
	for len(r.cells) <= i {
		r.cells, r.stored = append(r.cells, ""), append(r.stored, asText)
	}
	r.cells[i], r.stored[i] = cell, stored
}

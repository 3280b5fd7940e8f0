package tabular

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"
	"sync"
	"unsafe"
)

// fields turns JSON objects into rows. A nested object's fields become columns
// named by their path; a list stays JSON.
type fields struct {
	tableScan *tableScan
	names     namer
	root      field
	spare     sync.Pool // of *[]byte, which have held a piece
	count     int       // of the fields under root
}

// field is a key, wherever in the records it comes.
type field struct {
	key, path string
	column    int // -1 until it has held something other than an object
	children  map[string]*field
	id        int // counts the fields from 0

	// Records mostly repeat the order of their keys, and following it saves looking each one up.
	firstChild, next *field
}

// pieces divides a list. The last piece reports why the list ended early, if it did.
func (f *fields) pieces(ctx context.Context, p part, l recordList) (pieces []piece) {
	in := &place{p.label, "record"}
	for i := 1; i < len(l.cuts); i++ {
		pieces = append(pieces, func(how reading, yield func(row) error) error {
			block, isSpare := f.spare.Get().(*[]byte)
			if !isSpare {
				block = new([]byte)
			}
			// Rows that may be kept hold on to their block.
			if !how.inTurn {
				defer f.spare.Put(block)
			}
			size := int(l.cuts[i] - l.cuts[i-1])
			*block = slices.Grow((*block)[:0], size)[:size]
			if err := cmp.Or(ctx.Err(), readJSONAt(p, *block, l.cuts[i-1])); err != nil {
				return err
			}
			text := unsafe.String(unsafe.SliceData(*block), size)
			reader := recordReader{
				fields: f, checkedJSON: checkedJSON{text: text}, mayLearn: how.inTurn,
				row: row{in: in, at: how.before}, lastSeen: make([]int, f.count),
			}
			return reader.each(l.depth, yield)
		})
	}
	if l.err != nil {
		pieces = append(pieces, func(reading, func(row) error) error { return l.err })
	}
	return pieces
}

func readJSONAt(p part, block []byte, offset int64) error {
	file, err := os.Open(p.path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = afterMark(file).ReadAt(block, offset)
	return err
}

// recordReader reads one piece of a list.
type recordReader struct {
	*fields
	checkedJSON
	mayLearn bool // the fields and the table's columns may be changed
	row      row
	lastSeen []int // the last record that had each field
}

// each yields the items of a list that is this deep in the file.
func (r *recordReader) each(depth int, yield func(row) error) error {
	space := cellSpace{reuses: !r.mayLearn}
	for r.peek() != 0 {
		r.row.at++
		if r.peek() != '{' {
			return r.row.errorf("%s is no object; to take the file apart in SQL, set read: {format: document}", excerpt(r.value()))
		}
		r.row.cells, r.row.stored = space.take(len(r.tableScan.columns))
		if err := r.object(&r.root, depth+1); err != nil {
			return err
		}
		if err := yield(r.row); err != nil {
			return err
		}
	}
	return nil
}

func (r *recordReader) object(parent *field, depth int) error {
	if parent.children == nil {
		if !r.mayLearn {
			return errNews
		}
		parent.children = map[string]*field{}
		r.markOptional(parent)
	}
	expected := &parent.firstChild
	for r.at++; r.peek() == '"'; {
		key, child := r.quoted(), *expected
		if child == nil || child.key != key {
			child = r.child(parent, key)
			if child == nil {
				return errNews
			} else if r.mayLearn {
				*expected = child
			}
		}
		if r.lastSeen[child.id] == r.row.at {
			return r.row.errorf("it has the key %s twice; remove one", excerpt(key))
		}
		r.lastSeen[child.id] = r.row.at
		if err := r.member(child, depth); err != nil {
			return err
		}
		expected = &child.next
	}
	r.at++
	return nil
}

// markOptional notes that a key holds objects, whose fields have their own columns. Its own may then stay empty.
func (f *fields) markOptional(of *field) {
	if of.column >= 0 && of.children != nil {
		f.tableScan.columns[of.column].optional = true
	}
}

// child returns the field of a key, or nil if it is new and may not be added.
func (r *recordReader) child(parent *field, key string) *field {
	child := parent.children[key]
	if child == nil && r.mayLearn {
		child = &field{key: strings.Clone(key), path: parent.path + " " + key, column: -1, id: r.count}
		parent.children[child.key] = child
		r.count++
		r.lastSeen = append(r.lastSeen, 0)
	}
	return child
}

// member reads the value of a key.
func (r *recordReader) member(of *field, depth int) error {
	const deepest = 16
	first := r.peek()
	switch {
	case first == '{' && depth < deepest:
		return r.object(of, depth+1)
	case of.column >= 0, first == 'n' && of.children != nil:
	case !r.mayLearn:
		return errNews
	case len(r.tableScan.columns) >= maxColumns:
		return r.row.errorf("the records have more than the limit of %d keys; "+
			"to take the file apart in SQL, set read: {format: document}", maxColumns)
	default:
		of.column = r.tableScan.column(r.names.name(of.path, len(r.names)))
		r.markOptional(of)
	}
	switch first {
	case 0:
		return r.row.errorf("the file changed while it was read; try again")
	case '{', '[':
		value, err := r.compact()
		r.row.set(of.column, value, asJSON)
		return err
	case '"':
		r.row.set(of.column, r.quoted(), asText)
	case 't', 'f':
		r.row.set(of.column, r.word(), asText)
	case 'n':
		r.word()
	default:
		r.row.set(of.column, r.word(), asNumber)
	}
	return nil
}

func (r *row) set(i int, cell string, stored storage) {
	for len(r.cells) <= i {
		r.cells, r.stored = append(r.cells, ""), append(r.stored, asText)
	}
	r.cells[i], r.stored[i] = cell, stored
}

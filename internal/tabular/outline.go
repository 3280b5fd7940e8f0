package tabular

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// outline is what a JSON file holds.
type outline struct {
	values    int          // at the top: more than one makes it JSON Lines
	lists     []recordList // the outermost lists of records
	mayBeStat bool         // it has a key without which it cannot be JSON-stat
}

// recordList is a list in a JSON file, or the values at the top of one. Its text has been checked.
type recordList struct {
	pointer string
	depth   int     // how many brackets are open around each item
	cuts    []int64 // offsets between items that divide it into blocks, with its start and its end
	err     error   // why it could not be read beyond the last cut
}

// listAt starts a list whose opening bracket has just been read.
func listAt(d *jsontext.Decoder) recordList {
	return recordList{depth: d.StackDepth(), cuts: []int64{d.InputOffset(), d.InputOffset()}}
}

// extend adds the item that has just been read.
func (l *recordList) extend(d *jsontext.Decoder) {
	last := len(l.cuts) - 1
	if l.cuts[last]-l.cuts[last-1] < blockSize {
		l.cuts = l.cuts[:last]
	}
	l.cuts = append(l.cuts, d.InputOffset())
}

// pointers names the lists as read.records does.
func (o outline) pointers() (pointers []string) {
	for _, l := range o.lists {
		pointers = append(pointers, strings.TrimPrefix(l.pointer, "/"))
	}
	return pointers
}

func outlineOf(ctx context.Context, p part) (o outline, err error) {
	err = withJSON(ctx, p, func(d *jsontext.Decoder) error {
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
	if kind == '{' {
		return true, o.walkObject(d)
	}
	return false, o.walkList(d)
}

func (o *outline) walkObject(d *jsontext.Decoder) error {
	for {
		token, err := d.ReadToken()
		if err != nil || token.Kind() == '}' {
			return err
		}
		key := token.String()
		o.mayBeStat = o.mayBeStat || key == "dimension" || key == "link"
		if _, err := o.walk(d); err != nil {
			return err
		}
	}
}

func (o *outline) walkList(d *jsontext.Decoder) (err error) {
	l, before := listAt(d), len(o.lists)
	items, allObjects := 0, true
	for ; d.PeekKind() != ']'; items++ {
		// After two objects this is a list of records, and what is inside the rest does not matter.
		isObject := true
		if allObjects && items > 1 && d.PeekKind() == '{' {
			err = skipRecord(d)
		} else {
			isObject, err = o.walk(d)
		}
		if err != nil {
			return err
		}
		allObjects = allObjects && isObject
		l.extend(d)
	}
	if _, err := d.ReadToken(); err != nil {
		return err
	}
	if allObjects && (items > 0 || d.StackDepth() == 0) {
		l.pointer = string(d.StackPointer())
		o.lists = append(o.lists[:before], l)
	}
	return nil
}

// skipRecord checks a value in one piece, which is quickest. Going token by token places a mistake more exactly.
func skipRecord(d *jsontext.Decoder) error {
	if _, err := d.ReadValue(); err == nil {
		return nil
	}
	return d.SkipValue()
}

// list returns the list at a JSON Pointer, which may be one that the outline did not take for records.
func (o outline) list(ctx context.Context, p part, pointer string) (l recordList, found bool) {
	if i := slices.IndexFunc(o.lists, func(l recordList) bool { return l.pointer == pointer }); i >= 0 {
		return o.lists[i], true
	}
	err := withJSON(ctx, p, func(d *jsontext.Decoder) (err error) {
		found, err = seek(d, pointer)
		if found {
			l, err = checkItems(d)
		}
		return err
	})
	l.err = err
	return l, found || err != nil
}

// topValues returns the values of a file in JSON Lines.
func topValues(ctx context.Context, p part) (l recordList) {
	err := withJSON(ctx, p, func(d *jsontext.Decoder) (err error) {
		l, err = checkItems(d)
		return err
	})
	l.err = err
	return l
}

// checkItems reads up to the end of the list that d is in, or of the file.
func checkItems(d *jsontext.Decoder) (recordList, error) {
	l := listAt(d)
	for d.PeekKind() != ']' || l.depth == 0 {
		if err := skipRecord(d); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return l, err
		}
		l.extend(d)
	}
	return l, nil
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

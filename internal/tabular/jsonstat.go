package tabular

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/etl/etl/internal/platform/files"
)

// statIndex is what a JSON file holds of JSON-stat.
type statIndex struct {
	datasets     map[string][2]int64 // where each starts and ends, by its JSON Pointer without the first slash
	isCollection bool
}

func statIndexOf(ctx context.Context, p part) (index statIndex, err error) {
	index.datasets = map[string][2]int64{}
	err = withJSON(ctx, p, func(d *jsontext.Decoder) error {
		if d.PeekKind() != '{' {
			return nil
		}
		_, err := index.walk(d)
		return err
	})
	return index, err
}

// walk reads one value and returns its keys. A dataset is the whole document (version 2), a member of
// it (a bundle of version 1), or an item of a collection.
func (x *statIndex) walk(d *jsontext.Decoder) (keys []string, err error) {
	kind := d.PeekKind()
	if kind == '[' && d.StackPointer() != "/link/item" || kind != '[' && kind != '{' || d.StackDepth() > 4 {
		return nil, d.SkipValue()
	}
	if _, err := d.ReadToken(); err != nil {
		return nil, err
	}
	start, hasSize := d.InputOffset()-1, false
	for d.PeekKind() != '}' && d.PeekKind() != ']' {
		key := ""
		if kind == '{' {
			token, err := d.ReadToken()
			if err != nil {
				return nil, err
			}
			key = token.String()
		}
		if key == "class" && d.StackDepth() == 1 {
			class, err := d.ReadValue()
			if err != nil {
				return nil, err
			}
			x.isCollection = string(class) == `"collection"`
			continue
		}
		inner, err := x.walk(d)
		if err != nil {
			return nil, err
		}
		if slices.Contains([]string{"dimension", "value", "size", "id", "link"}, key) {
			keys = append(keys, key)
		}
		hasSize = hasSize || key == "dimension" && statesSizes(inner)
	}
	if _, err := d.ReadToken(); err != nil {
		return nil, err
	}
	if slices.Contains(keys, "dimension") && slices.Contains(keys, "value") && (hasSize || statesSizes(keys)) {
		x.datasets[strings.TrimPrefix(string(d.StackPointer()), "/")] = [2]int64{start, d.InputOffset()}
	}
	if d.StackDepth() == 0 && !slices.Contains(keys, "link") {
		x.isCollection = false
	}
	return keys, nil
}

func statesSizes(keys []string) bool {
	return slices.Contains(keys, "id") && slices.Contains(keys, "size")
}

// selects reports whether a JSON file is read as JSON-stat, given its read.records.
func (x statIndex) selects(records string) bool {
	_, isDataset := x.datasets[strings.TrimPrefix(records, "/")]
	return isDataset || records == "" && (len(x.datasets) > 0 || x.isCollection)
}

// addJSONStat adds a file that is said to be JSON-stat.
func (o *opener) addJSONStat(ctx context.Context, s *tableScan, p part) error {
	index, err := statIndexOf(ctx, p)
	if err != nil {
		return err
	}
	return s.addDataset(ctx, p, index)
}

// addDataset adds the only dataset of a file, or the one that read.records names.
func (s *tableScan) addDataset(ctx context.Context, p part, index statIndex) error {
	names := slices.Sorted(maps.Keys(index.datasets))
	name := strings.TrimPrefix(s.layout.Records, "/")
	if name == "" && len(names) == 1 {
		name = names[0]
	}
	span, found := index.datasets[name]
	switch {
	case len(names) == 0:
		return fmt.Errorf("%s: it holds no JSON-stat dataset with values; if it links to one, pin that address instead", p.label)
	case !found:
		return fmt.Errorf("%s: it holds the JSON-stat datasets %s. Name one, as in read: {records: %q}, or list several under read.tables",
			p.label, list(names), names[0])
	case span[1]-span[0] > maxDocument:
		return fmt.Errorf("%s: larger than the limit of %d MiB for a JSON-stat dataset; ask for less", p.label, maxDocument>>20)
	}
	f, err := os.Open(p.path)
	if err != nil {
		return err
	}
	defer f.Close()
	var dataset statDataset
	err = json.UnmarshalRead(files.Stoppable(ctx, io.NewSectionReader(afterMark(f), span[0], span[1]-span[0])), &dataset)
	var c *cube
	if err == nil {
		c, err = dataset.cube(ctx)
	}
	if err != nil {
		return cmp.Or(ctx.Err(), damaged(p.label, "JSON-stat", err))
	}
	s.addCube(p, c)
	return nil
}

// addCube adds a row for each cell that has a value or a status.
func (s *tableScan) addCube(p part, c *cube) {
	names := namer{}
	value, status := names.name("value", 0), names.name("status", 0) // A dimension of the same name gives way.
	types := map[string]string{status: "text"}
	var columns []string
	for i, f := range c.facets {
		columns = append(columns, names.name(f.name, i))
		// Codes are text, so that 1.10 is not 1.1, and a new code does not change the type.
		isTime := func(code string) bool { return code != "" && valueShape(code).only(year|date) }
		if slices.ContainsFunc(f.texts, func(code string) bool { return !isTime(code) }) {
			types[columns[i]] = "text"
		}
	}
	maps.Copy(types, s.layout.Types)
	s.layout.Types = types
	var at []int
	for _, name := range append(columns, value, status) {
		at = append(at, s.column(name))
	}
	in := &place{p.label, "value"}
	const cellsInPiece = 4096
	var pieces []piece
	for cells := range slices.Chunk(c.cells, cellsInPiece) {
		pieces = append(pieces, func(how reading, yield func(row) error) error {
			space := cellSpace{reuses: !how.inTurn}
			for _, cell := range cells {
				r := row{in: in, at: cell.at + 1}
				r.cells, r.stored = space.take(len(s.columns))
				for i, f := range c.facets {
					r.cells[at[i]] = f.texts[cell.at/f.stride%len(f.texts)]
				}
				r.set(at[len(at)-2], cell.value, cell.stored)
				r.set(at[len(at)-1], cmp.Or(cell.status, c.status), asText)
				if err := yield(r); err != nil {
					return err
				}
			}
			return nil
		})
	}
	s.addPieces(p.member, pieces)
}

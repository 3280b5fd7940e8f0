package tabular

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/etl/etl/internal/platform/files"
)

// statDataset is a JSON-stat dataset as it is written. Version 1 keeps id and size under dimension.
type statDataset struct {
	ID        []string                  `json:"id"`
	Size      []int                     `json:"size"`
	Dimension map[string]jsontext.Value `json:"dimension"`
	Value     jsontext.Value            `json:"value"`
	Status    jsontext.Value            `json:"status"`
}

type statCategories struct {
	Index jsontext.Value    `json:"index"` // the codes in order, or each one's position
	Label map[string]string `json:"label"`
	Unit  map[string]struct {
		Label  string `json:"label"`
		Base   string `json:"base"`
		Symbol string `json:"symbol"`
	} `json:"unit"`
}

// cube is a dataset whose cells are numbered as its dimensions count up, the last one fastest.
type cube struct {
	facets []facet
	cells  []cubeCell // those with a value or a status, in order
	status string     // of every cell
}

// facet is a column that a dimension gives: its codes, labels or units.
type facet struct {
	name   string
	texts  []string
	stride int // how many cells lie between two of its categories
}

type cubeCell struct {
	at            int
	value, status string
	stored        storage
}

func (d statDataset) cube(ctx context.Context) (*cube, error) {
	if d.Size == nil {
		if err := cmp.Or(json.Unmarshal(d.Dimension["id"], &d.ID), json.Unmarshal(d.Dimension["size"], &d.Size)); err != nil {
			return nil, err
		}
	}
	if len(d.ID) != len(d.Size) || len(d.ID) > maxColumns/4 {
		return nil, fmt.Errorf("it has %d dimensions and %d sizes", len(d.ID), len(d.Size))
	}
	c, size := &cube{}, 1
	for i, id := range slices.Backward(d.ID) {
		facets, err := facetsOf(id, d.Dimension[id], d.Size[i], size)
		if err != nil {
			return nil, fmt.Errorf("dimension %s: %w", excerpt(id), err)
		}
		if size > math.MaxInt/max(d.Size[i], 1) {
			return nil, errors.New("it has too many cells to number")
		}
		c.facets = append(facets, c.facets...)
		size *= d.Size[i]
	}
	values, err := cellsOf(ctx, d.Value, size)
	if err != nil {
		return nil, fmt.Errorf("value: %w", err)
	}
	// One status, alone or in a list, is that of every cell.
	var only [1]string
	if json.Unmarshal(d.Status, &only[0]) == nil || json.Unmarshal(d.Status, &only) == nil || len(d.Status) == 0 {
		c.cells, c.status = values, only[0]
		return c, nil
	}
	statuses, err := cellsOf(ctx, d.Status, size)
	if err != nil {
		return nil, fmt.Errorf("status: %w", err)
	}
	c.cells = withStatuses(values, statuses)
	return c, nil
}

func facetsOf(id string, text jsontext.Value, size, stride int) ([]facet, error) {
	var dimension struct {
		Category statCategories `json:"category"`
	}
	if len(text) == 0 {
		return nil, errors.New("it is not described")
	}
	if err := json.Unmarshal(text, &dimension); err != nil {
		return nil, err
	}
	codes, err := dimension.Category.codes()
	if err != nil {
		return nil, err
	}
	if len(codes) != size {
		return nil, fmt.Errorf("its size is %d, but it lists %d categories", size, len(codes))
	}
	var labels, units []string
	for _, code := range codes {
		unit := dimension.Category.Unit[code]
		labels = append(labels, cmp.Or(dimension.Category.Label[code], code))
		units = append(units, cmp.Or(unit.Label, unit.Base, unit.Symbol))
	}
	facets := []facet{{id, codes, stride}}
	if !slices.Equal(labels, codes) {
		facets = append(facets, facet{id + " label", labels, stride})
	}
	if cmp.Or(units...) != "" {
		facets = append(facets, facet{id + " unit", units, stride})
	}
	return facets, nil
}

func (c statCategories) codes() (codes []string, err error) {
	switch {
	case c.Index.Kind() == '[':
		err = json.Unmarshal(c.Index, &codes)
		return codes, err
	case c.Index.Kind() != '{' && len(c.Label) == 1:
		return slices.Collect(maps.Keys(c.Label)), nil
	case c.Index.Kind() != '{':
		return nil, errors.New("it has no index to give the order of its categories")
	}
	var positions map[string]int
	if err := json.Unmarshal(c.Index, &positions); err != nil {
		return nil, err
	}
	codes = slices.SortedFunc(maps.Keys(positions), func(a, b string) int { return cmp.Compare(positions[a], positions[b]) })
	for i, code := range codes {
		if positions[code] != i {
			return nil, fmt.Errorf("its index has no single category at position %d", i)
		}
	}
	return codes, nil
}

// cellsOf reads a list with an item for every cell, or an object with some of them by number. It leaves out nulls.
func cellsOf(ctx context.Context, text jsontext.Value, size int) (cells []cubeCell, err error) {
	d := jsontext.NewDecoder(files.Stoppable(ctx, bytes.NewReader(text)), jsontext.AllowDuplicateNames(true))
	open, err := d.ReadToken()
	isList := open.Kind() == '['
	if err != nil || !isList && open.Kind() != '{' {
		return nil, errors.New("it is no list or object")
	}
	cells = make([]cubeCell, 0, min(size, bytes.Count(text, []byte(","))+1))
	count := 0
	for ; d.PeekKind() != ']' && d.PeekKind() != '}'; count++ {
		cell := cubeCell{at: count}
		if !isList {
			key, err := d.ReadToken()
			if err != nil {
				return nil, err
			}
			cell.at, err = strconv.Atoi(key.String())
			if err != nil || cell.at < 0 || cell.at >= size {
				return nil, fmt.Errorf("%s is not one of the %d cells", excerpt(key.String()), size)
			}
		}
		token, err := d.ReadToken()
		if err != nil || token.Kind() == '[' || token.Kind() == '{' {
			return nil, fmt.Errorf("cell %d holds no single value", cell.at)
		}
		if token.Kind() == '0' {
			cell.stored = asNumber
		}
		cell.value = token.String()
		if token.Kind() != 'n' && cell.value != "" {
			cells = append(cells, cell)
		}
	}
	if isList && count > 0 && count != size {
		return nil, fmt.Errorf("it has %d items for %d cells", count, size)
	}
	if !isList {
		slices.SortFunc(cells, func(a, b cubeCell) int { return cmp.Compare(a.at, b.at) })
	}
	return cells, nil
}

// withStatuses merges two lists that are in order.
func withStatuses(values, statuses []cubeCell) []cubeCell {
	cells := make([]cubeCell, 0, len(values))
	for _, status := range statuses {
		for len(values) > 0 && values[0].at <= status.at {
			cells, values = append(cells, values[0]), values[1:]
		}
		if len(cells) == 0 || cells[len(cells)-1].at != status.at {
			cells = append(cells, cubeCell{at: status.at})
		}
		cells[len(cells)-1].status = status.value
	}
	return append(cells, values...)
}

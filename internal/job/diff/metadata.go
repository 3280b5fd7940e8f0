package diff

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/model/meta"
)

// fields is metadata by dotted path, such as origins.0.title.
type fields map[string]*string

func flatten[T any](value T) fields {
	text, _ := json.Marshal(value) // metadata always encodes
	f := fields{}
	f.add("", text)
	return f
}

func (f fields) add(path string, raw json.RawMessage) {
	var object map[string]json.RawMessage
	var list []json.RawMessage
	text := string(raw)
	switch {
	case json.Unmarshal(raw, &object) == nil:
		for key, value := range object {
			f.add(path+"."+key, value)
		}
	case json.Unmarshal(raw, &list) == nil:
		for i, value := range list {
			f.add(path+"."+strconv.Itoa(i), value)
		}
	default:
		_ = json.Unmarshal(raw, &text) // a number or boolean stays as it is spelled
		f[strings.TrimPrefix(path, ".")] = &text
	}
}

func datasetFields(m *dataset.Manifest) fields {
	return flatten(struct {
		meta.Dataset
		Public bool `json:"is_public"`
		Sample bool `json:"sample"`
	}{m.Meta, !m.Private, m.Sample})
}

// tableFields gives the order of only those columns that other has too, since added and removed ones are reported already.
func tableFields(t, other *dataset.Table) fields {
	inBoth := slices.DeleteFunc(t.ColumnNames(), func(name string) bool { return other.Column(name) == nil })
	return flatten(struct {
		Title       string           `json:"title,omitempty"`
		Description string           `json:"description,omitempty"`
		Key         string           `json:"primary_key,omitempty"`
		Order       string           `json:"column_order"`
		Dimensions  []meta.Dimension `json:"dimensions,omitempty"`
	}{t.Title, t.Description, strings.Join(t.PrimaryKey, ", "), strings.Join(inBoth, ", "), t.Dimensions})
}

func columnFields(c *dataset.Column) fields {
	f := flatten(c.Meta)
	f["sql_type"] = &c.Type
	return f
}

// metadataChanges compares what both sides have. A change that many columns share, as of an origin, is listed once.
func metadataChanges(before, after *dataset.Manifest) (changes []Change) {
	seen := map[string]int{}
	compare := func(place string, old, now fields) {
		all := maps.Clone(old)
		maps.Copy(all, now)
		for _, field := range slices.Sorted(maps.Keys(all)) {
			a, b := old[field], now[field]
			if a != nil && b != nil && *a == *b {
				continue
			}
			id := fmt.Sprintf("%s %t %t %q %q", field, a == nil, b == nil, orNull(a), orNull(b))
			if _, known := seen[id]; !known {
				seen[id] = len(changes)
				changes = append(changes, Change{Field: field, Before: a, After: b})
			}
			changes[seen[id]].Of = append(changes[seen[id]].Of, place)
		}
	}
	compare("dataset", datasetFields(before), datasetFields(after))
	for i := range after.Tables {
		t := &after.Tables[i]
		old := counterpart(t, after, before)
		if old == nil {
			continue
		}
		oldFields, nowFields := tableFields(old, t), tableFields(t, old)
		// Tables that are named after their steps differ in name only because two steps are compared.
		if old.Name != before.URI.Name() || t.Name != after.URI.Name() {
			oldFields["name"], nowFields["name"] = &old.Name, &t.Name
		}
		compare(t.Name, oldFields, nowFields)
		for j, c := range t.Columns {
			if was := old.Column(c.Name); was != nil {
				compare(t.Name+"."+c.Name, columnFields(was), columnFields(&t.Columns[j]))
			}
		}
	}
	return changes
}

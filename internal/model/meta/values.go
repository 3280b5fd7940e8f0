package meta

import (
	"encoding/json"
	"fmt"
	"maps"

	"go.yaml.in/yaml/v3"

	"github.com/etl/etl/internal/platform/yamlfile"
)

// Texts is a list of paragraphs. Nested lists are flattened, so that an anchor can stand for several.
type Texts []string

// UnmarshalYAML implements yaml.Unmarshaler.
func (t *Texts) UnmarshalYAML(n *yaml.Node) error {
	if *t == nil {
		*t = Texts{}
	}
	switch n = yamlfile.Resolve(n); n.Kind {
	case yaml.ScalarNode:
		*t = append(*t, n.Value)
	case yaml.SequenceNode:
		for _, item := range n.Content {
			if err := t.UnmarshalYAML(item); err != nil {
				return err
			}
		}
	default:
		return fmt.Errorf("line %d: expected text; put quotes around text that has a colon", n.Line)
	}
	return nil
}

// UnmarshalJSON implements json.Unmarshaler. owid/etl's library may write one text in place of a list.
func (t *Texts) UnmarshalJSON(text []byte) error {
	if text[0] != '"' {
		return json.Unmarshal(text, (*[]string)(t))
	}
	*t = Texts{""}
	return json.Unmarshal(text, &(*t)[0])
}

// Object is free-form metadata that passes through to charts.
type Object map[string]json.RawMessage

// UnmarshalYAML implements yaml.Unmarshaler.
func (o *Object) UnmarshalYAML(n *yaml.Node) error {
	if yamlfile.Resolve(n).Kind != yaml.MappingNode {
		return fmt.Errorf("line %d: expected a mapping", n.Line)
	}
	*o = Object{}
	for key, value := range yamlfile.Pairs(n) {
		raw, err := toJSON(value)
		if err != nil {
			return err
		}
		(*o)[key.Value] = raw
	}
	return nil
}

func toJSON(n *yaml.Node) (json.RawMessage, error) {
	switch n = yamlfile.Resolve(n); n.ShortTag() {
	case "!!map":
		var o Object
		if err := o.UnmarshalYAML(n); err != nil {
			return nil, err
		}
		return json.Marshal(o)
	case "!!seq":
		items := make([]json.RawMessage, len(n.Content))
		for i, item := range n.Content {
			var err error
			if items[i], err = toJSON(item); err != nil {
				return nil, err
			}
		}
		return json.Marshal(items)
	case "!!null":
		return json.RawMessage("null"), nil
	case "!!bool":
		return scalarJSON[bool](n)
	case "!!int", "!!float":
		return scalarJSON[float64](n)
	}
	return json.Marshal(n.Value) // dates stay as written
}

func scalarJSON[T bool | float64](n *yaml.Node) (json.RawMessage, error) {
	var value T
	if err := n.Decode(&value); err != nil {
		return nil, err
	}
	return json.Marshal(value)
}

// merge lays own over o, and does the same inside the key deep.
func (o Object) merge(own Object, deep string) Object {
	if len(o) == 0 {
		return own
	}
	out := maps.Clone(o)
	maps.Copy(out, own)
	var below, above Object
	if json.Unmarshal(o[deep], &below) == nil && json.Unmarshal(own[deep], &above) == nil {
		out[deep], _ = json.Marshal(below.merge(above, "")) // it was JSON a moment ago
	}
	return out
}

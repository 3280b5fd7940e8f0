package sdmx

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// complexValue is a component's several values, each plain or by language.
// Every format gives it the same text: one plain value as it is, and anything
// else as JSON, such as ["A","F"] or {"en":"Yes","fr":"Oui"}.
type complexValue []complexPart

type complexPart struct {
	plain     string
	languages Text
}

func (p complexPart) MarshalJSONTo(e *jsontext.Encoder) error {
	if p.languages != nil {
		return json.MarshalEncode(e, p.languages)
	}
	return e.WriteToken(jsontext.String(p.plain))
}

func (v complexValue) text() ([]byte, error) {
	switch {
	case len(v) == 0:
		return nil, nil
	case len(v) > 1:
		return json.Marshal(v, json.Deterministic(true))
	case v[0].languages != nil:
		return json.Marshal(v[0], json.Deterministic(true))
	}
	return []byte(v[0].plain), nil
}

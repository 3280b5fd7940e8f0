package sdmx

import (
	"errors"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/etl/etl/internal/sdmx/obs"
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

// complex reads a Comp element of SDMX 3: several values, or texts by language.
func (d *xmlReader) complex(at level) {
	id := string(d.x.Attr("id"))
	if id == "" {
		d.x.Fail(errors.New("<Comp> names no component"))
		return
	}
	var value complexValue
	for d.x.Child() {
		if string(d.x.Name) != "Value" {
			d.x.Skip()
			continue
		}
		n := readNode(d.x)
		part := complexPart{n.text, n.texts("Text")}
		if part.languages == nil {
			part.languages = n.texts("StructuredText")
		}
		value = append(value, part)
	}
	text, err := value.text()
	if err != nil {
		d.x.Fail(err)
	}
	column := d.Column([]byte(id))
	d.Columns[column].Inherited = d.Columns[column].Inherited && at != atObservation
	if len(text) == 0 && d.action == obs.Delete {
		text = []byte("-") // naming it is what asks for its deletion
	}
	d.Push(column, text)
}

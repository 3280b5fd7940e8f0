package sdmx

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/etl/etl/internal/sdmx/obs"
)

// jsonLayout is the structure inside a data message, to which its indexes point.
type jsonLayout struct {
	Links      []jsonLink  `json:"links"`
	Dimensions jsonLevels  `json:"dimensions"`
	Measures   *jsonLevels `json:"measures"`
	Attributes jsonLevels  `json:"attributes"`
	DataSets   []int       `json:"dataSets"`
}

type jsonLink struct {
	URN string `json:"urn"`
}

type jsonLevels struct {
	DataSet     []*jsonField `json:"dataSet,case:ignore"`
	Group       []*jsonField `json:"dimensionGroup"`
	Series      []*jsonField `json:"series"`
	Observation []*jsonField `json:"observation"`
}

type jsonField struct {
	jsonNamed
	KeyPosition *int        `json:"keyPosition"`
	Role        looseText   `json:"role"`
	Default     jsonLiteral `json:"default"`
	Values      []struct {
		jsonNamed
		Value  jsonLiteral `json:"value"`
		Values jsonLiteral `json:"values"`
		IDs    jsonLiteral `json:"ids"`
	} `json:"values"`

	column int
	texts  [][]byte // of Values
}

// jsonLiteral is the text of any JSON value.
type jsonLiteral []byte

func (l *jsonLiteral) UnmarshalJSON(raw []byte) error {
	text, err := literal(raw)
	*l = bytes.Clone(text)
	return err
}

// literal returns the text of a valid JSON value, which may share its memory.
func literal(raw jsontext.Value) ([]byte, error) {
	switch raw.Kind() {
	case 'n':
		return nil, nil
	case '"':
		if bytes.IndexByte(raw, '\\') < 0 {
			return raw[1 : len(raw)-1], nil
		}
		return jsontext.AppendUnquote(nil, raw)
	case '{':
		raw = slices.Concat([]byte{'['}, raw, []byte{']'})
	case '[':
	default:
		return raw, nil
	}
	var parts []looseText
	if err := json.Unmarshal(raw, &parts); err != nil {
		return nil, err
	}
	var value complexValue
	for _, part := range parts {
		if plain, ok := part[""]; ok {
			value = append(value, complexPart{plain: plain})
		} else if len(part) > 0 {
			value = append(value, complexPart{languages: Text(part)})
		}
	}
	return value.text()
}

func linkedRef(links []jsonLink) (ref Ref) {
	for _, link := range links {
		if r := ParseRef(link.URN); r.Class == "Dataflow" || r.Class == "DataStructure" && ref.ID == "" {
			ref = r
		}
	}
	return ref
}

// prepare gives each field its column, and keeps the labels that it carries.
func (l *jsonLayout) prepare(r *reading) {
	if l.Measures == nil {
		l.Measures = &jsonLevels{Observation: []*jsonField{{jsonNamed: jsonNamed{ID: obs.Value}}}}
	}
	for _, levels := range [...]*jsonLevels{&l.Dimensions, l.Measures, &l.Attributes} {
		for _, fields := range [...]*[]*jsonField{&levels.DataSet, &levels.Group, &levels.Series, &levels.Observation} {
			*fields = slices.DeleteFunc(*fields, func(f *jsonField) bool { return f == nil })
		}
	}
	dimensions := slices.Concat(l.Dimensions.DataSet, l.Dimensions.Series, l.Dimensions.Observation)
	position := func(f *jsonField) int { return *cmp.Or(f.KeyPosition, new(len(dimensions))) }
	slices.SortStableFunc(dimensions, func(a, b *jsonField) int { return cmp.Compare(position(a), position(b)) })
	hasTime := slices.ContainsFunc(dimensions, func(f *jsonField) bool { return f.ID == obs.TimePeriod })
	for _, f := range dimensions {
		if !hasTime && (f.Role.String() == obs.TimePeriod || f.Role.String() == "time") {
			f.ID, hasTime = obs.TimePeriod, true
		}
		f.prepare(r, obs.Dimension)
	}
	for _, f := range l.Measures.Observation {
		f.prepare(r, obs.Measure)
	}
	for _, f := range slices.Concat(l.Attributes.DataSet, l.Attributes.Group, l.Attributes.Series, l.Attributes.Observation) {
		f.prepare(r, obs.Attribute)
	}
	for _, f := range slices.Concat(l.Measures.Observation, l.Attributes.Observation) {
		r.Columns[f.column].Inherited = false
	}
}

func (f *jsonField) prepare(r *reading, role obs.Role) {
	f.column = r.Column([]byte(f.ID))
	r.Columns[f.column].Role = min(r.Columns[f.column].Role, role)
	var codes []Code
	for _, v := range f.Values {
		text := cmp.Or(v.ID, string(v.Value), string(v.Values), string(v.IDs), v.name().String())
		f.texts = append(f.texts, []byte(text))
		if v.ID != "" {
			codes = append(codes, Code{ID: v.ID, Name: v.name()})
		}
	}
	if f.ID == obs.TimePeriod {
		role = obs.Time
	}
	r.addOwn(obs.Column{ID: f.ID, Role: role}, &Concept{ID: f.ID, Name: f.name()}, codes)
}

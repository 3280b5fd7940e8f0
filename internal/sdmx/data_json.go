package sdmx

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/etl/etl/internal/sdmx/obs"
)

// jsonDataSet is all of a data set but its observations.
type jsonDataSet struct {
	Action       string         `json:"action"`
	Structure    *int           `json:"structure"`
	Links        []jsonLink     `json:"links"`
	Attributes   jsontext.Value `json:"attributes"`
	Series       skippedObject  `json:"series"`
	Observations skippedObject  `json:"observations"`
}

// skippedObject skips whole values, which is several times faster than skipping their tokens.
type skippedObject struct{}

func (*skippedObject) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	return eachMember(d, func([]byte) error {
		_, err := d.ReadValue()
		return err
	})
}

// jsonReader reads in two passes, since the members of an object come in any
// order: first all that describes the observations, then the observations.
type jsonReader struct {
	*reading
	layouts  []*jsonLayout
	dataSets []jsonDataSet
	literals bool // SDMX-JSON 2 puts values where 1.0 has only indexes

	layout   *jsonLayout
	action   obs.Action
	elements [][]byte
	held     []byte
}

func (r *reading) readJSON(in io.Reader, doc document) error {
	j := &jsonReader{reading: r}
	root, err := j.outline(newJSON(in))
	if err != nil {
		return err
	}
	if len(j.layouts) == 0 && len(j.dataSets) > 0 {
		return errors.New("the JSON has dataSets but no structure to read them by")
	}
	version := "1.0"
	if j.literals {
		version = "2.0"
	}
	r.message.Format = "sdmx-json-" + root.version(version)
	for _, l := range j.layouts {
		l.prepare(r)
	}
	if in, _, err = doc.start(); err != nil {
		return err
	}
	d, n := newJSON(in), 0
	err = new(jsonRoot).walk(d, func(name string) error {
		if name != "dataSets" {
			return d.SkipValue()
		}
		return eachElement(d, func() error {
			n++
			return j.dataSet(d, n-1)
		})
	})
	return cmp.Or(err, r.Err())
}

// outline is the first pass, which reads everything but the observations.
func (j *jsonReader) outline(d *jsontext.Decoder) (root jsonRoot, err error) {
	addLayout := func() error {
		j.layouts = append(j.layouts, &jsonLayout{})
		return json.UnmarshalDecode(d, j.layouts[len(j.layouts)-1])
	}
	err = root.walk(d, func(name string) error {
		switch name {
		case "structure":
			return addLayout()
		case "structures":
			j.literals = true
			return eachElement(d, addLayout)
		case "dataSets":
			return eachElement(d, func() error {
				j.dataSets = append(j.dataSets, jsonDataSet{})
				return json.UnmarshalDecode(d, &j.dataSets[len(j.dataSets)-1])
			})
		}
		return d.SkipValue()
	})
	return root, err
}

func (j *jsonReader) dataSet(d *jsontext.Decoder, n int) (err error) {
	if n >= len(j.dataSets) {
		return errors.New("the file changed while it was read")
	}
	s := j.dataSets[n]
	listed := slices.IndexFunc(j.layouts, func(l *jsonLayout) bool { return slices.Contains(l.DataSets, n) })
	at := *cmp.Or(s.Structure, new(max(listed, 0)))
	if at < 0 || at >= len(j.layouts) {
		return fmt.Errorf("data set %d names structure %d, and the message has %d", n, at, len(j.layouts))
	}
	j.layout = j.layouts[at]
	if j.action, err = parseAction(s.Action); err != nil {
		return err
	}
	ref := cmp.Or(linkedRef(j.layout.Links), linkedRef(s.Links))
	j.startDataSet(ref)
	mark := j.Mark()
	defer j.Restore(mark)
	for _, f := range j.layout.Dimensions.DataSet {
		if len(f.texts) > 0 {
			j.Push(f.column, f.texts[0])
		}
	}
	keyed := j.Mark()
	if err := j.values(s.Attributes, j.layout.Attributes.DataSet); err != nil {
		return fmt.Errorf("data set %d: %w", n, err)
	}
	if j.Mark() > keyed {
		j.above(mark, j.Revise)
	}
	if j.action == obs.Delete {
		j.Restore(keyed)
	} else {
		defaults := j.Mark()
		for _, f := range j.layout.Attributes.Group {
			j.Push(f.column, f.Default)
		}
		j.Group(defaults)
		j.Restore(defaults)
	}
	return eachMember(d, func(name []byte) error {
		switch string(name) {
		case "series":
			return eachMember(d, func(key []byte) error { return j.series(d, key, mark) })
		case "observations":
			return j.observations(d)
		case "dimensionGroupAttributes":
			return eachMember(d, func(key []byte) error { return j.group(d, key, mark) })
		}
		return d.SkipValue()
	})
}

// above records values that are stated above any observation.
func (j *jsonReader) above(mark int, record func(mark int)) {
	if j.action == obs.Delete {
		j.Emit(obs.DeleteAbove)
	} else {
		record(mark)
	}
}

func (j *jsonReader) group(d *jsontext.Decoder, key []byte, dataSet int) error {
	defer j.Restore(j.Mark())
	levels := j.layout.Dimensions
	if err := j.key(key, slices.Concat(levels.DataSet, levels.Series, levels.Observation), true); err != nil {
		return err
	}
	raw, err := d.ReadValue()
	if err != nil {
		return err
	}
	if err := j.elementsOf(raw); err != nil {
		return err
	}
	for i, f := range j.layout.Attributes.Group[:min(len(j.elements), len(j.layout.Attributes.Group))] {
		if err := j.value(f, j.elements[i]); err != nil {
			return err
		}
	}
	j.above(dataSet, j.Group)
	return j.Err()
}

func (j *jsonReader) series(d *jsontext.Decoder, key []byte, dataSet int) error {
	mark, rows := j.Mark(), j.Rows()
	defer j.Restore(mark)
	if err := j.key(key, j.layout.Dimensions.Series, j.action == obs.Delete); err != nil {
		return err
	}
	attributes := j.layout.Attributes.Series
	waiting := len(attributes) > 0
	j.held = j.held[:0]
	err := eachMember(d, func(name []byte) error {
		isAttributes := string(name) == "attributes"
		if !isAttributes && string(name) != "observations" {
			return d.SkipValue()
		} else if !isAttributes && !waiting {
			return j.observations(d)
		}
		raw, err := d.ReadValue()
		if err != nil || !isAttributes {
			j.held = append(j.held[:0], raw...)
			return err
		}
		waiting = false
		return j.values(raw, attributes)
	})
	if err == nil && waiting {
		err = j.values(nil, attributes)
	}
	if err == nil && len(j.held) > 0 {
		err = j.observations(jsontext.NewDecoder(bytes.NewBuffer(j.held), d.Options()))
	}
	if j.action != obs.Delete || j.Rows() == rows {
		j.above(dataSet, j.Revise)
	}
	return cmp.Or(err, j.Err())
}

func (j *jsonReader) observations(d *jsontext.Decoder) error {
	fields := slices.Concat(j.layout.Measures.Observation, j.layout.Attributes.Observation)
	return eachMember(d, func(key []byte) error {
		mark := j.Mark()
		if err := j.key(key, j.layout.Dimensions.Observation, j.action == obs.Delete); err != nil {
			return err
		}
		raw, err := d.ReadValue()
		if err != nil {
			return err
		}
		if err := j.values(raw, fields); err != nil {
			return fmt.Errorf("at %.200s: %w", d.StackPointer(), err)
		}
		j.Emit(j.action)
		j.Restore(mark)
		return j.Err()
	})
}

// index reads a position in a list of n values.
func index(digits []byte, n int) (at int, ok bool) {
	for _, c := range digits {
		at = at*10 + int(c-'0')
		if c-'0' > 9 || at >= n {
			return 0, false
		}
	}
	return at, len(digits) > 0
}

// key pushes the values of a key such as 0:2:1, which may leave gaps if it is partial.
func (j *jsonReader) key(key []byte, dimensions []*jsonField, partial bool) error {
	rest, more := key, len(dimensions) > 0
	for _, f := range dimensions {
		if !more {
			return fmt.Errorf("the key %.60q has too few parts for %d dimensions", key, len(dimensions))
		}
		end := 0
		for end < len(rest) && rest[end] != ':' {
			end++
		}
		part := rest[:end]
		more = end < len(rest)
		rest = rest[min(end+1, len(rest)):]
		if at, ok := index(part, len(f.texts)); ok {
			j.Push(f.column, f.texts[at])
		} else if !partial || !blank(part) {
			return fmt.Errorf("the key %.60q points outside the %d values of %.60s", key, len(f.texts), f.ID)
		}
	}
	if more {
		return fmt.Errorf("the key %.60q has too many parts for %d dimensions", key, len(dimensions))
	}
	return nil
}

// elementsOf splits an array that the decoder has found valid.
func (j *jsonReader) elementsOf(raw []byte) error {
	j.elements = j.elements[:0]
	if len(raw) == 0 || raw[0] == 'n' {
		return nil
	}
	if raw[0] != '[' {
		return fmt.Errorf("expected an array and found %.40q", raw)
	}
	depth, start := 0, 1
	for i := 0; i < len(raw); i++ {
		switch c := raw[i]; c {
		case '"':
			for i++; raw[i] != '"'; i++ {
				if raw[i] == '\\' {
					i++
				}
			}
		case '[', '{':
			depth++
		case ',', ']', '}':
			if depth == 1 {
				if element := bytes.TrimSpace(raw[start:i]); len(element) > 0 {
					j.elements = append(j.elements, element)
				}
				start = i + 1
			}
			if c != ',' {
				depth--
			}
		}
	}
	return nil
}

// values pushes an array's values or, where it has none, the defaults. What
// follows the fields points to annotations.
func (j *jsonReader) values(raw []byte, fields []*jsonField) error {
	if err := j.elementsOf(raw); err != nil {
		return err
	}
	elements := j.elements
	for i, f := range fields {
		given := len(elements) > 0 && elements[0][0] != 'n'
		switch {
		// The OECD leaves an attribute out of the array if its list of values is empty.
		case given && !j.literals && f.hasEmptyList() && len(elements) < len(fields)-i:
		case given:
			if err := j.value(f, elements[0]); err != nil {
				return err
			}
			elements = elements[1:]
		default:
			elements = elements[min(1, len(elements)):]
			if j.action != obs.Delete {
				j.Push(f.column, f.Default)
			}
		}
	}
	return nil
}

func (f *jsonField) hasEmptyList() bool { return f.Values != nil && len(f.Values) == 0 }

func (j *jsonReader) value(f *jsonField, element []byte) error {
	if _, isIndex := index(element, 1<<30); isIndex && f.hasEmptyList() && j.Columns[f.column].Role == obs.Attribute {
		j.warn("%.60s points into its list of values, which the provider left empty", f.ID)
		return nil
	}
	if len(f.texts) == 0 || element[0] == '"' || element[0] == 'n' {
		text, err := literal(element)
		j.Push(f.column, text)
		return err
	}
	if at, ok := index(element, len(f.texts)); ok {
		j.Push(f.column, f.texts[at])
		return nil
	}
	var several []int
	outside := func(at int) bool { return at < 0 || at >= len(f.texts) }
	if json.Unmarshal(element, &several) != nil || slices.ContainsFunc(several, outside) {
		return fmt.Errorf("%.40q points outside the %d values of %.60s", element, len(f.texts), f.ID)
	}
	var value complexValue
	for _, at := range several {
		value = append(value, complexPart{plain: string(f.texts[at])})
	}
	text, err := value.text()
	j.Push(f.column, text)
	return err
}

package meta

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/etl/etl/internal/platform/jinja"
)

// Rendered returns c with its templates run, as owid/etl runs them for one indicator.
func (c Column) Rendered(templates *jinja.Cache, values jinja.Values) (Column, error) {
	var first error
	c = c.withTemplates(func(template string) string {
		text, err := templates.Render(template, values)
		first = cmp.Or(first, err)
		return text
	})
	return c, first
}

// HasTemplate reports whether any of c's texts is one.
func (c Column) HasTemplate() (found bool) {
	c.withTemplates(func(string) string {
		found = true
		return ""
	})
	return found
}

// Readable returns c for a list of columns, where one column holds every value of a dimension.
// The parts of its texts that vary are named in brackets: "Employed people: (occupation)".
func (c Column) Readable() Column {
	var templates jinja.Cache
	return c.withTemplates(func(text string) string {
		template, err := templates.Parse(text)
		if err != nil {
			return text // A script may have written it.
		}
		// A reader knows the label of a dimension by the dimension's own name.
		return strings.ReplaceAll(template.Outline(), "_label)", ")")
	})
}

// renderer gives the text of a template.
type renderer func(template string) string

func (c Column) withTemplates(render renderer) Column {
	texts := []*string{
		&c.Title, &c.Description, &c.DescriptionShort, &c.DescriptionProcessing, &c.DescriptionFromProducer, &c.ProcessingLevel, &c.Type,
	}
	for _, text := range texts {
		*text = render.text(*text)
	}
	for _, unit := range []**string{&c.Unit, &c.ShortUnit} {
		if *unit != nil {
			*unit = new(render.text(**unit))
		}
	}
	c.DescriptionKey, c.Sort = render.list(c.DescriptionKey), render.list(c.Sort)
	c.Display, c.Presentation = render.object(c.Display), render.object(c.Presentation)
	return c
}

func (render renderer) text(text string) string {
	if !jinja.IsTemplate(text) {
		return text
	}
	return strings.ReplaceAll(render(text), jinja.ValueMark, "")
}

// list leaves out each item whose template gives nothing.
func (render renderer) list(texts []string) (out []string) {
	for _, template := range texts {
		if text := render.text(template); text != "" || template == "" {
			out = append(out, text)
		}
	}
	return out
}

func (render renderer) object(o Object) Object {
	o = maps.Clone(o)
	// In order, so that the same template is always the first to fail.
	for _, key := range slices.Sorted(maps.Keys(o)) {
		o[key] = render.value(key, o[key])
		if o[key] == nil {
			delete(o, key)
		}
	}
	return o
}

// value returns nil for one that is to be left out. What was just decoded always encodes.
func (render renderer) value(key string, raw json.RawMessage) json.RawMessage {
	var (
		text   string
		object Object
		list   []json.RawMessage
	)
	switch {
	case !strings.Contains(string(raw), `\u003c`) && !slices.Contains(raw, '<'):
	case json.Unmarshal(raw, &text) == nil && jinja.IsTemplate(text):
		return typed(key, text, render(text))
	case json.Unmarshal(raw, &object) == nil:
		raw, _ = json.Marshal(render.object(object))
	case json.Unmarshal(raw, &list) == nil:
		kept := []json.RawMessage{}
		for _, before := range list {
			item := render.value("", before)
			emptied := string(item) == "{}" && string(before) != "{}" || key == "faqs" && strings.Contains(string(item), `"fragment_id":""`)
			if item != nil && !emptied {
				kept = append(kept, item)
			}
		}
		raw, _ = json.Marshal(kept)
	}
	return raw
}

// typed follows owid/etl in turning a template's text into a number, a truth value, a list of numbers, or nothing.
func typed(key, template, text string) json.RawMessage {
	text, marked := strings.CutPrefix(text, jinja.ValueMark)
	isCount := key == "numDecimalPlaces" || key == "numSignificantFigures"
	var raw json.RawMessage
	switch number, err := strconv.ParseFloat(text, 64); {
	case text == "" && (isCount || key == "roundingMode" || strings.Contains(template, "as_value")):
		return nil
	case (marked || isCount) && err == nil:
		raw, _ = json.Marshal(number) // This fails for inf and nan, which stay text.
	case !marked && slices.Contains([]string{"true", "True", "TRUE", "false", "False", "FALSE"}, text):
		raw = json.RawMessage(strings.ToLower(text))
	case key == "customNumericValues":
		var numbers []float64
		if json.Unmarshal([]byte("["+strings.Trim(text, "[], \n")+"]"), &numbers) == nil {
			raw, _ = json.Marshal(numbers)
		}
	}
	if raw == nil {
		raw, _ = json.Marshal(text)
	}
	return raw
}

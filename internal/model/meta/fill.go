package meta

import (
	"encoding/json"
	"strings"
)

// Fill replaces each << dimension >> in text. It reports false if text has any other Jinja.
func Fill(text string, value func(dimension string) string) (string, bool) {
	if strings.Contains(text, "<%") && strings.Contains(text, "%>") {
		return text, false
	}
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, "<<")
		name, after, closed := strings.Cut(after, ">>")
		if !found || !closed {
			return out.String() + text, true
		}
		name = strings.TrimSpace(name)
		if name == "" || strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789_") != "" {
			return text, false
		}
		out.WriteString(before + value(name))
		text = after
	}
}

// Filled returns c with each << dimension >> in its own texts replaced.
func (c Column) Filled(value func(dimension string) string) Column {
	fill := func(text string) string {
		if filled, ok := Fill(text, value); ok {
			return filled
		}
		return text // a provider's own words, which are no template
	}
	for _, text := range []*string{&c.Title, &c.Description, &c.DescriptionShort, &c.DescriptionProcessing, &c.DescriptionFromProducer} {
		*text = fill(*text)
	}
	for _, unit := range []**string{&c.Unit, &c.ShortUnit} {
		if *unit != nil {
			*unit = new(fill(**unit))
		}
	}
	c.DescriptionKey = append(Texts(nil), c.DescriptionKey...)
	for i, text := range c.DescriptionKey {
		c.DescriptionKey[i] = fill(text)
	}
	c.Display, c.Presentation = c.Display.filled(fill), c.Presentation.filled(fill)
	return c
}

func (o Object) filled(fill func(string) string) Object {
	if o == nil {
		return nil
	}
	out := Object{}
	for key, raw := range o {
		out[key] = filledJSON(raw, fill)
	}
	return out
}

func filledJSON(raw json.RawMessage, fill func(string) string) json.RawMessage {
	var (
		text   string
		object Object
		list   []json.RawMessage
	)
	// What was just decoded always encodes.
	switch {
	case string(raw) == "null":
	case json.Unmarshal(raw, &text) == nil:
		raw, _ = json.Marshal(fill(text))
	case json.Unmarshal(raw, &object) == nil:
		raw, _ = json.Marshal(object.filled(fill))
	case json.Unmarshal(raw, &list) == nil:
		for i := range list {
			list[i] = filledJSON(list[i], fill)
		}
		raw, _ = json.Marshal(list)
	}
	return raw
}

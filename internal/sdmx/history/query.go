package history

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/etl/etl/internal/model/sdmxquery"
)

// ErrOtherQuery marks a folder that holds the history of something else.
var ErrOtherQuery = errors.New("one folder holds the history of one query")

func (f *folder) otherQuery(what, has, asked string) error {
	return fmt.Errorf("%s was fetched with %s %s, not %s, and %w; ask as before, or use another --out-dir",
		f.dir, what, cmp.Or(has, "(none)"), cmp.Or(asked, "(none)"), ErrOtherQuery)
}

// checkQuery refuses a query other than the folder's. It makes no request, so the
// agency is checked later, once the provider has named it.
func (f *folder) checkQuery(provider string, q sdmxquery.Query) error {
	isNew := len(f.meta.Versions) == 0
	if isNew || f.state.Provider == "" { // sdmxflow records neither
		f.state.Provider, f.state.FlowVersion = provider, q.Version
	}
	if isNew {
		return nil
	}
	params := map[string]string{}
	for name, value := range f.meta.Params {
		params[name] = scalar(value)
	}
	for _, c := range []struct{ what, has, asked string }{
		{"the provider", f.state.Provider, provider},
		{"the dataflow", strings.ToUpper(f.meta.DatasetID), strings.ToUpper(q.Dataflow)},
		{"the dataflow version", f.state.FlowVersion, q.Version},
		{"the key", keyText(storedKey(f.meta.Key)), keyText(q.Key)},
		{"the parameters", paramsText(params), paramsText(q.Params)},
	} {
		if c.has != c.asked {
			return f.otherQuery(c.what, c.has, c.asked)
		}
	}
	return nil
}

// keyText is the same for keys that differ only in spelling.
func keyText(key sdmxquery.Key) string {
	if len(key.Codes) > 0 {
		return key.String()
	}
	positions := strings.Split(key.String(), ".")
	for i, position := range positions {
		codes := strings.Split(strings.Trim(position, "*"), "+")
		slices.Sort(codes)
		positions[i] = strings.Join(codes, "+")
	}
	if text := strings.Join(positions, "."); strings.Trim(text, ".") != "" {
		return strings.TrimRight(text, ".")
	}
	return ""
}

// paramsText leaves out what only chooses how the same rows are sent.
func paramsText(params map[string]string) string {
	aboutFormat := []string{"format", "formatVersion", "format_version", "compress", "compressed", "lang"}
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(params)) {
		if params[name] != "" && !slices.Contains(aboutFormat, name) {
			pairs = append(pairs, name+"="+params[name])
		}
	}
	return strings.Join(pairs, " ")
}

// storedKey reads a string, or a mapping of dimensions to a code or a list of codes.
func storedKey(raw json.RawMessage) sdmxquery.Key {
	var dimensions map[string]json.RawMessage
	if json.Unmarshal(raw, &dimensions) != nil {
		return sdmxquery.Key{Text: scalar(raw)}
	}
	key := sdmxquery.Key{Codes: map[string][]string{}}
	for dimension, value := range dimensions {
		var codes []json.RawMessage
		if json.Unmarshal(value, &codes) != nil {
			codes = []json.RawMessage{value}
		}
		for _, code := range codes {
			if text := scalar(code); text != "" {
				key.Codes[dimension] = append(key.Codes[dimension], strings.Split(text, "+")...)
			}
		}
	}
	return key
}

// scalar returns a JSON value as a command line would give it; null is empty.
func scalar(raw json.RawMessage) (text string) {
	if json.Unmarshal(raw, &text) != nil {
		return string(raw)
	}
	return text
}

func newSelection(agency string, q sdmxquery.Query) selection {
	s := selection{AgencyID: agency, Key: encoded(q.Key.Text), Params: map[string]json.RawMessage{}}
	if len(q.Key.Codes) > 0 {
		s.Key = encoded(q.Key.Codes)
	}
	for name, value := range q.Params {
		s.Params[name] = encoded(value)
	}
	return s
}

func encoded[T string | map[string][]string](value T) json.RawMessage {
	raw, _ := json.Marshal(value) // strings always encode
	return raw
}

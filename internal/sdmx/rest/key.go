package rest

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/etl/etl/internal/model/sdmxquery"
	"github.com/etl/etl/internal/platform/suggest"
	"github.com/etl/etl/internal/sdmx"
)

// resolveKey checks q's key, and spells it in the order of the structure and the way of the API.
func (c *Client) resolveKey(q sdmxquery.Query, schema *sdmx.Schema) (sdmxquery.Query, error) {
	dimensions := schema.Dimensions()
	if c.isV2() && strings.Contains(q.Key.Text, ",") {
		for key := range strings.SplitSeq(q.Key.Text, ",") {
			if _, err := c.positions(sdmxquery.Key{Text: key}, dimensions); err != nil {
				return q, err
			}
		}
		return q, nil
	}
	positions, err := c.positions(q.Key, dimensions)
	if err != nil {
		return q, err
	}
	return c.withKey(q, positions, dimensions), nil
}

// withKey gives q the key that asks for these codes in each dimension.
func (c *Client) withKey(q sdmxquery.Query, positions [][]string, dimensions []sdmx.Field) sdmxquery.Query {
	q.Params = merged(q.Params)
	parts := make([]string, len(positions))
	for i, codes := range positions {
		parts[i] = strings.Join(codes, "+")
		if c.isV2() && len(codes) != 1 {
			// A v2 key cannot list several codes, so they go in a filter.
			parts[i] = "*"
			if len(codes) > 1 {
				q.Params["c["+dimensions[i].ID+"]"] = strings.Join(codes, ",")
			}
		}
	}
	q.Key = sdmxquery.Key{Text: strings.Join(parts, ".")}
	if strings.Trim(q.Key.Text, ".*") == "" {
		q.Key.Text = ""
	}
	return q
}

// positions returns the codes asked for in each dimension.
func (c *Client) positions(key sdmxquery.Key, dimensions []sdmx.Field) ([][]string, error) {
	ids := make([]string, len(dimensions))
	for i, d := range dimensions {
		ids[i] = d.ID
	}
	positions := make([][]string, len(dimensions))
	if key.Text != "" && key.String() != "" {
		parts := strings.Split(key.Text, ".")
		if len(parts) > len(ids) || len(parts) < len(ids) && !c.isV2() {
			return nil, fmt.Errorf("the key %s has %d positions, but the dataflow has %d dimensions: %s",
				key.Text, len(parts), len(ids), strings.Join(ids, "."))
		}
		for i, part := range parts {
			if part != "" && part != "*" {
				positions[i] = strings.Split(part, "+")
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(key.Codes)) {
		i := slices.IndexFunc(ids, func(id string) bool { return strings.EqualFold(id, name) })
		switch {
		case i >= 0:
			positions[i] = slices.Compact(slices.Sorted(slices.Values(append(positions[i], key.Codes[name]...))))
		case strings.EqualFold(name, "TIME_PERIOD") || strings.EqualFold(name, "time"):
			return nil, fmt.Errorf("%s is no part of a key; limit time with the parameters startPeriod and endPeriod", name)
		default:
			return nil, fmt.Errorf("unknown dimension %q%s The dimensions are %s", name, hint(name, ids), strings.Join(ids, ", "))
		}
	}
	for i, codes := range positions {
		if err := c.checkCodes(dimensions[i], codes); err != nil {
			return nil, err
		}
	}
	return positions, nil
}

func (c *Client) checkCodes(dimension sdmx.Field, codes []string) error {
	var valid []string
	if dimension.Codelist != nil {
		for _, code := range dimension.Codelist.Codes {
			valid = append(valid, code.ID)
		}
	}
	for _, code := range codes {
		switch {
		case slices.Contains(valid, code):
		case len(valid) > 0:
			const shown = 50
			list := strings.Join(valid[:min(shown, len(valid))], ", ")
			if len(valid) > shown {
				list += fmt.Sprintf(" and %d more, which 'etl sdmx describe %s FLOW %s' lists", len(valid)-shown, c.ID, dimension.ID)
			}
			return fmt.Errorf("%s has no code %q%s Its codes are %s", dimension.ID, code, codeHint(code, dimension.Codelist, valid), list)
		case code == "" || strings.ContainsAny(code, "./"): // where the provider lists no codes
			return fmt.Errorf("%q cannot be a code of %s", code, dimension.ID)
		}
	}
	return nil
}

// codeHint also helps someone who wrote a code's label.
func codeHint(text string, list *sdmx.Codelist, valid []string) string {
	for _, code := range list.Codes {
		if strings.EqualFold(code.Name.String(), text) {
			return "; did you mean " + code.ID + "?"
		}
	}
	return hint(text, valid)
}

// hint ends a sentence, with a suggestion if there is one.
func hint(name string, valid []string) string {
	if text := suggest.Hint(name, valid); text != "" {
		return text
	}
	return "."
}

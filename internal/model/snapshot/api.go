package snapshot

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/etl/etl/internal/platform/yamlfile"
)

// Pages says how an API gives the page after this one.
type Pages struct {
	Param        string `yaml:"param,omitempty" doc:"The parameter that numbers the pages. Beside next or header, the one that takes the token found there."`
	Next         string `yaml:"next,omitempty" doc:"Where a reply has the next page's address: keys joined by /, such as links/next."`
	Offset       string `yaml:"offset,omitempty" doc:"The parameter that says how many records to skip."`
	Header       string `yaml:"header,omitempty" doc:"The header that has the next page's address, usually link."`
	AllowRepeats bool   `yaml:"allow_repeats,omitempty" doc:"Accept a record that an earlier page had too."`
}

// String returns the keys that lead to the next page, as they are written in a descriptor. SourceHash covers it.
func (p Pages) String() string {
	var pairs []string
	for _, pair := range [][2]string{{"next", p.Next}, {"header", p.Header}, {"param", p.Param}, {"offset", p.Offset}} {
		key, value := pair[0], pair[1]
		if value == "" {
			continue
		}
		if !regexp.MustCompile(`^[A-Za-z_$][\w$./-]*$`).MatchString(value) {
			value = quoteJSON(value)
		}
		pairs = append(pairs, key+": "+value)
	}
	return "{" + strings.Join(pairs, ", ") + "}"
}

func (p Pages) check() error {
	ways := slices.DeleteFunc([]string{p.Next, p.Header, p.Offset}, func(key string) bool { return key == "" })
	if len(ways) > 1 || len(ways) == 0 && p.Param == "" || p.Offset != "" && p.Param != "" {
		return errors.New("needs one of param, next, offset and header under pages, as in pages: {param: page}")
	}
	return nil
}

// Body is the JSON of a request. A descriptor writes it as YAML.
type Body string

// UnmarshalYAML keeps the order of keys, and takes what JSON has no spelling for, such as 01 or a date, as text.
func (b *Body) UnmarshalYAML(n *yaml.Node) error {
	if kind := yamlfile.Resolve(n).Kind; kind != yaml.MappingNode && kind != yaml.SequenceNode {
		return fmt.Errorf("line %d: source.body must be keys or a list, written as YAML or as JSON without quotes around it", n.Line)
	}
	var text strings.Builder
	if !writeJSON(&text, n) {
		return fmt.Errorf("line %d: source.body is larger than the limit of 1 MiB; ask for less", n.Line)
	}
	*b = Body(text.String())
	return nil
}

// writeJSON reports whether the text stayed within its limit, which an alias to itself never does.
func writeJSON(text *strings.Builder, n *yaml.Node) bool {
	n = yamlfile.Resolve(n)
	if text.Len() > 1<<20 {
		return false
	}
	switch tag := n.ShortTag(); {
	case n.Kind != yaml.ScalarNode:
		brackets, isMapping := "[]", n.Kind == yaml.MappingNode
		if isMapping {
			brackets = "{}"
		}
		text.WriteByte(brackets[0])
		for i, item := range n.Content {
			isKey := isMapping && i%2 == 0
			if i > 0 && (isKey || !isMapping) {
				text.WriteByte(',')
			}
			if isKey {
				text.WriteString(quoteJSON(item.Value) + ":")
			} else if !writeJSON(text, item) {
				return false
			}
		}
		text.WriteByte(brackets[1])
	case tag == "!!null":
		text.WriteString("null")
	case tag == "!!bool":
		text.WriteString(strings.ToLower(n.Value))
	case (tag == "!!int" || tag == "!!float") && json.Valid([]byte(n.Value)):
		text.WriteString(n.Value)
	default:
		text.WriteString(quoteJSON(n.Value))
	}
	return true
}

func quoteJSON(text string) string {
	quoted, _ := json.Marshal(text) // Any text can be quoted.
	return string(quoted)
}

// checkAPI checks the keys that say more about a URL's request.
func (s Source) checkAPI(hasAddress bool, format string) error {
	switch {
	case s.Pages == nil && s.Link == "" && s.Body == "":
		return nil
	case s.SDMX != nil || !hasAddress:
		return errors.New("has pages, link or body, which go with an address; add url")
	case s.Pages != nil && s.Link != "":
		return errors.New("has both pages and link; keep one")
	case s.Pages != nil && format == "":
		return errors.New("has pages, which must be JSON, JSON Lines or CSV; name the snapshot so, or fetch it with a script")
	case s.Pages != nil:
		return s.Pages.check()
	}
	if _, err := regexp.Compile(s.Link); err != nil {
		return fmt.Errorf("has a link that is no regular expression: %w", err)
	}
	return nil
}

// ReplyFormat is how the records of a reply are counted: json, jsonl or csv. It is empty for any other file.
func (d *Descriptor) ReplyFormat() string {
	return map[string]string{
		"json": "json", "geojson": "json", "document": "json", "jsonl": "jsonl", "ndjson": "jsonl", "csv": "csv", "tsv": "csv", "tab": "csv",
	}[strings.ToLower(cmp.Or(d.Read.Format, d.URI.Ext()))]
}

// Package sdmxquery holds a query to an SDMX provider as plain data, the way a
// descriptor or a command line states it. Package rest sends it.
package sdmxquery

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/etl/etl/internal/platform/yamlfile"
)

// Query names a dataflow, or a part of one.
type Query struct {
	Dataflow string            `yaml:"dataflow" doc:"The dataflow's id, or AGENCY,ID,VERSION."`
	Agency   string            `yaml:"agency" doc:"Default: the provider's own."`
	Version  string            `yaml:"version" doc:"Default: the newest."`
	Key      Key               `yaml:"key" doc:"Codes by dimension, such as {geo: [DE, FR]}, or a key string such as M.USD+GBP.EUR.. Default: everything."`
	Params   map[string]string `yaml:"params" doc:"More query parameters, such as startPeriod. ${NAME} is a secret from the environment."`
	// Base is the API that serves the dataflow, where the provider's own has only a stub of it.
	Base string `yaml:"-" json:",omitempty"`
}

// Key selects series, in one of two ways. The zero value selects all.
type Key struct {
	Text  string              // as the REST API spells it
	Codes map[string][]string // by dimension
}

// ParseKey reads a key from a command line: a key string, a mapping in YAML or
// JSON, or pairs such as geo=DE+FR,sex=F.
func ParseKey(text string) (Key, error) {
	var k Key
	text = strings.TrimSpace(text)
	switch {
	case strings.HasPrefix(text, "{"):
		if err := yaml.Unmarshal([]byte(text), &k); err != nil {
			return k, fmt.Errorf("key %s: %w", text, err)
		}
	case strings.Contains(text, "="):
		k.Codes = map[string][]string{}
		dimension := ""
		for _, word := range strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(",;& ", r) }) {
			if name, codes, ok := strings.Cut(word, "="); ok {
				dimension, word = name, codes
			}
			k.Codes[dimension] = append(k.Codes[dimension], strings.Split(word, "+")...)
		}
	default:
		k.Text = text
	}
	return k, nil
}

// UnmarshalYAML takes codes as they are written, so that 020 and NO stay codes.
func (k *Key) UnmarshalYAML(n *yaml.Node) error {
	wrong := func(n *yaml.Node, problem string) error {
		return &yaml.TypeError{Errors: []string{fmt.Sprintf("line %d: %s", n.Line, problem)}}
	}
	switch n.Kind {
	case yaml.ScalarNode:
		k.Text = n.Value
		return nil
	case yaml.SequenceNode:
		return wrong(n, "a key is a mapping such as {geo: [DE, FR]}, or a string such as A.DE+FR")
	}
	k.Codes = map[string][]string{}
	for dimension, value := range yamlfile.Pairs(n) {
		items := []*yaml.Node{value}
		if value.Kind == yaml.SequenceNode && len(value.Content) > 0 {
			items = value.Content
		}
		if k.Codes[dimension.Value] != nil {
			return wrong(dimension, dimension.Value+" is in the key twice; put its codes in one list")
		}
		for _, item := range items {
			item = yamlfile.Resolve(item)
			if item.Kind != yaml.ScalarNode || item.Value == "" {
				return wrong(item, dimension.Value+" needs a code or a list of codes; leave it out of the key to get all")
			}
			k.Codes[dimension.Value] = append(k.Codes[dimension.Value], strings.Split(item.Value, "+")...)
		}
	}
	return nil
}

// String is the same for keys that differ only in order, and empty for everything.
func (k Key) String() string {
	if k.Text == "all" || k.Text == "*" {
		return ""
	}
	var pairs []string
	for dimension, codes := range k.Codes {
		distinct := slices.Compact(slices.Sorted(slices.Values(codes)))
		pairs = append(pairs, strings.ToUpper(dimension)+"="+strings.Join(distinct, "+"))
	}
	slices.Sort(pairs)
	return k.Text + strings.Join(pairs, ",")
}

// Split moves an agency and version that are written inside Dataflow, as
// AGENCY,ID,VERSION or AGENCY:ID(VERSION), to their own fields.
func (q Query) Split() Query {
	reference := strings.TrimSuffix(strings.NewReplacer(":", ",").Replace(q.Dataflow), ")")
	reference, version, _ := strings.Cut(reference, "(")
	parts := strings.SplitN(reference, ",", 3)
	q.Dataflow, q.Version = parts[0], cmp.Or(q.Version, version)
	if len(parts) > 1 {
		q.Agency, q.Dataflow = cmp.Or(q.Agency, parts[0]), parts[1]
	}
	if len(parts) > 2 {
		q.Version = cmp.Or(q.Version, parts[2])
	}
	if q.Version == "latest" {
		q.Version = ""
	}
	return q
}

// AddParams takes parameters from a command line, each NAME=VALUE. They replace those that q has.
func (q *Query) AddParams(params []string) error {
	given := map[string]bool{}
	for _, param := range params {
		name, value, ok := strings.Cut(param, "=")
		if !ok || name == "" || given[name] {
			return fmt.Errorf("--param %s: write NAME=VALUE, once for each name", param)
		}
		if q.Params == nil {
			q.Params = map[string]string{}
		}
		q.Params[name], given[name] = value, true
	}
	return nil
}

// String identifies what q asks for. Pins hold its hash, so it must not change.
func (q Query) String() string {
	q = q.Split()
	text := fmt.Sprintf("%s,%s,%s/%s", q.Agency, strings.ToUpper(q.Dataflow), q.Version, q.Key)
	for _, name := range slices.Sorted(maps.Keys(q.Params)) {
		text += fmt.Sprintf(" %s=%q", name, q.Params[name])
	}
	return text
}

// Check finds what is wrong with q without asking the provider.
func (q Query) Check() error {
	q = q.Split()
	if q.Dataflow == "" {
		return errors.New("no dataflow is named; 'etl sdmx flows PROVIDER WORD' finds one")
	}
	identifier := regexp.MustCompile(`^([\w@$+~*-][\w@$+~*.-]*)?$`)
	for _, id := range []string{q.Dataflow, q.Agency, q.Version} {
		if !identifier.MatchString(id) {
			return fmt.Errorf("%q is not an SDMX identifier, which has only letters, digits, dots and _ @ $ -", id)
		}
	}
	if strings.ContainsAny(q.Key.Text, "/?&# ") {
		return fmt.Errorf("the key %q holds more than codes; write it like A.DE+FR, and give parameters separately", q.Key.Text)
	}
	return nil
}

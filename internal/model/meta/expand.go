package meta

import (
	"errors"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/etl/etl/internal/platform/suggest"
	"github.com/etl/etl/internal/platform/yamlfile"
)

const (
	referenceStart = "{definitions."
	// maxExpansion stops definitions that double at each level.
	maxExpansion = 64 << 20
)

// expand replaces each {definitions.x} under root, and refuses Jinja other than << dimension >>.
func expand(file string, root *yaml.Node) error {
	e := &expander{file: file, root: root, done: map[*yaml.Node]bool{}}
	e.node(root)
	if len(e.errs) == 0 {
		return yamlfile.CheckSize(file, root)
	}
	return errors.Join(e.errs...)
}

type expander struct {
	file  string
	root  *yaml.Node
	done  map[*yaml.Node]bool // false while in progress
	bytes int
	errs  []error
}

func (e *expander) fail(n *yaml.Node, format string, args ...any) {
	e.errs = append(e.errs, yamlfile.Errorf(e.file, n.Line, format, args...))
}

func (e *expander) node(n *yaml.Node) {
	n = yamlfile.Resolve(n)
	if _, seen := e.done[n]; seen {
		return
	}
	e.done[n] = false
	// Without quotes, YAML reads {definitions.x} as a mapping with one empty key.
	oneEmptyKey := n.Kind == yaml.MappingNode && len(n.Content) == 2 && n.Content[1].ShortTag() == "!!null"
	if oneEmptyKey && strings.HasPrefix("{"+n.Content[0].Value, referenceStart) {
		n.Kind, n.Tag, n.Style, n.Value, n.Content = yaml.ScalarNode, "!!str", 0, "{"+n.Content[0].Value+"}", nil
	}
	for _, child := range n.Content {
		e.node(child)
	}
	if n.Kind == yaml.ScalarNode {
		if _, ok := Fill(n.Value, func(string) string { return "" }); !ok {
			e.fail(n, "the only Jinja here is << dimension >>, with a key column's name; write the text out, or use {definitions.x}")
		}
		e.scalar(n)
	}
	e.done[n] = true
}

func (e *expander) scalar(n *yaml.Node) {
	var out strings.Builder
	rest := n.Value
	for {
		before, after, found := strings.Cut(rest, referenceStart)
		name, after, closed := strings.Cut(after, "}")
		if !found || !closed {
			break
		}
		target := e.definition(n, name)
		switch {
		case target == nil:
			return
		case strings.TrimSpace(n.Value) == referenceStart+name+"}":
			n.Kind, n.Tag, n.Style, n.Value, n.Content = target.Kind, target.Tag, target.Style, target.Value, target.Content
			return
		case target.Kind != yaml.ScalarNode:
			e.fail(n, "definitions.%s is not text, so it must stand alone", name)
			return
		}
		e.bytes += len(target.Value)
		if e.bytes > maxExpansion {
			e.fail(n, "definitions expand to more than %d MiB; shorten them", maxExpansion>>20)
			return
		}
		out.WriteString(before + target.Value)
		rest = after
	}
	n.Value = out.String() + rest
}

func (e *expander) definition(from *yaml.Node, name string) *yaml.Node {
	_, definitions := yamlfile.Lookup(e.root, "definitions")
	_, target := yamlfile.Lookup(definitions, strings.Split(name, ".")...)
	if target == nil {
		var names []string
		for key := range yamlfile.Pairs(definitions) {
			names = append(names, key.Value)
		}
		e.fail(from, "there is no definitions.%s%s", name, suggest.Hint(name, names))
		return nil
	}
	e.node(target)
	if !e.done[target] {
		e.fail(from, "definitions.%s refers to itself", name)
		return nil
	}
	return target
}

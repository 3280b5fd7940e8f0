package meta

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/etl/etl/internal/platform/suggest"
	"github.com/etl/etl/internal/platform/yamlfile"
)

// maxExpansion stops definitions that double at each level.
const maxExpansion = 64 << 20

// braces matches a placeholder such as {YEAR} or {definitions.x}, or one that a second pair of braces makes plain text.
// Other braces, as in JSON, are ordinary text.
//
//nolint:gochecknoglobals // It never changes, and compiling it on first use keeps start-up quick.
var braces = sync.OnceValue(func() *regexp.Regexp {
	const name = `[A-Za-z_]\w*(?:\.[^\s{}]+|\[\w+\]|:[,.\d]*[dfg%,])*|definitions\.[^{}\n]+`
	return regexp.MustCompile(`\{\{(?:` + name + `)\}\}|\{(?:` + name + `)\}`)
})

// EscapePlaceholders returns what to write in a .meta.yml to get exactly this text, whatever braces it has.
func EscapePlaceholders(text string) string { return braces().ReplaceAllString(text, "{${0}}") }

func isEscaped(match string) bool { return strings.HasPrefix(match, "{{") }

// isReference tells a path to another value of the file from the name of a parameter.
func isReference(name string) bool {
	first, _, isPath := strings.Cut(name, ".")
	return name == "macros" || isPath && slices.Contains([]string{"definitions", "tables", "dataset"}, first)
}

// expand replaces each reference in a layer, which first gains the shared definitions and macros that it lacks.
func expand(l, shared layer) error {
	e := &expander{layer: l, done: map[*yaml.Node]bool{}, files: map[*yaml.Node]string{}}
	e.adopt(shared)
	for key, value := range yamlfile.Pairs(l.root) {
		if key.Value != "definitions" {
			e.node(value)
			continue
		}
		// A shared definition may need one that only some steps have, so it is expanded only if it is used.
		for name, definition := range yamlfile.Pairs(value) {
			if e.files[definition] == "" || name.Value == "common" {
				e.node(definition)
			}
		}
	}
	if len(e.errs) == 0 {
		return yamlfile.CheckSize(l.file, l.root)
	}
	return errors.Join(e.errs...)
}

type expander struct {
	layer
	done  map[*yaml.Node]bool   // false while in progress
	files map[*yaml.Node]string // of the nodes that came from another file
	bytes int
	errs  []error
}

func (e *expander) adopt(shared layer) {
	if shared.root == nil || e.root.Kind != yaml.MappingNode {
		return
	}
	e.markFrom(shared.file, shared.root)
	if _, macros := yamlfile.Lookup(shared.root, "macros"); macros != nil {
		own := e.section("macros", yaml.ScalarNode, "!!str")
		own.Value = macros.Value + own.Value
	}
	_, definitions := yamlfile.Lookup(shared.root, "definitions")
	own := e.section("definitions", yaml.MappingNode, "!!map")
	for key, value := range yamlfile.Pairs(definitions) {
		if taken, _ := yamlfile.Lookup(own, key.Value); taken == nil && own.Kind == yaml.MappingNode {
			own.Content = append(own.Content, key, value)
		}
	}
}

// section returns the value of a top-level key, which it adds if that is missing or empty.
func (e *expander) section(name string, kind yaml.Kind, tag string) *yaml.Node {
	_, value := yamlfile.Lookup(e.root, name)
	if value == nil {
		value = &yaml.Node{}
		e.root.Content = append(e.root.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: name}, value)
	}
	if value.IsZero() || yamlfile.IsNull(value) {
		*value = yaml.Node{Kind: kind, Tag: tag}
	}
	return value
}

func (e *expander) markFrom(file string, n *yaml.Node) {
	e.files[n] = file
	for _, child := range n.Content {
		e.markFrom(file, child)
	}
}

func (e *expander) fail(n *yaml.Node, format string, args ...any) {
	file, isShared := e.files[n]
	if !isShared {
		file = e.file
	}
	e.errs = append(e.errs, yamlfile.Errorf(file, n.Line, format, args...))
}

func (e *expander) node(n *yaml.Node) {
	n = yamlfile.Resolve(n)
	if _, seen := e.done[n]; seen {
		return
	}
	e.done[n] = false
	// Without quotes, YAML reads {definitions.x} as a mapping with one empty key.
	if n.Kind == yaml.MappingNode && len(n.Content) == 2 && n.Content[1].ShortTag() == "!!null" {
		name := n.Content[0].Value
		isParameter := n.Style == yaml.FlowStyle && name == strings.ToUpper(name) && braces().MatchString("{"+name+"}")
		if isParameter || isReference(name) {
			n.Kind, n.Tag, n.Style, n.Value, n.Content = yaml.ScalarNode, "!!str", 0, "{"+name+"}", nil
		}
	}
	for _, child := range n.Content {
		e.node(child)
	}
	if n.Kind == yaml.ScalarNode && strings.Contains(n.Value, "{") {
		e.scalar(n)
	}
	e.done[n] = true
}

func (e *expander) scalar(n *yaml.Node) {
	var whole *yaml.Node
	n.Value = braces().ReplaceAllStringFunc(n.Value, func(match string) string {
		name := match[1 : len(match)-1]
		if !isReference(name) || e.bytes > maxExpansion {
			return match
		}
		target := e.target(n, name)
		switch {
		case target == nil:
			return ""
		case strings.TrimSpace(n.Value) == match:
			whole = target
			return ""
		case target.Kind != yaml.ScalarNode:
			e.fail(n, "%s is not text, so it must stand alone", name)
		}
		e.bytes += len(target.Value)
		if e.bytes > maxExpansion {
			e.fail(n, "definitions expand to more than %d MiB; shorten them", maxExpansion>>20)
		}
		return target.Value
	})
	if whole != nil {
		n.Kind, n.Tag, n.Style, n.Value, n.Content = whole.Kind, whole.Tag, whole.Style, whole.Value, whole.Content
	}
}

func (e *expander) target(from *yaml.Node, name string) *yaml.Node {
	target := e.root
	for step := range strings.SplitSeq(name, ".") {
		parent := target
		_, target = yamlfile.Lookup(parent, step)
		if target == nil {
			var names []string
			for key := range yamlfile.Pairs(parent) {
				names = append(names, key.Value)
			}
			e.fail(from, "there is no %s%s", name, suggest.Hint(step, names))
			return nil
		}
		if target.Kind == yaml.ScalarNode { // It may stand for a mapping.
			e.node(target)
		}
	}
	e.node(target)
	if !e.done[target] {
		e.fail(from, "%s refers to itself", name)
		return nil
	}
	return target
}

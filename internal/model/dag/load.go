package dag

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"

	"go.yaml.in/yaml/v3"

	"github.com/etl/etl/internal/platform/parallel"
	"github.com/etl/etl/internal/platform/suggest"
	"github.com/etl/etl/internal/platform/yamlfile"
)

// LoadOrEmpty is Load for sources that need not have a DAG.
func LoadOrEmpty(sources fs.FS, root string) (*Graph, error) {
	if _, err := fs.Stat(sources, root); errors.Is(err, fs.ErrNotExist) {
		return &Graph{}, nil
	}
	return Load(sources, root)
}

// Load reads the DAG that starts at the file root. Its error joins every
// problem found, each with file and line.
func Load(sources fs.FS, root string) (*Graph, error) {
	graph, err := Salvage(sources, root)
	if err != nil {
		return nil, err
	}
	return graph, nil
}

// Salvage is Load that, beside an error, returns what it could read. That graph
// may lack steps and dependencies and, if it has a cycle, is in no order.
func Salvage(sources fs.FS, root string) (*Graph, error) {
	l := &loader{sources: sources, graph: &Graph{byURI: map[URI]*Step{}}, seen: map[string]bool{root: true}}
	if doc, err := l.parse(root); err != nil {
		l.errs = append(l.errs, err)
	} else {
		l.file(root, doc)
	}
	l.implyGrapherSteps()
	l.linkWarehouseSteps()
	// A broken file would make all its steps look undeclared.
	if len(l.errs) == 0 {
		l.checkDeclared()
	}
	return l.graph, errors.Join(append(l.errs, l.graph.order())...)
}

type loader struct {
	sources fs.FS
	graph   *Graph
	seen    map[string]bool
	errs    []error
}

func (l *loader) fail(file string, line int, format string, args ...any) {
	l.errs = append(l.errs, yamlfile.Errorf(file, line, format, args...))
}

func (l *loader) parse(file string) (*yaml.Node, error) {
	text, err := fs.ReadFile(l.sources, file)
	if err != nil {
		return nil, err
	}
	return yamlfile.Parse(file, text)
}

func (l *loader) file(file string, doc *yaml.Node) {
	l.graph.Files = append(l.graph.Files, file)
	if doc.Kind != yaml.MappingNode && !yamlfile.IsNull(doc) {
		l.fail(file, doc.Line, "a DAG file is a mapping with the keys steps and include")
	}
	var includes []*yaml.Node
	for key, value := range yamlfile.Pairs(doc) {
		switch {
		case key.Value != "steps" && key.Value != "include":
			l.fail(file, key.Line, "unknown key %q; a DAG file has steps and include, and each step is indented under steps", key.Value)
		case yamlfile.IsNull(value):
		case key.Value == "steps" && value.Kind == yaml.MappingNode:
			for uri, deps := range yamlfile.Pairs(value) {
				l.declare(file, uri, deps)
			}
		case key.Value == "steps":
			l.fail(file, value.Line, "steps must map each URI to its dependencies, as 'URI:' with no dash before it")
		case value.Kind == yaml.SequenceNode:
			includes = append(includes, value.Content...)
		default:
			l.fail(file, value.Line, "include must be a list of files, each after a dash")
		}
	}
	l.include(file, includes)
}

// include parses files side by side, and reads them in order.
func (l *loader) include(from string, entries []*yaml.Node) {
	type included struct {
		file string
		line int
		doc  *yaml.Node
		err  error
	}
	var files []*included
	for _, entry := range entries {
		if file := path.Clean(entry.Value); !l.seen[file] {
			l.seen[file] = true
			files = append(files, &included{file: file, line: entry.Line})
		}
	}
	parallel.Visit(context.Background(), files, func(f *included) { f.doc, f.err = l.parse(f.file) })
	for _, f := range files {
		switch {
		case errors.Is(f.err, fs.ErrNotExist) || errors.Is(f.err, fs.ErrInvalid):
			l.fail(from, f.line, "cannot find the included file %s; give its path from the workspace's root", f.file)
		case f.err != nil:
			l.errs = append(l.errs, f.err)
		default:
			l.file(f.file, f.doc)
		}
	}
}

func (l *loader) node(u URI, file string, line int) *Step {
	s := l.graph.byURI[u]
	if s == nil {
		s = &Step{URI: u, File: file, Line: line}
		l.graph.byURI[u] = s
		l.graph.Steps = append(l.graph.Steps, s)
	}
	return s
}

// step returns the step that n names, or nil if n is no URI.
func (l *loader) step(file string, n *yaml.Node) *Step {
	if s := l.graph.byURI[URI(n.Value)]; s != nil {
		return s
	}
	u, err := ParseURI(n.Value)
	if err != nil {
		l.fail(file, n.Line, "%w", err)
		return nil
	}
	twin := string(u.Kind()) + privateSuffix
	if u.Private() {
		twin = string(u.Kind())
	}
	if other := l.graph.byURI[URI(twin+"://"+u.Path())]; other != nil {
		l.fail(file, n.Line, "%s is also written as %s at %s:%d; a step is either public or private",
			u, other.URI, other.File, other.Line)
	}
	return l.node(u, file, n.Line)
}

func (l *loader) declare(file string, uri, deps *yaml.Node) *Step {
	s := l.step(file, uri)
	if s == nil {
		return nil
	}
	if s.declared {
		l.fail(file, uri.Line, "%s is already declared at %s:%d; keep one declaration, "+
			"and elsewhere write the URI with no colon after it", s.URI, s.File, s.Line)
		return s
	}
	s.declared, s.File, s.Line = true, file, uri.Line

	listed := map[*Step]bool{}
	add := func(dep *Step, line int) {
		if dep != nil && !listed[dep] {
			listed[dep] = true
			s.Deps = append(s.Deps, dep)
			s.depLines = append(s.depLines, line)
		}
	}
	switch {
	case yamlfile.IsNull(deps):
	case deps.Tag == "!!set":
		for dep := range yamlfile.Pairs(deps) {
			add(l.step(file, dep), dep.Line)
		}
	case deps.Kind == yaml.SequenceNode:
		for _, item := range deps.Content {
			item = yamlfile.Resolve(item)
			switch {
			case item.Kind == yaml.ScalarNode:
				add(l.step(file, item), item.Line)
			case item.Kind == yaml.MappingNode && len(item.Content) == 2:
				add(l.declare(file, yamlfile.Resolve(item.Content[0]), yamlfile.Resolve(item.Content[1])), item.Line)
			default:
				l.fail(file, item.Line, "a dependency is one URI, or one 'URI:' with its own list; give each its own dash")
			}
		}
	default:
		l.fail(file, deps.Line, "the dependencies of %s must be a list; put a dash before each", s.URI)
	}
	return s
}

func (l *loader) implyGrapherSteps() {
	for _, s := range l.graph.Steps {
		if s.URI.Kind() == Data && s.URI.Channel() == GrapherChannel {
			twin := l.node(URI("grapher://"+s.URI.Path()), s.File, s.Line)
			twin.Deps = []*Step{s}
		}
	}
}

// linkWarehouseSteps makes each warehouse:// step depend on the dataset of the same path, public or private.
func (l *loader) linkWarehouseSteps() {
	loaded := map[string]*Step{}
	for _, s := range l.graph.Steps {
		if s.URI.Kind() != Warehouse {
			continue
		}
		data := cmp.Or(l.graph.byURI[URI("data-private://"+s.URI.Path())], l.graph.byURI[URI("data://"+s.URI.Path())])
		if data != nil && len(s.Deps) == 0 {
			s.Deps = []*Step{data}
		}
		if other := loaded[s.URI.Family()]; other != nil {
			l.fail(s.File, s.Line, "%s would load the same tables as %s; keep one of them", s.URI, other.URI)
		}
		loaded[s.URI.Family()] = s
	}
}

func (l *loader) checkDeclared() {
	for _, s := range l.graph.Steps {
		kind := s.URI.Kind()
		switch {
		case kind.Loads() && len(s.Deps) > 0 && !s.dependsOnItsDataset():
			l.fail(s.File, s.Line, "%s loads only data://%s; remove its dependencies", s.URI, s.URI.Path())
		case kind.Loads() && len(s.Deps) == 0:
			l.fail(s.File, s.Line, "%s has no dataset to load; declare data://%s", s.URI, s.URI.Path())
		case (kind == Data || kind == Export) && !s.declared:
			l.fail(s.File, s.Line, "%s is a dependency but is never declared; add it under steps%s", s.URI, l.suggestDeclared(s.URI))
		}
	}
}

func (s *Step) dependsOnItsDataset() bool {
	return len(s.Deps) == 1 && s.Deps[0].URI.Kind() == Data && s.Deps[0].URI.Path() == s.URI.Path()
}

// suggestDeclared costs a pass over the graph, so it does so only for the first few errors.
func (l *loader) suggestDeclared(u URI) string {
	if len(l.errs) >= 10 {
		return ""
	}
	var declared []string
	for _, s := range l.graph.Steps {
		if s.declared {
			declared = append(declared, string(s.URI))
		}
	}
	return suggest.Hint(string(u), declared)
}

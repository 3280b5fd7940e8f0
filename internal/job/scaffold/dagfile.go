package scaffold

import (
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/platform/yamlfile"
)

// dagFile edits a file of the DAG as text, so that comments and layout stay.
type dagFile struct{ *yamlfile.Editor }

func (p *Plan) editDAG(name string, change func(dagFile)) error {
	text, err := fs.ReadFile(p, name)
	if err != nil {
		return err
	}
	f := dagFile{yamlfile.Edit(name, text)}
	change(f)
	text, err = f.Bytes()
	if err != nil {
		return badLayout(err)
	}
	p.edit(name, text)
	return nil
}

// line returns a line without its end.
func (f dagFile) line(n int) string {
	return strings.TrimRight(f.Text()[f.LineStart(n):f.LineStart(n+1)], "\r\n")
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

func isComment(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "#") }

// blockEnd is the last line of the block that line n opens, leaving out comments that lead on to the next.
func (f dagFile) blockEnd(n int) int {
	head, last := f.line(n), n
	// A list may be level with its key.
	opensList := !strings.HasPrefix(strings.TrimSpace(head), "-")
	for line := range strings.Lines(f.Text()[f.LineStart(n+1):]) {
		n++
		switch text := strings.TrimSpace(line); {
		case text == "" || isComment(line):
		case indentOf(line) > indentOf(head) || indentOf(line) == indentOf(head) && opensList && strings.HasPrefix(text, "- "):
			last = n
		default:
			return last
		}
	}
	return last
}

// add puts lines, which are not indented, at the end of a top-level key's value.
func (f dagFile) add(top, lines string) {
	key, value := yamlfile.Lookup(f.Root, top)
	if key == nil {
		f.Append(top + ":\n" + indent(strings.TrimPrefix(lines, "\n"), 2))
		return
	}
	width := 2
	switch flow := value.Style&yaml.FlowStyle != 0; {
	case len(value.Content) == 0: // null, {} or []
		_, comment := f.comments(key.Line)
		f.Splice(f.Offset(key), f.LineStart(key.Line)+len(f.line(key.Line)), top+":"+comment)
		lines = strings.TrimPrefix(lines, "\n")
	case flow && value.Kind == yaml.SequenceNode:
		at := f.Offset(value.Content[0])
		f.Splice(at, at, strings.TrimSpace(strings.TrimPrefix(lines, "-"))+", ")
		return
	default:
		width = indentOf(f.line(value.Content[0].Line))
	}
	if at := f.LineStart(f.blockEnd(key.Line) + 1); at < len(f.Text()) {
		f.Splice(at, at, indent(lines, width))
	} else {
		f.Append(indent(lines, width))
	}
}

// indent leaves empty lines empty.
func indent(lines string, width int) string {
	return regexp.MustCompile(`(?m)^.`).ReplaceAllString(lines, strings.Repeat(" ", width)+"$0")
}

// comments returns the comment lines right above a line, and the comment at its end.
func (f dagFile) comments(n int) (above, beside string) {
	for i := n - 1; i > 0 && isComment(f.line(i)); i-- {
		above = strings.TrimSpace(f.line(i)) + "\n" + above
	}
	if _, comment, found := strings.Cut(f.line(n), " #"); found { // a URI has no space
		beside = " #" + comment
	}
	return above, beside
}

// nodes lists a node and all within it, in the order of the text. It follows no alias.
func nodes(n *yaml.Node) []*yaml.Node {
	all := []*yaml.Node{n}
	for _, child := range n.Content {
		all = append(all, nodes(child)...)
	}
	return all
}

// listOf returns the list of a step's dependencies as it is written, which may be an alias.
func (f dagFile) listOf(step dag.URI) *yaml.Node {
	for _, n := range nodes(f.Root) {
		for i := 0; n.Kind == yaml.MappingNode && i < len(n.Content); i += 2 {
			if list := n.Content[i+1]; n.Content[i].Value == string(step) && (len(list.Content) > 0 || list.Alias != nil) {
				return list
			}
		}
	}
	return &yaml.Node{}
}

// mention finds where a step's declaration lists dep, and whether it declares it there too.
func (f dagFile) mention(step, dep dag.URI) (node *yaml.Node, declares bool) {
	for _, node = range f.listOf(step).Content {
		declares = node.Kind == yaml.MappingNode && len(node.Content) > 0
		if declares {
			node = node.Content[0]
		}
		if node.Value == string(dep) {
			return node, declares
		}
	}
	return nil, false
}

// unshare writes out the aliases through which a step shares dep with others, so that it can change alone.
func (f dagFile) unshare(step, dep dag.URI) {
	own := nodes(f.listOf(step))
	// Going backwards keeps the places of the nodes that are still to come.
	for _, n := range slices.Backward(nodes(f.Root)) {
		if n.Alias == nil || !slices.Contains(own, n) && !slices.Contains(own, n.Alias) {
			continue
		}
		text, uris := n.Alias.Value, []string{n.Alias.Value}
		if n.Alias.Kind == yaml.SequenceNode && n.Decode(&uris) == nil {
			text = list(uris)
		}
		if slices.Contains(uris, string(dep)) {
			f.Splice(f.Offset(n), f.Offset(n)+len("*"+n.Value), text)
		}
	}
}

// entry writes step's declaration again, with its comments, under other URIs.
func (f dagFile) entry(step *dag.Step, as dag.URI, renamed func(dep *dag.Step) dag.URI) string {
	above, beside := f.comments(step.Line)
	text := above + string(as) + ":" + beside + "\n"
	for _, dep := range step.Deps {
		above, beside = "", ""
		if node, declares := f.mention(step.URI, dep.URI); node != nil && node.Line != step.Line && !declares {
			above, beside = f.comments(node.Line)
		}
		text += indent(above+"- "+string(renamed(dep))+beside+"\n", 2)
	}
	return text
}

// rewire makes step depend on to in place of from. If from was declared there, it moves to the top level.
func (f dagFile) rewire(step, from, to dag.URI) {
	f.unshare(step, from)
	node, declares := f.mention(step, from)
	if node == nil {
		return // the caller finds the DAG unchanged
	}
	start := f.Offset(node)
	if !declares {
		start += strings.Index(f.Text()[start:], string(from))
		f.Splice(start, start+len(from), string(to))
		return
	}
	last := f.blockEnd(node.Line)
	declaration := "\n" + f.line(node.Line)[start-f.LineStart(node.Line):] + "\n"
	for n := node.Line + 1; n <= last; n++ {
		declaration += f.line(n)[min(node.Column-1, indentOf(f.line(n))):] + "\n"
	}
	f.Splice(start, f.LineStart(last+1), string(to)+"\n")
	f.add("steps", declaration)
}

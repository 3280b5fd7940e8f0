package yamlfile

import (
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/etl/etl/internal/platform/textfile"
)

// Editor changes single values of a file and leaves every other byte as it
// was, which no YAML emitter does. Nodes are valid until the next change.
type Editor struct {
	Root *yaml.Node

	file string
	text string
	form textfile.Form
	err  error
}

// Edit starts editing text.
func Edit(file string, text []byte) *Editor {
	e := &Editor{file: file, Root: &yaml.Node{}}
	text, e.form, e.err = textfile.Decode(file, text)
	e.Splice(0, 0, string(text))
	return e
}

// Bytes returns the edited file, or the first error.
func (e *Editor) Bytes() ([]byte, error) {
	if e.err != nil {
		return nil, e.err
	}
	return e.form.Encode(e.text), nil
}

// Text is the file as it stands; offsets count its bytes.
func (e *Editor) Text() string { return e.text }

// Splice replaces a range of Text. Line ends in with become the file's own.
func (e *Editor) Splice(start, end int, with string) {
	if e.err != nil {
		return
	}
	if strings.Contains(e.text, "\r\n") {
		with = strings.ReplaceAll(with, "\n", "\r\n")
	}
	e.text = e.text[:start] + with + e.text[end:]
	root, err := Parse(e.file, []byte(e.text))
	e.err = err
	if err == nil {
		e.Root = root
	}
}

// Append adds lines at the end.
func (e *Editor) Append(lines string) {
	if e.text != "" && !strings.HasSuffix(e.text, "\n") {
		lines = "\n" + lines
	}
	e.Splice(len(e.text), len(e.text), lines)
}

// Set gives key the one-line YAML value in a mapping that is not empty.
func (e *Editor) Set(mapping *yaml.Node, key, value string) {
	if i := keyIndex(mapping, key); i >= 0 {
		old := mapping.Content[i+1]
		start, end := e.Offset(old), e.end(old)
		if start == end && e.text[start-1] != ' ' {
			value = " " + value
		}
		if old.Anchor != "" {
			value = "&" + old.Anchor + " " + value
		}
		e.Splice(start, end, value)
		return
	}
	// Before the last key is the one place whose surroundings are always known.
	last := mapping.Content[len(mapping.Content)-2]
	separator := "\n" + strings.Repeat(" ", last.Column-1)
	if mapping.Style&yaml.FlowStyle != 0 {
		separator = ", "
	}
	e.Splice(e.Offset(last), e.Offset(last), key+": "+value+separator)
}

// Delete removes key, whose value is a scalar, from a mapping that has other keys.
func (e *Editor) Delete(mapping *yaml.Node, key string) {
	i := keyIndex(mapping, key)
	switch {
	case i < 0:
	case i == 0:
		e.Splice(e.Offset(mapping.Content[0]), e.Offset(mapping.Content[2]), "")
	case mapping.Style&yaml.FlowStyle != 0:
		e.Splice(e.end(mapping.Content[i-1]), e.end(mapping.Content[i+1]), "")
	default:
		e.Splice(e.LineStart(mapping.Content[i].Line), e.LineStart(mapping.Content[i+1].Line+1), "")
	}
}

// DeleteTop removes a top-level key and its whole value, but not the comments after it.
func (e *Editor) DeleteTop(key string) {
	i := keyIndex(e.Root, key)
	if i < 0 {
		return
	}
	start, end := e.Offset(e.Root.Content[i]), len(e.text)
	if i+2 < len(e.Root.Content) {
		end = e.Offset(e.Root.Content[i+2])
	}
	for _, line := range slices.Backward(slices.Collect(strings.Lines(e.text[start:end]))) {
		if strings.TrimSpace(line) != "" && !strings.HasPrefix(line, "#") {
			break
		}
		end -= len(line)
	}
	e.Splice(start, end, "")
}

func keyIndex(mapping *yaml.Node, key string) int {
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return i
		}
	}
	return -1
}

// LineStart is the offset of a line, counted as YAML counts them.
func (e *Editor) LineStart(line int) int {
	at := 0
	for ; line > 1; line-- {
		i := strings.IndexAny(e.text[at:], "\r\n\u0085\u2028\u2029")
		if i < 0 {
			return len(e.text)
		}
		_, width := utf8.DecodeRuneInString(e.text[at+i:])
		if strings.HasPrefix(e.text[at+i:], "\r\n") {
			width = 2
		}
		at += i + width
	}
	return at
}

// Offset is where a node starts.
func (e *Editor) Offset(n *yaml.Node) int {
	at := e.LineStart(n.Line)
	for range n.Column - 1 {
		_, width := utf8.DecodeRuneInString(e.text[at:])
		at += width
	}
	return at
}

// end is the offset after a one-line scalar or an alias.
func (e *Editor) end(n *yaml.Node) int {
	start := e.Offset(n)
	i := strings.Index(e.text[start:], n.Value)
	if i < 0 || n.Kind != yaml.ScalarNode && n.Kind != yaml.AliasNode {
		e.err = Errorf(e.file, n.Line, "cannot rewrite this value; write it as plain text on one line")
		return start
	}
	if n.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0 {
		i = max(i, 1) + 1
	}
	return start + i + len(n.Value)
}

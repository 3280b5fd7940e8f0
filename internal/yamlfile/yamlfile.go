// Package yamlfile reads YAML that people wrote, and words errors with their
// file and line.
package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"strconv"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// Limits on one file. The largest DAG file of owid/etl has 60 kB.
const (
	MaxBytes = 64 << 20
	MaxNodes = 2_000_000 // with aliases expanded
)

// Error is a problem at a line of a file. Line 0 means the whole file.
type Error struct {
	File string
	Line int
	Err  error
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("%s: %v", e.File, e.Err)
	}
	return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// Errorf returns an *Error.
func Errorf(file string, line int, format string, args ...any) error {
	return &Error{file, line, fmt.Errorf(format, args...)}
}

// Parse returns the root node of a file; that of an empty file is a null.
func Parse(file string, text []byte) (*yaml.Node, error) {
	if len(text) > MaxBytes {
		return nil, Errorf(file, 0, "larger than the limit of %d MiB; split it", MaxBytes>>20)
	}
	var doc yaml.Node
	if err := yaml.Unmarshal(text, &doc); err != nil {
		return nil, explain(file, text, err)
	}
	if len(doc.Content) == 0 {
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null", Line: 1}, nil
	}
	if err := CheckSize(file, doc.Content[0]); err != nil {
		return nil, err
	}
	return doc.Content[0], nil
}

// explain names the causes that an editor does not show.
func explain(file string, text []byte, err error) error {
	located := locate(file, err.Error(), "not valid YAML: ")
	if bytes.IndexByte(text, 0) >= 0 { // UTF-16
		return located
	}
	var at *Error
	errors.As(located, &at)
	for i, line := range bytes.Split(text, []byte("\n")) {
		switch near := i+1 >= at.Line-1 && i+1 <= at.Line+1; {
		case !utf8.Valid(line):
			return Errorf(file, i+1, "this line is not UTF-8; save the file as UTF-8")
		case near && bytes.HasPrefix(bytes.TrimLeft(line, " "), []byte("\t")):
			return Errorf(file, i+1, "%w; indent with spaces, not tabs", at.Err)
		case near && bytes.Contains(line, []byte(":\u00a0")):
			return Errorf(file, i+1, "%w; the space after the colon is a no-break space, so type it again", at.Err)
		}
	}
	return located
}

// CheckSize refuses a tree whose shared nodes would expand past MaxNodes.
func CheckSize(file string, root *yaml.Node) error {
	if budget := MaxNodes; !fits(root, &budget, 0) {
		return Errorf(file, 0, "its aliases expand to more than %d values, or contain themselves; write the values out", MaxNodes)
	}
	return nil
}

func fits(n *yaml.Node, budget *int, depth int) bool {
	const maxDepth = 10_000
	if *budget--; *budget < 0 || depth > maxDepth {
		return false
	}
	for _, child := range Resolve(n).Content {
		if !fits(child, budget, depth+1) {
			return false
		}
	}
	return true
}

// Decode fills into from n. Keys that into lacks are ignored.
func Decode[T any](file string, n *yaml.Node, into *T) error {
	err := n.Decode(into)
	var mismatch *yaml.TypeError
	switch {
	case err == nil:
		return nil
	case errors.As(err, &mismatch):
		var errs []error
		for _, message := range mismatch.Errors {
			errs = append(errs, locate(file, reword(message), ""))
		}
		return errors.Join(errs...)
	}
	return locate(file, err.Error(), "")
}

// reword replaces Go's type names with what a YAML author would call them.
func reword(message string) string {
	m := regexp.MustCompile("^(line \\d+: )cannot unmarshal !!(\\w+)( `.*`)? into (.*)$").FindStringSubmatch(message)
	if m == nil {
		return message
	}
	want, known := map[string]string{
		"string": "text", "bool": "true or false", "int": "a whole number", "int64": "a whole number", "float64": "a number",
	}[m[4]]
	if !known {
		if want = "a mapping"; m[4][0] == '[' {
			want = "a list"
		}
	}
	found := map[string]string{"seq": " a list", "map": " a mapping"}[m[2]] + m[3]
	return fmt.Sprintf("%sexpected %s, found%s", m[1], want, found)
}

func locate(file, message, prefix string) error {
	m := regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`).FindStringSubmatch(message)
	line, _ := strconv.Atoi(m[1]) // absent: the whole file
	return Errorf(file, line, "%s%s", prefix, m[2])
}

// Resolve follows an alias.
func Resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// IsNull reports whether n is absent or null.
func IsNull(n *yaml.Node) bool {
	return n == nil || Resolve(n).ShortTag() == "!!null"
}

// Pairs yields the keys and values of a mapping, its own first and then those
// merged in with <<, with aliases followed. Any other node has none.
func Pairs(n *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) { pairs(n, yield) }
}

func pairs(n *yaml.Node, yield func(key, value *yaml.Node) bool) bool {
	if n == nil || Resolve(n).Kind != yaml.MappingNode {
		return true
	}
	content := Resolve(n).Content
	var merged []*yaml.Node
	for i := 0; i+1 < len(content); i += 2 {
		key, value := Resolve(content[i]), Resolve(content[i+1])
		switch {
		case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		case key.Tag == "!!merge":
			merged = append(merged, value)
		case !yield(key, value):
			return false
		}
	}
	for _, m := range merged {
		if !pairs(m, yield) {
			return false
		}
	}
	return true
}

// Lookup follows a path of keys and returns the last key and its value, or nils.
func Lookup(n *yaml.Node, path ...string) (key, value *yaml.Node) {
	if len(path) == 0 {
		return nil, n
	}
	for key, value := range Pairs(n) {
		if key.Value != path[0] {
			continue
		}
		if len(path) == 1 {
			return key, value
		}
		return Lookup(value, path[1:]...)
	}
	return nil, nil
}

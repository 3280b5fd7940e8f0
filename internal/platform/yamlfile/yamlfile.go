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
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/etl/etl/internal/platform/textfile"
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
	text, _, err := textfile.Decode(file, text)
	if err != nil {
		return nil, err
	}
	var doc yaml.Node
	if err := yaml.Unmarshal(text, &doc); err != nil {
		return nil, explain(locate(file, err.Error(), "not valid YAML: "), text)
	}
	if len(doc.Content) == 0 {
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null", Line: 1}, nil
	}
	if err := CheckSize(file, doc.Content[0]); err != nil {
		return nil, err
	}
	return doc.Content[0], nil
}

// CheckSize refuses a tree whose shared nodes would expand past MaxNodes.
func CheckSize(file string, root *yaml.Node) error {
	budget := MaxNodes
	if !fits(root, &budget, 0) {
		return Errorf(file, 0, "its aliases expand to more than %d values, or contain themselves; write the values out", MaxNodes)
	}
	return nil
}

// fits counts the nodes under n against the budget, and reports whether it lasts.
func fits(n *yaml.Node, budget *int, depth int) bool {
	const maxDepth = 10_000
	*budget--
	if *budget < 0 || depth > maxDepth {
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
		want = "a mapping"
		if strings.HasPrefix(m[4], "[") {
			want = "a list"
		}
	}
	found := map[string]string{"seq": " a list", "map": " a mapping"}[m[2]] + m[3]
	_, notWhole := strconv.Atoi(strings.Trim(found, " `"))
	if m[2] == "str" && notWhole == nil && strings.HasSuffix(want, "number") {
		found += " in quotes; remove them"
	}
	return fmt.Sprintf("%sexpected %s, found%s", m[1], want, found)
}

// locate turns a message of the YAML library, which may start with a line, into an Error.
func locate(file, message, prefix string) *Error {
	m := regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`).FindStringSubmatch(message)
	line, _ := strconv.Atoi(m[1]) // absent: the whole file
	return &Error{file, line, errors.New(prefix + m[2])}
}

// explain names a cause of a syntax error that editors do not show. The parser
// reports a line near the one at fault, or where the value or block starts.
func explain(e *Error, text []byte) error {
	at := 0
	hidden := regexp.MustCompile(`^ *(\t)\s*[^\s#]|^[ -]*(?:[\w./-]+(?::\S+)?:)?\x{A0}`)
	for line := range bytes.Lines(text) {
		at++
		if at < e.Line-1 {
			continue
		}
		switch m := hidden.FindSubmatch(line); {
		case m == nil:
		case m[1] != nil && (at == e.Line || strings.Contains(e.Err.Error(), " tab ")):
			return Errorf(e.File, at, "not valid YAML: this line is indented with a tab; indent with spaces, not tabs")
		case m[1] == nil && at <= e.Line+1:
			return Errorf(e.File, at, "not valid YAML: this line has a no-break space; type a plain space in its place")
		}
	}
	return e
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
// merged in with << that nothing overrides, with aliases followed. Any other node has none.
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
	if len(merged) == 0 {
		return true
	}
	taken := map[string]bool{}
	for i := 0; i < len(content); i += 2 {
		taken[Resolve(content[i]).Value] = true
	}
	unlessTaken := func(key, value *yaml.Node) bool {
		overridden := taken[key.Value]
		taken[key.Value] = true
		return overridden || yield(key, value)
	}
	for _, m := range merged {
		if !pairs(m, unlessTaken) {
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

package meta

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/etl/etl/internal/platform/jinja"
	"github.com/etl/etl/internal/platform/suggest"
	"github.com/etl/etl/internal/platform/yamlfile"
)

// Parameter gives {NAME} its text. Exactly one field is set.
type Parameter struct {
	Value *string `yaml:"value"`
	SQL   string  `yaml:"sql" doc:"A SELECT on the step's tables that gives one value."`
}

// Queries returns the SQL of each parameter that has some.
func (s *Spec) Queries() map[string]string {
	queries := map[string]string{}
	for name, p := range s.Parameters {
		if p.SQL != "" {
			queries[name] = p.SQL
		}
	}
	return queries
}

// Facts are what a build knows that placeholders can name.
type Facts struct {
	Version      string            // the step's
	DateAccessed string            // the newest among the origins of its inputs
	Answers      map[string]string // to the spec's Queries
}

func (s *Spec) values(facts Facts) map[string]string {
	values := map[string]string{}
	if year, err := time.Parse("2006", fmt.Sprintf("%.4s", facts.Version)); err == nil {
		values["YEAR"] = year.Format("2006")
	}
	if facts.DateAccessed != "" {
		values["date_accessed"] = facts.DateAccessed
	}
	for name, p := range s.Parameters {
		values[name] = *cmp.Or(p.Value, new(facts.Answers[name]))
	}
	return values
}

// CheckPlaceholders reports each that will have no value, before anything is built.
func (s *Spec) CheckPlaceholders(version string) error {
	return s.unknown(s.values(Facts{Version: version, DateAccessed: "known later"}))
}

func (s *Spec) unknown(values map[string]string) error {
	var errs []error
	for _, p := range s.placeholders {
		if _, known := values[p.name]; known {
			continue
		}
		why := map[string]string{
			"YEAR":          ", since the step's version is no date",
			"date_accessed": ", since no input's origin has one",
		}[p.name]
		errs = append(errs, yamlfile.Errorf(p.file, p.line,
			"{%s} has no value%s; give it one under parameters, or write {{%[1]s}} to keep the braces%[3]s",
			p.name, why, suggest.Hint(p.name, slices.Sorted(maps.Keys(values)))))
	}
	return errors.Join(errs...)
}

// Filled returns the spec with a value in each placeholder's place.
func (s *Spec) Filled(facts Facts) (*Spec, error) {
	if len(s.placeholders) == 0 {
		return s, nil
	}
	values := s.values(facts)
	if err := s.unknown(values); err != nil {
		return nil, err
	}
	filled, err := decodeAll(s.File, s.layers, &filler{values: values})
	if err == nil && s.datasetOnly {
		return filled.DatasetOnly(), nil
	}
	return filled, err
}

// DatasetOnly returns the spec without what it says of tables.
func (s *Spec) DatasetOnly() *Spec {
	only := *s
	only.Formats = nil
	only.Tables, only.SideTables, only.datasetOnly = nil, nil, true
	return &only
}

// placeholder is the first use of a parameter.
type placeholder struct {
	name, file string
	line       int
}

// filler copies the descriptions of a layer, with their placeholders filled and their templates checked.
type filler struct {
	values map[string]string
	// trial means that the values are not known yet. The placeholders stay, and are listed in found.
	trial     bool
	found     []placeholder
	templates jinja.Cache
	file      string
	errs      []error
}

func (f *filler) layer(l layer) (layer, error) {
	f.file = l.file
	l.root = f.node(l.root, nil)
	if len(f.errs) == 0 {
		return l, nil
	}
	// A definition at fault is met once for each use.
	const shown = 10
	return l, errors.Join(f.errs[:min(shown, len(f.errs))]...)
}

// describes reports whether the value at path is, or holds, text for readers. Braces in SQL are left alone.
func describes(path []string) bool {
	switch len(path) {
	case 1:
		return slices.Contains([]string{"dataset", "definitions", "tables", "side_tables"}, path[0])
	case 2:
		return path[0] != "definitions" || path[1] == "common"
	case 3:
		return path[0] != "tables" || path[2] != "checks" && path[2] != "primary_key"
	}
	return true
}

// isPerIndicator reports whether a template at path is run for each indicator. Any other is run once, with no dimensions.
func isPerIndicator(path []string) bool {
	if slices.Contains(path, "origins") || slices.Contains(path, "license") {
		return false
	}
	return path[0] == "definitions" || path[0] == "tables" && len(path) > 2 && (path[2] == "variables" || path[2] == "common")
}

func (f *filler) node(n *yaml.Node, path []string) *yaml.Node {
	if !describes(path) {
		return n
	}
	out := *yamlfile.Resolve(n)
	out.Anchor, out.Content = "", slices.Clone(out.Content)
	for i, child := range out.Content {
		switch {
		case out.Kind == yaml.SequenceNode, i%2 == 1 && out.Content[i-1].Tag == "!!merge":
			out.Content[i] = f.node(child, path)
		case i%2 == 1:
			out.Content[i] = f.node(child, append(path, yamlfile.Resolve(out.Content[i-1]).Value))
		}
	}
	if out.Kind == yaml.ScalarNode && len(path) > 0 && strings.ContainsAny(out.Value, "{<") {
		f.scalar(&out, isPerIndicator(path))
	}
	return &out
}

func (f *filler) scalar(n *yaml.Node, perIndicator bool) {
	isTemplate := jinja.IsTemplate(n.Value)
	var text, sample strings.Builder // sample has a number for each value, so that it can be parsed
	at := 0
	for _, span := range braces().FindAllStringIndex(n.Value, -1) {
		before, match := n.Value[at:span[0]], n.Value[span[0]:span[1]]
		name, standIn := match[1:len(match)-1], "0"
		switch {
		case isEscaped(match):
			match, standIn = name, name
		case !f.trial:
			match = f.value(n, name, n.Value[:span[0]], perIndicator || isTemplate)
		case !slices.ContainsFunc(f.found, func(p placeholder) bool { return p.name == name }):
			f.found = append(f.found, placeholder{name, f.file, n.Line})
		}
		text.WriteString(before + match)
		sample.WriteString(before + standIn)
		at = span[1]
		// A number that stands alone stays a number, for the charts.
		if span[0] == 0 && at == len(n.Value) && strings.Trim(match, "0123456789.-") == "" && !strings.HasPrefix(match, "0") {
			n.Tag, n.Style = "", 0
		}
	}
	sample.WriteString(n.Value[at:])
	n.Value = text.String() + n.Value[at:]
	awaitsValues := f.trial && sample.String() != n.Value
	switch {
	case !isTemplate:
	case !perIndicator && !awaitsValues:
		f.renderOnce(n)
	case f.trial:
		if _, err := f.templates.Parse(sample.String()); err != nil {
			f.fail(n, "%v", err)
		}
	}
}

// renderOnce runs the template of a text that all indicators share, such as a table's title or an origin.
func (f *filler) renderOnce(n *yaml.Node) {
	text, err := f.templates.Render(n.Value, nil)
	var undefined jinja.Undefined
	switch {
	case errors.As(err, &undefined):
		f.fail(n, "%v here, since only a column's own texts can vary with a dimension; "+
			"reword this, or put <%% raw %%> and <%% endraw %%> around it to keep it as it is", err)
	case err != nil:
		f.fail(n, "%v", err)
	}
	n.Value = strings.ReplaceAll(text, jinja.ValueMark, "")
}

// value returns a parameter's text, in a form that cannot change the template around it.
func (f *filler) value(n *yaml.Node, name, before string, rendered bool) string {
	value := f.values[name]
	opened := max(strings.LastIndex(before, "<<"), strings.LastIndex(before, "<%"))
	closed := max(strings.LastIndex(before, ">>"), strings.LastIndex(before, "%>"))
	isSyntax := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(" .-", r)
	}
	switch {
	case !rendered:
		return value
	case opened <= closed || !jinja.IsTemplate(n.Value):
		return jinja.Quote(value)
	case strings.ContainsFunc(value, isSyntax):
		f.fail(n, "{%s} is %q, which would become part of the Jinja tag around it; move it out of the tag", name, value)
	}
	return value
}

func (f *filler) fail(n *yaml.Node, format string, args ...any) {
	err := yamlfile.Errorf(f.file, n.Line, format, args...)
	if !slices.ContainsFunc(f.errs, func(other error) bool { return other.Error() == err.Error() }) {
		f.errs = append(f.errs, err)
	}
}

// Package jinja renders templates as Jinja2 does with owid/etl's settings: the delimiters <% %>, << >> and <# #>,
// trim_blocks, lstrip_blocks, and an error for an undefined name.
//
// gonja parses and runs them, but on its own it differs from Jinja2 in silence: in white space, in precedence,
// and in what operators do with mixed types. So scan.go and source.go hand it a form that it reads correctly,
// and rewrite.go points its tree at the operations in operators.go and filters.go. What has not been compared
// with Jinja2 is refused. No tag or function reaches a file.
package jinja

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/nikolalohinski/gonja/v2/builtins"
	"github.com/nikolalohinski/gonja/v2/config"
	"github.com/nikolalohinski/gonja/v2/exec"
	"github.com/nikolalohinski/gonja/v2/loaders"
)

// ValueMark starts the text that the filter as_value gives.
const ValueMark = "__OWID_AS_VALUE__:"

// Undefined is the error of a template that uses a name with no value.
type Undefined struct {
	Name   string
	Always bool // It is used outside any condition, so other values would not help.
}

func (u Undefined) Error() string { return "<< " + u.Name + " >> has no value" }

// IsTemplate reports whether text has a tag. A lone << is ordinary text.
func IsTemplate(text string) bool {
	_, afterOutput, _ := strings.Cut(text, "<<")
	_, afterBlock, _ := strings.Cut(text, "<%")
	return strings.Contains(afterOutput, ">>") || strings.Contains(afterBlock, "%>")
}

// Quote returns a template that gives text. Unless text holds a delimiter, that is text itself.
func Quote(text string) string {
	for _, delimiter := range []string{"<<", "<%", "<#", ">>", "%>"} {
		if strings.Contains(text, delimiter) {
			return "<< " + strconv.Quote(text) + " >>"
		}
	}
	return text
}

// Values are what a template's names stand for.
type Values map[string]*exec.Value

// Set gives a name its value.
func Set[T string | int | float64 | bool](v Values, name string, value T) {
	v[name] = exec.AsValue(value)
}

// Cache parses each template once. The zero Cache is ready, and safe for concurrent use.
type Cache struct {
	templates sync.Map
	setUp     sync.Once
	env       *exec.Environment
}

// Template is a parsed template.
type Template struct {
	pieces []piece
	names  []string
	parsed *exec.Template
}

// Parse reads a template, and refuses any tag, filter, test or method that it could not run.
func (c *Cache) Parse(text string) (t *Template, err error) {
	if known, found := c.templates.Load(text); found {
		return known.(*Template), nil
	}
	defer catch(&err)
	if len(text) > maxText {
		fail("the template is longer than the limit of %d KiB; shorten it", maxText>>10)
	}
	c.setUp.Do(func() {
		c.env = &exec.Environment{
			Context: globals(), Filters: exec.NewFilterSet(filters()), Tests: builtins.Tests, ControlStructures: builtins.ControlStructures,
		}
	})
	t = &Template{pieces: scan(text)}
	src := newSource(t.pieces)
	settings := config.New()
	settings.BlockStartString, settings.BlockEndString = "<%", "%>"
	settings.VariableStartString, settings.VariableEndString = "<<", ">>"
	settings.StrictUndefined = true
	const name = "/template"
	t.parsed, err = exec.NewTemplate(name, settings, loaders.MustNewMemoryLoader(map[string]string{name: src.text.String()}), c.env)
	if err != nil {
		// gonja's message quotes the text that it was given, and positions in it, which the author never wrote.
		noise := regexp.MustCompile(`(?s)^failed to parse template '.*?': |Unable to parse controlStructure "\w+": | ?\(Line: .*`)
		message := noise.ReplaceAllString(err.Error(), "")
		if unclosed := regexp.MustCompile(`^Unexpected EOF, expected tag .*\bend(\w+)`).FindStringSubmatch(message); unclosed != nil {
			message = fmt.Sprintf("a tag %s is never closed; add <%% end%[1]s %%>", unclosed[1])
		}
		fail("not valid Jinja: %s", message)
	}
	rewrite(t.parsed.Root(), src, c.env)
	t.names = t.namesIn(t.pieces)
	c.templates.Store(text, t)
	return t, nil
}

// Render gives a template's text, without white space at either end. Values are never read as templates.
func (c *Cache) Render(text string, values Values) (out string, err error) {
	t, err := c.Parse(text)
	if err != nil {
		return "", err
	}
	defer func() {
		if undefined, ok := err.(Undefined); ok { //nolint:errorlint // catch sets it unwrapped.
			err = Undefined{undefined.Name, t.alwaysWrites(undefined.Name)}
		}
	}()
	defer catch(&err)
	context := exec.EmptyContext()
	for name, value := range values {
		context.Set(name, value)
	}
	context.Set(budgetKey, &budget{})
	out, err = t.parsed.ExecuteToString(context)
	if len(out) > maxText {
		failTooLong()
	}
	return strings.TrimSpace(out), err
}

// failure is the panic that ends a template. gonja carries errors as values, and many of its operations drop them.
type failure struct{ error }

func fail(format string, args ...any) { panic(failure{fmt.Errorf(format, args...)}) }

func catch(err *error) {
	switch caught := recover().(type) {
	case nil:
	case failure:
		*err = caught.error
	default: // gonja panics on some values of the wrong type.
		*err = fmt.Errorf("the template cannot be run: %v", caught)
	}
}

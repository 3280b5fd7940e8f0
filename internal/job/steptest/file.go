package steptest

import (
	"errors"
	"io/fs"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/executor/sqlstep"
	"github.com/etl/etl/internal/executor/sqlstep/sqltext"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/platform/suggest"
	"github.com/etl/etl/internal/platform/textfile"
	"github.com/etl/etl/internal/platform/yamlfile"
)

// File is a step's <name>.test.yml.
type File struct {
	Tests []Case `yaml:"tests" doc:"The step's tests."`
}

// Case is one test as it is written.
type Case struct {
	Name   string               `yaml:"name" doc:"What the test shows."`
	Given  map[string]yaml.Node `yaml:"given" doc:"Rows for input tables, by their names in the SQL, such as meadow.prices."`
	Expect map[string]yaml.Node `yaml:"expect" doc:"The rows of output tables, or of temporary tables and views, by name."`
	Error  string               `yaml:"error" doc:"In place of expect: a part of the message with which the step must fail."`
}

// Given is the long form of a table under given. The short form is its rows alone.
type Given struct {
	Rows  yaml.Node         `yaml:"rows" doc:"A list of rows, CSV text, or the name of a file <step>.test.<anything>.csv."`
	Types map[string]string `yaml:"types" doc:"SQL types by column, for when the real input's types are not known."`
}

// Expected is the long form of a table under expect. The short form is its rows alone.
type Expected struct {
	Rows      yaml.Node `yaml:"rows" doc:"A list of rows, CSV text, or the name of a file <step>.test.<anything>.csv."`
	Where     string    `yaml:"where" doc:"A SQL condition. Only the rows that meet it are compared."`
	Ordered   bool      `yaml:"ordered" doc:"The rows must come in this order."`
	Tolerance float64   `yaml:"tolerance" doc:"By how much any number may differ, such as 0.01."`
}

// test is a Case with its rows read.
type test struct {
	name, file string
	line       int
	given      []given
	expect     []expected
	failure    string          // the expected error
	named      map[string]bool // every name in the step's SQL
}

type given struct {
	schema, table string
	line          int
	rows          rows
	types         map[string]string
}

type expected struct {
	Expected
	table     string
	line      int
	rows      rows
	temporary bool
}

// loader reads the tests of one step.
type loader struct {
	sources fs.FS
	step    *dag.Step
	file    string
	outputs []string        // the step's tables, as far as its SQL shows
	named   map[string]bool // every name in its SQL
}

// Validate reports all that can be seen to be wrong with a step's test file, without running any SQL.
func Validate(sources fs.FS, step *dag.Step) error {
	_, err := load(sources, step)
	return err
}

func readText(sources fs.FS, file string) (string, error) {
	raw, err := fs.ReadFile(sources, file)
	if err == nil {
		raw, _, err = textfile.Decode(file, raw)
	}
	return string(raw), err
}

func load(sources fs.FS, step *dag.Step) ([]test, error) {
	sql, err := readText(sources, step.URI.Source()+"."+build.SQL)
	if err != nil {
		return nil, err
	}
	l := loader{sources: sources, step: step, file: step.URI.Source() + build.TestSuffix, named: namesIn(sql)}
	l.outputs = sqlstep.OutputTables(sql, step.URI.Name())
	text, err := fs.ReadFile(sources, l.file)
	if err != nil {
		return nil, err
	}
	root, err := yamlfile.Parse(l.file, text)
	if err != nil {
		return nil, err
	}
	var file File
	if err := yamlfile.DecodeStrict(l.file, root, &file); err != nil {
		return nil, err
	}
	_, list := yamlfile.Lookup(root, "tests")
	if len(file.Tests) == 0 || len(file.Tests) != len(list.Content) {
		return nil, l.errorf(1, "list the tests under tests:, each with a name, given, and expect or error")
	}
	var tests []test
	var errs []error
	for i, c := range file.Tests {
		t, err := l.test(c, yamlfile.Resolve(list.Content[i]))
		if slices.ContainsFunc(tests, func(other test) bool { return other.name == t.name }) && err == nil {
			err = l.errorf(t.line, "another test is named %q; rename one", t.name)
		}
		tests, errs = append(tests, t), append(errs, err)
	}
	return tests, errors.Join(errs...)
}

// namesIn returns the names that some SQL uses, in lower case.
func namesIn(sql string) map[string]bool {
	named := map[string]bool{}
	for _, token := range sqltext.Tokenize(sql, 1) {
		named[token.Name()] = true
	}
	return named
}

func (l loader) errorf(line int, format string, args ...any) error {
	return yamlfile.Errorf(l.file, line, format, args...)
}

func (l loader) test(c Case, node *yaml.Node) (test, error) {
	t := test{name: c.Name, file: l.file, line: node.Line, failure: strings.TrimSpace(c.Error), named: l.named}
	if c.Name == "" {
		return t, l.errorf(t.line, "this test has no name; give it one that says what it shows")
	}
	if (len(c.Expect) == 0) == (t.failure == "") {
		return t, l.errorf(t.line, "give this test either expect, with the rows of a table, or error, with a part of the message")
	}
	var errs []error
	_, tables := yamlfile.Lookup(node, "given")
	for key, value := range yamlfile.Pairs(tables) {
		g, err := l.given(key, value)
		t.given, errs = append(t.given, g), append(errs, err)
	}
	_, tables = yamlfile.Lookup(node, "expect")
	for key, value := range yamlfile.Pairs(tables) {
		e, err := l.expected(key, value)
		t.expect, errs = append(t.expect, e), append(errs, err)
	}
	return t, errors.Join(errs...)
}

func (l loader) given(key, value *yaml.Node) (g given, err error) {
	schemas := []string{sideSchema}
	for _, dep := range l.step.Deps {
		short, full := sqlstep.Input{From: dep.URI}.Schemas()
		schemas = append(schemas, short, full)
	}
	name := strings.ToLower(strings.ReplaceAll(key.Value, `"`, ""))
	dot := strings.LastIndex(name, ".")
	g = given{schema: name[:max(0, dot)], table: name[dot+1:], line: key.Line}
	if !slices.ContainsFunc(schemas, func(schema string) bool { return strings.EqualFold(schema, g.schema) }) {
		return g, l.errorf(g.line, "%s is no input of this step; name a table as the SQL does, after one of %s and a dot",
			key.Value, strings.Join(slices.Compact(slices.Sorted(slices.Values(schemas))), ", "))
	}
	long := Given{Rows: *value}
	if value.Kind == yaml.MappingNode {
		if err := yamlfile.DecodeStrict(l.file, value, &long); err != nil {
			return g, err
		}
	}
	g.types = long.Types
	g.rows, err = l.rows(yamlfile.Resolve(&long.Rows))
	return g, err
}

func (l loader) expected(key, value *yaml.Node) (e expected, err error) {
	e = expected{Expected: Expected{Rows: *value}, table: key.Value, line: key.Line}
	e.temporary = !slices.ContainsFunc(l.outputs, func(table string) bool { return strings.EqualFold(table, e.table) })
	if e.temporary && !l.named[strings.ToLower(e.table)] {
		return e, l.errorf(e.line, "the step makes no table %s; name a temporary table, or an output (%s)%s",
			e.table, strings.Join(l.outputs, ", "), suggest.Hint(e.table, l.outputs))
	}
	if value.Kind == yaml.MappingNode {
		if err := yamlfile.DecodeStrict(l.file, value, &e.Expected); err != nil {
			return e, err
		}
	}
	if !(e.Tolerance >= 0) {
		return e, l.errorf(e.line, "tolerance is a number that is not negative, such as 0.01")
	}
	e.rows, err = l.rows(yamlfile.Resolve(&e.Rows))
	return e, err
}

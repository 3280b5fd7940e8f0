package steptest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/executor/sqlstep"
	"github.com/etl/etl/internal/model/access"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/platform/files"
	"github.com/etl/etl/internal/platform/usage"
)

const (
	firstGiven    = 5   // rows of each input
	firstExpected = 500 // the most rows of an output that are written down
)

// WriteFirst writes a step's test file from a few real rows of its inputs, and what the step makes of them.
// It copies private or non_redistributable rows only if restricted is set.
func WriteFirst(ctx context.Context, eng *engine.Engine, graph *dag.Graph, step *dag.Step, restricted bool) (file string, err error) {
	file = step.URI.Source() + build.TestSuffix
	if _, err := fs.Stat(eng.Workspace.Sources, file); err == nil {
		return "", usage.Errorf("%s exists already; add a test to it, or move it away first", file)
	}
	// A script has no tests, which Task reports below.
	_, noSQL := fs.Stat(eng.Workspace.Sources, step.URI.Source()+"."+build.SQL)
	if reason := restriction(eng, graph, step); reason != "" && !restricted && noSQL == nil {
		return "", usage.Errorf("%s, and a test would copy its rows into git; write %s with made-up rows, "+
			"or add --allow-restricted if all who can read the repository may have them", reason, file)
	}
	r, err := newRunner(ctx, eng, graph, []*dag.Step{step})
	if err != nil {
		return "", err
	}
	defer r.close()
	task, err := r.files.Task(step, r.finder)
	if err != nil {
		return "", err
	}
	s, err := r.subject(ctx, step)
	if err != nil {
		return "", err
	}
	task.Inputs = slices.DeleteFunc(task.Inputs, func(m *dataset.Manifest) bool { return !r.pinned[graph.Step(m.URI)] })
	standIns, givenRows, err := r.sampleInputs(ctx, task)
	if err != nil {
		return "", err
	}
	expect := &yaml.Node{Kind: yaml.MappingNode}
	trial := sqlstep.Trial{StandIns: append(s.empty(), standIns...)}
	failure := r.sql.Try(ctx, s.task, trial, func(conn *duck.Conn, made []sqlstep.Made) error {
		return recordOutputs(ctx, conn, made, expect)
	})
	if failure != nil {
		expect = mapping(step.URI.Name(), &yaml.Node{Kind: yaml.SequenceNode})
		eng.Note("The expected rows are left for you to fill in: %v", failure)
	}
	test := mapping("name", text("a few real rows"))
	test.Content = append(test.Content, text("given"), givenRows, text("expect"), expect)
	root := mapping("tests", &yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{test}})
	root.HeadComment = "The expected rows are what the step gave, so check that they are right."
	if slices.ContainsFunc(task.Inputs, func(m *dataset.Manifest) bool { return m.Sample }) {
		root.HeadComment += "\nSAMPLE DATA: these numbers are made up."
	}
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(root); err != nil {
		return "", err
	}
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	return file, files.Write(filepath.Join(eng.Workspace.Root, file), out.Bytes())
}

// restriction says why a step's rows may not be put in git, or "".
func restriction(eng *engine.Engine, graph *dag.Graph, step *dag.Step) string {
	var outputs []access.Output
	for _, other := range graph.Steps {
		built := &dataset.Manifest{}
		if other.URI.Kind() == dag.Data {
			if m, err := dataset.Load(dataset.Dir(eng.Data(""), other.URI)); err == nil {
				built = m
			}
		}
		outputs = append(outputs, access.Output{Step: other, Built: built})
	}
	private, withheld := access.PrivateSteps(outputs), access.WithheldSteps(eng.Workspace.Sources, outputs)
	for _, other := range append(slices.Clone(step.Deps), step) {
		switch {
		case private.Has(other.URI):
			return string(other.URI) + " is private"
		case withheld.Has(other.URI):
			return string(other.URI) + " is non_redistributable"
		}
	}
	return ""
}

// sampleInputs takes a few rows of each input table that the step reads.
func (r *runner) sampleInputs(ctx context.Context, task build.Task) (standIns []sqlstep.Input, written *yaml.Node, err error) {
	named := map[string]bool{}
	for _, f := range append([]dataset.File{task.Code}, task.Macros...) {
		sql, err := readText(r.eng.Workspace.Sources, f.Name)
		if err != nil {
			return nil, nil, err
		}
		for name := range namesIn(sql) {
			named[name] = true
		}
	}
	written = &yaml.Node{Kind: yaml.MappingNode}
	err = r.sql.Inspect(ctx, task, nil, func(conn *duck.Conn, inputs []sqlstep.Input) error {
		seen := map[string][]string{}
		for _, in := range inputs {
			if !named[strings.ToLower(in.Name)] && !sqlstep.NeedsOfHelpers(named).Reads(in.Name) {
				continue
			}
			taken, err := readRows(ctx, conn, in.Columns, likeEarlier(in, seen), firstGiven)
			if err != nil {
				return err
			}
			name := label(in)
			if slices.ContainsFunc(inputs, func(other sqlstep.Input) bool { return other.From != in.From && label(other) == name }) {
				_, full := in.Schemas()
				name = full + "." + in.Name
			}
			written.Content = append(written.Content, text(name), taken.withTypes(in.Columns))
			in.Query = taken.selectAs(in.Columns, in.Columns)
			standIns = append(standIns, in)
			for _, cells := range taken.cells {
				for i, c := range cells {
					seen[taken.columns[i]] = append(seen[taken.columns[i]], c.text)
				}
			}
		}
		return nil
	})
	return standIns, written, err
}

// likeEarlier puts first the rows that share values with those already taken, so that joins find partners.
// After that it prefers rows with few nulls.
func likeEarlier(in sqlstep.Input, seen map[string][]string) string {
	shared, nulls := "0::INTEGER", "0::INTEGER"
	for _, c := range in.Columns {
		nulls += " + (" + duck.Ident(c.Name) + " IS NULL)::INTEGER"
		if values := seen[c.Name]; len(values) > 0 {
			shared += fmt.Sprintf(" + coalesce(%s::VARCHAR IN (%s), false)::INTEGER", duck.Ident(c.Name), duck.Literals(values))
		}
	}
	return fmt.Sprintf("FROM (%s) ORDER BY %s DESC, %s, row_number() OVER ()", in.Query, shared, nulls)
}

func recordOutputs(ctx context.Context, conn *duck.Conn, made []sqlstep.Made, expect *yaml.Node) error {
	total := 0
	for _, m := range made {
		columns, err := conn.Describe(ctx, m.Query)
		if err != nil {
			return err
		}
		got, err := readRows(ctx, conn, columns, m.Query, firstExpected+1)
		if err != nil {
			return err
		}
		if len(got.cells) > firstExpected {
			return fmt.Errorf("%s has over %d rows; pick some with where", m.Name, firstExpected)
		}
		expect.Content = append(expect.Content, text(m.Name), got.node())
		total += len(got.cells)
	}
	if total == 0 {
		return errors.New("the step makes no rows of these, so give it some that it keeps")
	}
	return nil
}

func readRows(ctx context.Context, conn *duck.Conn, columns []duck.Column, query string, limit int) (r rows, err error) {
	found, err := fetch(ctx, conn, duck.AsText(fmt.Sprintf("%s LIMIT %d", query, limit)))
	for _, c := range columns {
		r.columns = append(r.columns, c.Name)
	}
	for _, values := range found {
		cells := make([]cell, len(values))
		for i, value := range values {
			cells[i] = cell{text: value.String, valid: value.Valid, quoted: columns[i].Type == textType}
		}
		r.cells = append(r.cells, cells)
	}
	return r, err
}

// text is a string, which the encoder quotes if it would be read as anything else.
func text(value string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value}
}

func mapping(key string, value *yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{text(key), value}}
}

// node writes each row on a line.
func (r rows) node() *yaml.Node {
	list := &yaml.Node{Kind: yaml.SequenceNode}
	for _, cells := range r.cells {
		line := &yaml.Node{Kind: yaml.MappingNode, Style: yaml.FlowStyle}
		for i, c := range cells {
			value := &yaml.Node{Kind: yaml.ScalarNode, Value: c.text}
			if !c.valid {
				value.Value = "null"
			} else if c.quoted {
				value = text(c.text)
			}
			line.Content = append(line.Content, text(r.columns[i]), value)
		}
		list.Content = append(list.Content, line)
	}
	return list
}

// withTypes writes the rows with their types, so that the test means the same where the input is not built.
func (r rows) withTypes(columns []duck.Column) *yaml.Node {
	types := &yaml.Node{Kind: yaml.MappingNode, Style: yaml.FlowStyle}
	for _, c := range columns {
		types.Content = append(types.Content, text(c.Name), text(c.Type))
	}
	table := mapping("types", types)
	table.Content = append(table.Content, text("rows"), r.node())
	return table
}

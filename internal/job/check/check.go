// Package check finds every problem in a workspace that can be found without building it.
package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/hints"
	"github.com/etl/etl/internal/platform/parallel"
	"github.com/etl/etl/internal/platform/usage"
	"github.com/etl/etl/internal/platform/workspace"
	"github.com/etl/etl/internal/platform/yamlfile"
)

// Severity says whether a problem stops a build.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Problem is one thing to mend. Line is 1 where it concerns the whole file.
type Problem struct {
	File     string   `json:"file"`
	Line     int      `json:"line"`
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
}

func (p Problem) String() string {
	return fmt.Sprintf("%s:%d: %s: %s", p.File, p.Line, p.Severity, strings.ReplaceAll(p.Message, "\n", "\n    "))
}

// Report lists the problems by file and line.
type Report struct {
	Problems []Problem `json:"problems"`
	Steps    int       `json:"steps"`
	// Unbound counts the SQL steps that were not bound, since their inputs are not built or not up to date.
	Unbound int `json:"unbound"`
}

// Count says how many problems have a severity.
func (r Report) Count(severity Severity) int {
	return len(slices.DeleteFunc(slices.Clone(r.Problems), func(p Problem) bool { return p.Severity != severity }))
}

type checker struct {
	ws     *workspace.Workspace
	graph  *dag.Graph
	finder *build.Finder
	// whole means that the DAG loaded, so that what it does not mention is really unused.
	whole bool

	mu          sync.Mutex
	report      Report
	descriptors map[string]*snapshot.Descriptor // by path; nil where it is not valid
	codes       map[*dag.Step]*code             // of the steps whose files are valid
}

// Run checks a workspace, given what is wrong with its settings, and writes nothing to it.
func Run(ctx context.Context, ws *workspace.Workspace, settings error, dagFile string, observer engine.Observer) (Report, error) {
	graph, err := dag.Salvage(ws.Sources, dagFile)
	c := &checker{
		ws: ws, graph: graph, whole: err == nil, finder: build.NewFinder(ws, hints.Load(filepath.Join(ws.State, "hints"))),
		descriptors: map[string]*snapshot.Descriptor{}, codes: map[*dag.Step]*code{},
	}
	c.report.Problems = []Problem{}
	c.fail(workspace.SettingsFile, 1, settings)
	c.fail(dagFile, 1, err)

	for _, step := range graph.Steps {
		if kind := step.URI.Kind(); kind == dag.Data || kind == dag.Export {
			c.report.Steps++
		}
	}
	paths, err := snapshot.List(ws.Sources)
	if err != nil {
		return Report{}, err
	}
	parallel.Visit(ctx, paths, c.descriptor)
	parallel.Visit(ctx, graph.Steps, c.step)
	macros := c.macros()
	parallel.Visit(ctx, graph.Steps, func(step *dag.Step) { c.usage(step, macros) })
	c.superseded()
	if err := c.strayFiles(ctx, paths); err != nil {
		return Report{}, err
	}
	eng, err := engine.Open(ws, observer)
	if err == nil {
		err = c.bind(ctx, eng)
	}
	if usage.Is(err) { // The settings name a store or a cache that cannot be opened.
		c.fail(workspace.SettingsFile, 1, err)
	} else if err != nil {
		return Report{}, err
	}
	slices.SortFunc(c.report.Problems, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Message, b.Message))
	})
	c.report.Problems = slices.Compact(c.report.Problems)
	return c.report, ctx.Err()
}

func (c *checker) add(severity Severity, file string, line int, message string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.report.Problems = append(c.report.Problems, Problem{file, max(1, line), severity, message})
}

func (c *checker) warn(file string, line int, format string, args ...any) {
	c.add(Warning, file, line, fmt.Sprintf(format, args...))
}

func (c *checker) failStep(step *dag.Step, format string, args ...any) {
	c.add(Error, step.File, step.Line, fmt.Sprintf(format, args...))
}

// fail reports each error in err, at its own place if it names one and otherwise at the given one.
func (c *checker) fail(file string, line int, err error) {
	var located *yamlfile.Error
	var joined interface{ Unwrap() []error }
	switch {
	case err == nil:
	case errors.As(err, &joined) && errors.Join(joined.Unwrap()...).Error() == err.Error():
		for _, one := range joined.Unwrap() {
			c.fail(file, line, one)
		}
	case errors.As(err, &located) && located.Error() == err.Error():
		c.add(Error, located.File, located.Line, located.Err.Error())
	default:
		c.failText(file, line, err.Error())
	}
}

// failText is fail for a message, in which each line that starts with a file begins another problem.
func (c *checker) failText(file string, line int, text string) {
	message := ""
	flush := func() {
		if trimmed := strings.TrimSpace(message); trimmed != "" {
			c.add(Error, file, line, trimmed)
		}
	}
	place := regexp.MustCompile(`^([^\s:]+)(?::(\d+))?: `)
	for next := range strings.Lines(text) {
		if m := place.FindStringSubmatch(next); m != nil && c.exists(m[1]) {
			flush()
			file = m[1]
			line, _ = strconv.Atoi(m[2]) // without a number, it concerns the whole file
			message, next = "", next[len(m[0]):]
		}
		message += next
	}
	flush()
}

func (c *checker) exists(file string) bool {
	_, err := fs.Stat(c.ws.Sources, file)
	return err == nil
}

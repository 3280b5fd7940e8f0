// Package drawing shows a selection of the DAG.
package drawing

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/etl/etl/internal/model/dag"
)

// Formats lists the ways to draw steps, which are given in run order.
func Formats() map[string]func(io.Writer, []*dag.Step) {
	return map[string]func(io.Writer, []*dag.Step){"tree": Tree, "dot": DOT, "mermaid": Mermaid}
}

// stepSet is a set of steps.
type stepSet map[*dag.Step]bool

func setOf(steps []*dag.Step) stepSet {
	set := stepSet{}
	for _, step := range steps {
		set[step] = true
	}
	return set
}

func (set stepSet) keep(steps []*dag.Step) []*dag.Step {
	return slices.DeleteFunc(slices.Clone(steps), func(s *dag.Step) bool { return !set[s] })
}

// Tree puts under each final step what it depends on. Each branch is written out once.
func Tree(out io.Writer, steps []*dag.Step) {
	selected, shown := setOf(steps), stepSet{}
	var branch func(step *dag.Step, first, rest string)
	branch = func(step *dag.Step, first, rest string) {
		deps := selected.keep(step.Deps)
		if shown[step] && len(deps) > 0 {
			fmt.Fprintf(out, "%s%s (see above)\n", first, step.URI)
			return
		}
		shown[step] = true
		fmt.Fprintf(out, "%s%s\n", first, step.URI)
		for i, dep := range deps {
			if i < len(deps)-1 {
				branch(dep, rest+"├── ", rest+"│   ")
			} else {
				branch(dep, rest+"└── ", rest+"    ")
			}
		}
	}
	for _, step := range steps {
		if len(selected.keep(step.Dependants)) == 0 {
			branch(step, "", "")
		}
	}
}

// DOT writes Graphviz's language, with arrows the way that data flows.
func DOT(out io.Writer, steps []*dag.Step) {
	selected := setOf(steps)
	fmt.Fprintln(out, "digraph etl {\n  rankdir=LR;\n  node [shape=box];")
	for _, step := range steps {
		name := strconv.Quote(string(step.URI))
		style := ""
		if step.URI.Kind() == dag.Snapshot {
			style = " [shape=cylinder]"
		}
		fmt.Fprintf(out, "  %s%s;\n", name, style)
		for _, dep := range selected.keep(step.Deps) {
			fmt.Fprintf(out, "  %q -> %s;\n", dep.URI, name)
		}
	}
	fmt.Fprintln(out, "}")
}

// Mermaid writes a flowchart, which GitHub draws in Markdown.
func Mermaid(out io.Writer, steps []*dag.Step) {
	// Mermaid reads labels as Markdown, where a URI would be a link.
	escape := strings.NewReplacer("#", "#35;", `"`, "#quot;", "<", "#lt;", ">", "#gt;", "&", "#amp;",
		"`", "#96;", "*", "#42;", "://", ": ")
	ids := map[*dag.Step]int{}
	fmt.Fprintln(out, "flowchart LR")
	for i, step := range steps {
		ids[step] = i
		label := `"` + escape.Replace(string(step.URI)) + `"`
		if step.URI.Kind() == dag.Snapshot {
			label = "(" + label + ")"
		}
		fmt.Fprintf(out, "  n%d[%s]\n", i, label)
		for _, dep := range step.Deps {
			if id, selected := ids[dep]; selected {
				fmt.Fprintf(out, "  n%d --> n%d\n", id, i)
			}
		}
	}
}

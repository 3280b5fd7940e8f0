package cli

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/platform/usage"
)

func (a *app) graphCommand() *cobra.Command {
	var selection selectionFlags
	var format string
	cmd := &cobra.Command{
		Use:   "graph [PATTERN...]",
		Short: "Draw the selected steps and what they depend on",
		Example: "  etl graph grapher/covid\n  etl graph garden/regions --downstream --only --format mermaid\n" +
			"  etl graph --format dot | dot -Tsvg > dag.svg",
		RunE: func(_ *cobra.Command, patterns []string) error {
			formats := map[string]drawing{"tree": drawTree, "dot": drawDOT, "mermaid": drawMermaid}
			draw, known := formats[format]
			if !known {
				return usage.Errorf("there is no format %q; give tree, dot or mermaid", format)
			}
			return a.draw(selection, patterns, draw)
		},
	}
	selection.register(cmd)
	cmd.Flags().StringVar(&format, "format", "tree", "tree, dot or mermaid")
	return cmd
}

func (a *app) lsCommand() *cobra.Command {
	var selection selectionFlags
	cmd := &cobra.Command{
		Use:     "ls [PATTERN...]",
		Short:   "List the steps that 'etl run' would select, in run order",
		Example: "  etl ls\n  etl ls covid/latest/cases_deaths --only",
		RunE: func(_ *cobra.Command, patterns []string) error {
			return a.draw(selection, patterns, drawList)
		},
	}
	selection.register(cmd)
	return cmd
}

// drawing shows steps, which are given in run order.
type drawing func(out io.Writer, steps []*dag.Step)

func (a *app) draw(selection selectionFlags, patterns []string, draw drawing) error {
	ws, err := a.workspace()
	if err != nil {
		return err
	}
	_, selected, err := selection.load(ws, patterns)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(a.stdout)
	draw(out, selected.Steps)
	return out.Flush()
}

func drawList(out io.Writer, steps []*dag.Step) {
	for _, step := range steps {
		fmt.Fprintln(out, step.URI)
	}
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

// drawTree puts under each final step what it depends on. Each branch is written out once.
func drawTree(out io.Writer, steps []*dag.Step) {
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

// drawDOT writes Graphviz's language, with arrows the way that data flows.
func drawDOT(out io.Writer, steps []*dag.Step) {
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

// drawMermaid writes a flowchart, which GitHub draws in Markdown.
func drawMermaid(out io.Writer, steps []*dag.Step) {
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

package cli

import (
	"bufio"

	"github.com/spf13/cobra"

	"github.com/etl/etl/internal/cli/drawing"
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
			draw, known := drawing.Formats()[format]
			if !known {
				return usage.Errorf("there is no format %q; give tree, dot or mermaid", format)
			}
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
		},
	}
	selection.register(cmd)
	cmd.Flags().StringVar(&format, "format", "tree", "tree, dot or mermaid")
	return cmd
}

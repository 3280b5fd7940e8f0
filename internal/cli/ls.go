package cli

import (
	"bufio"
	"fmt"

	"github.com/spf13/cobra"
)

func (a *app) lsCommand() *cobra.Command {
	var selection selectionFlags
	cmd := &cobra.Command{
		Use:     "ls [PATTERN...]",
		Short:   "List the selected steps in run order",
		Example: "  etl ls\n  etl ls covid/latest/cases_deaths --only",
		RunE: func(_ *cobra.Command, patterns []string) error {
			ws, err := a.workspace()
			if err != nil {
				return err
			}
			_, selected, err := selection.load(ws, patterns)
			if err != nil {
				return err
			}
			out := bufio.NewWriter(a.stdout)
			for _, step := range selected.Steps {
				fmt.Fprintln(out, step.URI)
			}
			return out.Flush()
		},
	}
	selection.register(cmd)
	return cmd
}

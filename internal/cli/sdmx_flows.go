package cli

import (
	"bufio"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/etl/etl/internal/sdmx/rest"
)

func (a *app) sdmxFlowsCommand() *cobra.Command {
	var flags providerFlags
	var agency string
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "flows PROVIDER [WORD...]",
		Short:   "List a provider's dataflows, or those that mention every word",
		Example: "  etl sdmx flows ESTAT employed occupation\n  etl sdmx flows MINE --url https://sdmx.example.org/rest",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			client, err := a.provider(args[0], flags, a.downloads())
			if err != nil {
				return err
			}
			all, err := client.List(cmd.Context(), "dataflow", agency, "")
			if err != nil {
				return err
			}
			type item struct {
				ID      string `json:"id"`
				Agency  string `json:"agency"`
				Version string `json:"version"`
				Name    string `json:"name"`
			}
			items := []item{}
			for _, f := range rest.Search(all.Dataflows, args[1:]) {
				items = append(items, item{f.ID, f.Agency, f.Version, f.Name.String()})
			}
			if asJSON {
				return printJSON(a.stdout, map[string][]item{"dataflows": items})
			}
			if len(items) == 0 {
				fmt.Fprintf(a.stderr, "None of the %d dataflows of %s mentions %q.\n", len(all.Dataflows), client.ID, strings.Join(args[1:], " "))
				return nil
			}
			out := bufio.NewWriter(a.stdout)
			table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
			fmt.Fprintln(table, "ID\tAGENCY\tVERSION\tNAME")
			for _, f := range items {
				fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", oneLine(f.ID), oneLine(f.Agency), oneLine(f.Version), oneLine(f.Name))
			}
			table.Flush()
			return out.Flush()
		},
	}
	flags.register(cmd)
	cmd.Flags().StringVar(&agency, "agency", "", "list only this `AGENCY`'s dataflows")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the list as JSON")
	return cmd
}

package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/etl/etl/internal/platform/download"
	"github.com/etl/etl/internal/platform/usage"
	"github.com/etl/etl/internal/platform/workspace"
	"github.com/etl/etl/internal/sdmx/rest"
)

func (a *app) sdmxProvidersCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "providers",
		Short:   "List the built-in providers and those of etl.yml",
		Example: "  etl sdmx providers",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			settings, err := workspace.FindSettings(a.dir)
			if err != nil {
				return usage.Mark(err)
			}
			type item struct {
				ID string `json:"id"`
				workspace.Provider
			}
			var items []item
			rows := [][]string{{"ID", "NAME", "API", "URL"}}
			for _, id := range rest.IDs(settings.Providers) {
				client, err := rest.Open(id, settings.Providers, workspace.Provider{}, nil)
				if err != nil {
					return usage.Mark(err)
				}
				client.URL = download.Shown(client.URL)
				items = append(items, item{id, client.Provider})
				rows = append(rows, []string{id, client.Name, client.API, client.URL})
			}
			if asJSON {
				return printJSON(a.stdout, map[string][]item{"providers": items})
			}
			return printColumns(a.stdout, rows)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the list as JSON")
	return cmd
}

func (a *app) sdmxFlowsCommand() *cobra.Command {
	var override workspace.Provider
	var agency string
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "flows PROVIDER [WORD...]",
		Short:   "List a provider's dataflows, or search them for some words",
		Example: "  etl sdmx flows ESTAT employed occupation\n  etl sdmx flows MINE --url https://sdmx.example.org/rest",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			client, err := a.provider(args[0], override, a.downloads())
			if err != nil {
				return err
			}
			all, err := client.List(cmd.Context(), "dataflow", agency, "")
			if err != nil {
				return err
			}
			items := []flowName{}
			rows := [][]string{{"ID", "AGENCY", "VERSION", "NAME"}}
			for _, f := range rest.Search(all.Dataflows, args[1:]) {
				items = append(items, flowName{f.ID, f.Agency, f.Version, f.Name.String()})
				rows = append(rows, []string{f.ID, f.Agency, f.Version, f.Name.String()})
			}
			if asJSON {
				return printJSON(a.stdout, map[string][]flowName{"dataflows": items})
			}
			if len(items) == 0 {
				fmt.Fprintf(a.stderr, "None of the %d dataflows of %s mentions %q.\n", len(all.Dataflows), client.ID, strings.Join(args[1:], " "))
				return nil
			}
			return printColumns(a.stdout, rows)
		},
	}
	registerProviderFlags(cmd, &override)
	cmd.Flags().StringVar(&agency, "agency", "", "list only this `AGENCY`'s dataflows")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the list as JSON")
	return cmd
}

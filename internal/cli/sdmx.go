package cli

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/etl/etl/internal/platform/download"
	"github.com/etl/etl/internal/platform/usage"
	"github.com/etl/etl/internal/platform/workspace"
	"github.com/etl/etl/internal/sdmx/rest"
)

func (a *app) sdmxCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sdmx",
		Short: "Find and download official statistics from SDMX providers",
		Long: `SDMX is the standard by which Eurostat, the ECB, the OECD and others publish statistics.
A provider calls each of its datasets a dataflow. These commands need no workspace.
To add a dataflow to one, use 'etl new --sdmx'.`,
		Example: "  etl sdmx flows ESTAT employment\n  etl sdmx read message.xml -o table.parquet",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	addGroup(cmd, "Find data", a.sdmxProvidersCommand(), a.sdmxFlowsCommand(), a.sdmxDescribeCommand())
	addGroup(cmd, "Download it", a.sdmxFetchCommand(), a.sdmxDownloadCommand())
	addGroup(cmd, "Read files that you have", a.sdmxReadCommand(), a.sdmxInspectCommand(), a.sdmxConvertCommand())
	return cmd
}

// registerProviderFlags adds the flags of the commands that ask an SDMX provider.
func registerProviderFlags(cmd *cobra.Command, override *workspace.Provider) {
	cmd.Flags().StringVar(&override.URL, "url", "", "the base `URL` of the provider's API, in place of the known one")
	cmd.Flags().StringVar(&override.API, "api", "", "the `VERSION` of that API: v1 or v2")
	cmd.ValidArgsFunction = func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveDefault
		}
		return rest.IDs(nil), cobra.ShellCompDirectiveNoFileComp
	}
}

// provider returns a provider's client, with etl.yml's settings if there is a
// workspace. The observer may be nil.
func (a *app) provider(id string, override workspace.Provider, observer download.Observer) (*rest.Client, error) {
	settings, err := workspace.FindSettings(a.dir)
	if err != nil {
		return nil, usage.Mark(err)
	}
	downloads := settings.Download.Client(observer)
	client, err := rest.Open(id, settings.Providers, override, downloads)
	return client, usage.Mark(err)
}

// oneLine makes a provider's text safe for a cell of a table on a terminal.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r <= ' ' || r >= 0x7f && r <= 0x9f }), " ")
}

// printColumns prints rows in aligned columns, with each cell made safe by oneLine.
func printColumns(w io.Writer, rows [][]string) error {
	out := bufio.NewWriter(w)
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = oneLine(cell)
		}
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	return cmp.Or(table.Flush(), out.Flush())
}

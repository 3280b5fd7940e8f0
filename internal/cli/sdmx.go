package cli

import "github.com/spf13/cobra"

func (a *app) sdmxCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "sdmx",
		Short:   "Find, read and mirror SDMX data; needs no workspace",
		Example: "  etl sdmx flows ESTAT employment\n  etl sdmx read message.xml -o table.parquet",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(
		a.sdmxReadCommand(),
		a.sdmxInspectCommand(),
		a.sdmxProvidersCommand(),
		a.sdmxFlowsCommand(),
		a.sdmxDescribeCommand(),
		a.sdmxFetchCommand(),
		a.sdmxDownloadCommand(),
		a.sdmxConvertCommand(),
	)
	return cmd
}

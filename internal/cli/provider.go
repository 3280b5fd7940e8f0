package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/etl/etl/internal/platform/download"
	"github.com/etl/etl/internal/platform/usage"
	"github.com/etl/etl/internal/platform/workspace"
	"github.com/etl/etl/internal/sdmx/rest"
)

// providerFlags are shared by the commands that ask an SDMX provider.
type providerFlags struct{ override workspace.Provider }

func (p *providerFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&p.override.URL, "url", "", "the base `URL` of the provider's API, in place of the known one")
	cmd.Flags().StringVar(&p.override.API, "api", "", "the `VERSION` of that API: v1 or v2")
	cmd.ValidArgsFunction = func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveDefault
		}
		return rest.IDs(nil), cobra.ShellCompDirectiveNoFileComp
	}
}

// provider returns a provider's client, with etl.yml's settings if there is a
// workspace. The observer may be nil.
func (a *app) provider(id string, flags providerFlags, observer download.Observer) (*rest.Client, error) {
	settings, err := workspace.FindSettings(a.dir)
	if err != nil {
		return nil, usage.Mark(err)
	}
	downloads := settings.Download.Client(observer)
	client, err := rest.Open(id, settings.Providers, flags.override, downloads)
	return client, usage.Mark(err)
}

// oneLine makes a provider's text safe for a cell of a table on a terminal.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r <= ' ' || r >= 0x7f && r <= 0x9f }), " ")
}

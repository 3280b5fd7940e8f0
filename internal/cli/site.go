package cli

import (
	"context"
	"fmt"
	"net"

	"github.com/spf13/cobra"

	"github.com/etl/etl/internal/job/site"
)

// siteFlags adds the flags that site and serve share.
func siteFlags(cmd *cobra.Command, o *site.Options) {
	cmd.Flags().BoolVarP(&o.Private, "private", "p", false, "include private datasets and those built from them")
	cmd.Flags().BoolVar(&o.ChartRestricted, "chart-restricted", false,
		"chart non_redistributable indicators too, which hands their values to every reader's browser")
}

func (a *app) siteCommand() *cobra.Command {
	var o site.Options
	cmd := &cobra.Command{
		Use:   "site DIR",
		Short: "Write the catalogue of charts and downloads as files for any web host",
		Long: `Write web pages for the built datasets and their indicators. Files in DIR that this command
did not write are never changed or deleted.`,
		Example: "  etl run && etl site public",
		Args:    cobra.ExactArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return a.writeSite(cmd.Context(), args[0], o) },
	}
	siteFlags(cmd, &o)
	return cmd
}

func (a *app) writeSite(ctx context.Context, dir string, o site.Options) error {
	eng, err := a.readingEngine()
	if err != nil {
		return err
	}
	summary, err := site.Publish(ctx, eng, dir, o)
	if err != nil {
		return err
	}
	for _, file := range summary.Left {
		fmt.Fprintf(a.stderr, "%s is no longer part of the site, but was edited, so it stays; delete it before you publish.\n", file)
	}
	if summary.Sample {
		fmt.Fprintln(a.stderr, "SAMPLE DATA: some of these numbers are made up, and their pages say so.")
	}
	_, err = fmt.Fprintf(a.stdout, "Wrote %s to %s\n", summary, dir)
	return err
}

func (a *app) serveCommand() *cobra.Command {
	var o site.Options
	var port uint16
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Browse the built datasets and their charts in a web browser",
		Long: `Serve the pages that 'etl site' writes, on this machine only, until Ctrl-C. Reload a page
to see a rebuild.`,
		Example: "  etl serve\n  etl serve --port 9000 --private",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.serve(cmd.Context(), port, o) },
	}
	siteFlags(cmd, &o)
	cmd.Flags().Uint16Var(&port, "port", 8000, "listen on port `N`; 0 picks a free one")
	return cmd
}

func (a *app) serve(ctx context.Context, port uint16, o site.Options) error {
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))
	if err != nil {
		return fmt.Errorf("%w; choose another with --port", err)
	}
	defer listener.Close()
	server, err := site.NewServer(ctx, o, a.readingEngine)
	if err != nil {
		return err
	}
	defer server.Close()
	fmt.Fprintf(a.stdout, "http://%s/\n", listener.Addr())
	fmt.Fprintln(a.stderr, "Serving the catalogue. Reload a page to see a rebuild; Ctrl-C stops.")
	return server.Serve(ctx, listener)
}

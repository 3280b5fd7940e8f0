package cli

import (
	"context"
	"fmt"
	"net"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/etl/etl/internal/job/site"
)

func (a *app) serveCommand() *cobra.Command {
	var private bool
	var port uint16
	cmd := &cobra.Command{
		Use:     "serve",
		Short:   "Show the catalogue of built datasets on this machine",
		Long:    "Serve the pages that 'etl site' writes, on loopback, until interrupted. They follow rebuilds.",
		Example: "  etl serve\n  etl serve --port 9000 --private",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.serve(cmd.Context(), port, private) },
	}
	cmd.Flags().BoolVarP(&private, "private", "p", false, showPrivate)
	cmd.Flags().Uint16Var(&port, "port", 8000, "listen on port `N`; 0 picks a free one")
	return cmd
}

func (a *app) serve(ctx context.Context, port uint16, private bool) error {
	ws, err := a.workspace()
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))
	if err != nil {
		return fmt.Errorf("%w; choose another with --port", err)
	}
	defer listener.Close()
	server := &site.Server{
		Dir:     filepath.Join(ws.State, "site"),
		Private: private,
		Open:    a.readingEngine,
	}
	if private {
		server.Dir += "-private"
	}
	if err := server.Refresh(ctx); err != nil {
		return err
	}
	fmt.Fprintf(a.stdout, "http://%s/\n", listener.Addr())
	fmt.Fprintln(a.stderr, "Serving the catalogue. Reload a page to see a rebuild; Ctrl-C stops.")
	return server.Serve(ctx, listener)
}

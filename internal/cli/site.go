package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/etl/etl/internal/job/site"
)

const showPrivate = "include private datasets and those built from them"

func (a *app) siteCommand() *cobra.Command {
	var private bool
	cmd := &cobra.Command{
		Use:   "site DIR",
		Short: "Write the catalogue of built datasets as static web pages",
		Long: "Write pages for the built datasets and their indicators, which work from any web host.\n" +
			"Files in DIR that this command did not write are never changed or deleted.",
		Example: "  etl run && etl site public",
		Args:    cobra.ExactArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return a.writeSite(cmd.Context(), args[0], private) },
	}
	cmd.Flags().BoolVarP(&private, "private", "p", false, showPrivate)
	return cmd
}

func (a *app) writeSite(ctx context.Context, dir string, private bool) error {
	eng, err := a.readingEngine()
	if err != nil {
		return err
	}
	summary, err := site.Publish(ctx, eng, dir, private)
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

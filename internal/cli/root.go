// Package cli is the command line: each command reads its flags, calls one
// package and prints.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/platform/usage"
	"github.com/etl/etl/internal/platform/workspace"
)

// app is what every command shares.
type app struct {
	dir    string // -C
	stdin  io.Reader
	stdout io.Writer
	stderr io.Writer
	remote engine.Remote // set only by etl-cluster
}

func (a *app) workspace() (*workspace.Workspace, error) {
	ws, err := workspace.Find(a.dir)
	return ws, usage.Mark(err)
}

// Main runs one command line and returns its exit code.
func Main(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a := &app{stdin: stdin, stdout: stdout, stderr: stderr}
	return a.execute(a.rootCommand(), args)
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:     "etl",
		Version: version(),
		Short:   "Keep statistical datasets up to date",
		Example: "  etl run covid/latest/cases_deaths",
	}
	root.AddCommand(
		a.runCommand(),
		a.lsCommand(),
		a.graphCommand(),
		a.initCommand(),
		a.newCommand(),
		a.harmonizeCommand(),
		a.bumpCommand(),
		a.checkCommand(),
		a.schemaCommand(),
		a.diffCommand(),
		a.gcCommand(),
		a.commitCommand(),
		a.autoupdateCommand(),
		a.buildkiteCommand(),
		a.queryCommand(),
		a.siteCommand(),
		a.serveCommand(),
		a.sdmxCommand(),
		a.snapshotCommand(),
	)
	a.completeSteps(root)
	return root
}

func (a *app) execute(root *cobra.Command, args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// After the first signal, a second one ends the process the usual way.
	context.AfterFunc(ctx, stop)

	root.PersistentFlags().StringVarP(&a.dir, "directory", "C", ".", "look for the workspace from `DIR`")
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetArgs(args)
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	completionExamples(root)
	started := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		// Cobra checks these after this hook, where they would look like failed work.
		if err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups()); err != nil {
			return err
		}
		started = true
		return nil
	}

	cmd, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return exitOK
	case !started:
		fmt.Fprintf(a.stderr, "%s: %v\nSee '%s --help'.\n", root.Name(), err, cmd.CommandPath())
		return exitInvalid
	case ctx.Err() != nil:
		fmt.Fprintf(a.stderr, "%s: interrupted\n", root.Name())
		return exitFailed
	case !errors.Is(err, errReported):
		fmt.Fprintf(a.stderr, "%s: %v\n", root.Name(), err)
	}
	if usage.Is(err) {
		return exitInvalid
	}
	return exitFailed
}

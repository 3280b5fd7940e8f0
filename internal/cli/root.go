// Package cli is the command line: each command reads its flags, calls one
// package and prints.
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/etl/etl/internal/cli/progress"
	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/platform/activity"
	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/platform/usage"
	"github.com/etl/etl/internal/platform/workspace"
)

const (
	exitOK      = 0
	exitFailed  = 1 // the work failed
	exitInvalid = 2 // a wrong call or an invalid workspace
	exitPerson  = 3 // something waits for a person
)

// errReported ends a command with exitFailed when its own output already says why.
var errReported = errors.New("failed")

// errNeedsPerson ends a command with exitPerson. Its own output says why.
var errNeedsPerson = errors.New("a person is needed")

// app is what every command shares.
type app struct {
	dir    string // -C
	stdin  io.Reader
	stdout io.Writer
	stderr io.Writer
	screen *progress.Screen // stderr, for whatever is printed while work is under way
	remote engine.Remote    // set only by etl-cluster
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

// MainRemote is Main for etl-cluster, whose builds go through remote. It makes its own root command around etl's run.
func MainRemote(args []string, stdin io.Reader, stdout, stderr io.Writer, remote engine.Remote,
	root func(run *cobra.Command) *cobra.Command,
) int {
	a := &app{stdin: stdin, stdout: stdout, stderr: stderr, remote: remote}
	return a.execute(root(a.runCommand()), args)
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "etl",
		Short: "Keep statistical datasets up to date",
		Long: `etl keeps statistical datasets up to date. It keeps a copy of each producer's file (a
snapshot), builds tables from those in SQL steps, and rebuilds only what changed.`,
		Example: "  etl init my-data && cd my-data\n  etl run covid/latest/cases_deaths\n  etl serve",
	}
	addGroup(root, "Build and explore", a.runCommand(), a.queryCommand(), a.lsCommand(), a.graphCommand())
	addGroup(root, "Add data", a.initCommand(), a.newCommand(), a.snapshotCommand(), a.harmonizeCommand(), a.bumpCommand(), a.sdmxCommand())
	addGroup(root, "Check your work", a.checkCommand(), a.testCommand(), a.diffCommand())
	addGroup(root, "Keep data up to date", a.autoupdateCommand(), a.statusCommand(), a.logCommand(), a.commitCommand(), a.buildkiteCommand())
	addGroup(root, "Publish", a.serveCommand(), a.siteCommand())
	const upkeep = "Set up and tidy"
	addGroup(root, upkeep, a.schemaCommand(), a.gcCommand())
	root.SetHelpCommandGroupID(upkeep)
	root.SetCompletionCommandGroupID(upkeep)
	a.completeSteps(root)
	return root
}

// addGroup adds commands that the help lists together, under the job that they do.
func addGroup(parent *cobra.Command, job string, commands ...*cobra.Command) {
	parent.AddGroup(&cobra.Group{ID: job, Title: job + ":"})
	for _, cmd := range commands {
		cmd.GroupID = job
	}
	parent.AddCommand(commands...)
}

func (a *app) execute(root *cobra.Command, args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// After the first signal, a second one ends the process the usual way.
	context.AfterFunc(ctx, stop)

	a.screen = progress.NewScreen(a.stderr)
	ctx = activity.Watch(ctx, a.screen)

	root.PersistentFlags().StringVarP(&a.dir, "directory", "C", ".", "look for the workspace from `DIR`")
	root.Version = version()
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
	case errors.Is(err, errNeedsPerson):
		return exitPerson
	case !errors.Is(err, errReported):
		fmt.Fprintf(a.stderr, "%s: %v\n", root.Name(), err)
	}
	if usage.Is(err) {
		return exitInvalid
	}
	return exitFailed
}

// oldestSystem is what release/build.sh measured that the program needs.
var oldestSystem string //nolint:gochecknoglobals // The linker can set nothing but a global.

// version is what the Go toolchain stamped: a release's tag, or the date and hash of a commit.
func version() string {
	stamp := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		stamp = info.Main.Version
	}
	text := stamp + ", with DuckDB " + duck.Version
	if oldestSystem != "" {
		text += "\nIt runs on " + oldestSystem + ", or later."
	}
	return text
}

// printJSON writes the result of a --json command.
func printJSON[T any](w io.Writer, result T) error {
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	return enc.Encode(result)
}

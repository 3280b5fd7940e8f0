package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/etl/etl/internal/model/dag"
)

// completeSteps teaches the shell the step names of each command that takes them.
func (a *app) completeSteps(root *cobra.Command) {
	for _, cmd := range root.Commands() {
		takesSteps := strings.Contains(cmd.Use, "PATTERN") || strings.Contains(cmd.Use, "STEP")
		if takesSteps && cmd.ValidArgsFunction == nil {
			cmd.ValidArgsFunction = a.stepNames
		}
	}
}

// stepNames offers paths without a scheme, since shells split words at a colon.
// It offers whole URIs only with --exact-match, or once a colon has been typed.
func (a *app) stepNames(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	ws, err := a.workspace()
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	dagPath, _ := cmd.Flags().GetString("dag-path") // not every command has these
	exact, _ := cmd.Flags().GetBool("exact-match")
	graph, err := dagFlag(dagPath).load(ws)
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	var names []string
	for _, step := range graph.Steps {
		u := step.URI
		chain := u.Namespace() + "/" + u.Version() + "/" + u.Name()
		wrongKind := cmd.Name() == "snapshot" && u.Kind() != dag.Snapshot
		switch {
		case u.Source() == "" || wrongKind:
		case exact || strings.Contains(typed, ":"):
			names = append(names, string(u))
		case u.Kind() == dag.Snapshot:
			names = append(names, chain)
		default:
			names = append(names, chain, u.Path())
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, typed) })
	slices.Sort(names)
	return slices.Compact(names), cobra.ShellCompDirectiveNoFileComp
}

// completionExamples gives cobra's own commands their examples.
func completionExamples(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "help":
			cmd.Example = "  etl help run"
		case "completion":
			cmd.Short = "Print a script that completes commands and step names in a shell"
			cmd.Example = "  source <(etl completion bash)"
			for _, shell := range cmd.Commands() {
				extension := strings.Replace(shell.Name(), "powershell", "ps1", 1)
				shell.Example = "  etl completion " + shell.Name() + " > etl." + extension
			}
		}
	}
}

package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/etl/etl/internal/cli/buildkite"
	"github.com/etl/etl/internal/job/update"
	"github.com/etl/etl/internal/platform/usage"
	"github.com/etl/etl/internal/platform/workspace"
)

func (a *app) buildkiteCommand() *cobra.Command {
	var build bool
	cmd := &cobra.Command{
		Use:   "buildkite [NAME...]",
		Short: "Print the Buildkite pipeline that runs the update jobs",
		Long: `Print a pipeline with a step for each job and each scripts/update-NAME.sh, or
for those named. A script that updates a job's descriptors runs in its place.`,
		Example: `  etl buildkite > .buildkite/automatic_dataset_updates.yml
  etl buildkite covid-cases-deaths | buildkite-agent pipeline upload
  etl buildkite --build > .buildkite/pipeline.yml`,
		RunE: func(_ *cobra.Command, names []string) error {
			ws, err := a.workspace()
			if err != nil {
				return err
			}
			limits := buildkite.Limits(ws.Settings.Buildkite)
			if build {
				return a.printBuildPipeline(ws, limits, names)
			}
			schedule, err := update.Schedule(ws)
			if err == nil {
				schedule, err = update.Pick(schedule, func(s update.Scheduled) []string { return s.Names }, names)
			}
			if err == nil && len(schedule) == 0 {
				err = errors.New("there is nothing to schedule; " + update.HowToMakeAJob)
			}
			if err != nil {
				return usage.Mark(err)
			}
			pipeline := limits.Heading()
			for _, s := range schedule {
				pipeline += buildkite.Step("Update "+s.Names[0], s.Command)
			}
			_, err = fmt.Fprint(a.stdout, pipeline)
			return err
		},
	}
	cmd.Flags().BoolVar(&build, "build", false, "print the pipeline that builds, loads the warehouse and writes the site")
	return cmd
}

func (a *app) printBuildPipeline(ws *workspace.Workspace, limits buildkite.Limits, names []string) error {
	if len(names) > 0 {
		return usage.Errorf("--build takes no names, since it builds every dataset")
	}
	folder, err := update.FolderOf(ws)
	if err == nil {
		_, err = fmt.Fprint(a.stdout, limits.Build(folder))
	}
	return err
}

// updateLog is an update.Log whose sections are Buildkite's groups, under Buildkite.
type updateLog struct{ w io.Writer }

func (l updateLog) Note(line string) { buildkite.Text(l.w, line) }

func (l updateLog) Section(title string) {
	if buildkite.Active() {
		buildkite.Group(l.w, title)
	} else {
		fmt.Fprintln(l.w, title)
	}
}

func (l updateLog) Failed() {
	if buildkite.Active() {
		buildkite.Expand(l.w)
	}
}

// annotate puts a summary on Buildkite's page, if there is one. The work is done either way.
func (a *app) annotate(ctx context.Context, topic string, annotation buildkite.Annotation) {
	if err := annotation.Send(ctx, topic); err != nil {
		fmt.Fprintln(a.stderr, "Warning:", err)
	}
}

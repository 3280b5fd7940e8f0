package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/executor/pull"
	"github.com/etl/etl/internal/job/status"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/usage"
)

func (a *app) snapshotCommand() *cobra.Command {
	var options pull.Options
	var list, asJSON bool
	cmd := &cobra.Command{
		Use:   "snapshot [PATTERN...]",
		Short: "Download a producer's data, and record which file to build from",
		Long: `Ask the producer for each snapshot that is a latest version, a sample or not yet pulled.
If the file has changed, keep it in the store and pin it: write its hash in the snapshot's
descriptor (.dvc file), so that builds use exactly that file.

A whole namespace/version/name selects only itself. Any other pattern is a
regular expression, and no pattern selects every descriptor.`,
		Example: `  etl snapshot covid/latest/cases_deaths
  etl snapshot demography/2024-07-15/population --path-to-file population.csv
  etl snapshot --list`,
		RunE: func(cmd *cobra.Command, patterns []string) error {
			if options.Force && len(patterns) == 0 {
				return usage.Errorf("--force replaces dated versions too, so it needs a pattern, " +
					"such as 'etl snapshot ns/version/name --force'")
			}
			if cmd.Flags().Changed("path-to-file") && options.File == "" {
				return usage.Errorf("--path-to-file is empty; give it a file")
			}
			eng, err := a.engine()
			if err != nil {
				return err
			}
			descriptors, err := snapshot.Select(eng.Workspace.Sources, patterns)
			switch {
			case list && (err == nil || len(descriptors) > 0):
				return errors.Join(a.listSnapshots(descriptors, asJSON), usage.Mark(err))
			case err != nil:
				return usage.Mark(err)
			case options.File != "" && len(descriptors) != 1:
				return usage.Errorf("--path-to-file needs exactly one snapshot, but %d match; name one in full%s",
					len(descriptors), firstURIs(descriptors))
			}
			options.NeedSource = len(patterns) > 0 && len(descriptors) == 1
			return a.pullSnapshots(cmd.Context(), eng, descriptors, options, asJSON)
		},
	}
	f := cmd.Flags()
	f.StringVar(&options.File, "path-to-file", "", "pin this `FILE` instead of asking the producer")
	f.BoolVarP(&options.Force, "force", "f", false, "pull in full, replace a dated version, and accept lost rows or columns")
	f.BoolVar(&options.DryRun, "dry-run", false, "pull and check, but store and pin nothing")
	f.BoolVar(&options.NoUpload, "no-upload", false, "keep the bytes in .etl/store alone; 'etl commit' uploads them")
	f.BoolVar(&list, "list", false, "print the URI, md5 and size of each snapshot, and pull nothing")
	f.BoolVar(&asJSON, "json", false, "print the result as JSON")
	for _, name := range []string{"path-to-file", "force", "dry-run"} {
		cmd.MarkFlagsMutuallyExclusive("list", name)
	}
	return cmd
}

func firstURIs(descriptors []*snapshot.Descriptor) (text string) {
	for _, d := range descriptors[:min(len(descriptors), 10)] {
		text += "\n  " + string(d.URI)
	}
	return text
}

type snapshotsJSON[T any] struct {
	Snapshots []T `json:"snapshots"`
}

func (a *app) listSnapshots(descriptors []*snapshot.Descriptor, asJSON bool) error {
	type item struct {
		URI    dag.URI `json:"uri"`
		MD5    *string `json:"md5"`
		Size   *int64  `json:"size"`
		Sample bool    `json:"sample"`
	}
	items := make([]item, len(descriptors))
	for i, d := range descriptors {
		items[i].URI = d.URI
		if d.Pin() != nil {
			items[i] = item{d.URI, &d.Pin().MD5, &d.Pin().Size, d.Pin().Sample}
		}
	}
	if asJSON {
		return printJSON(a.stdout, snapshotsJSON[item]{items})
	}
	out := bufio.NewWriter(a.stdout)
	for _, item := range items {
		if item.MD5 == nil {
			fmt.Fprintln(out, item.URI, "- -")
		} else {
			fmt.Fprintln(out, item.URI, *item.MD5, *item.Size)
		}
	}
	return out.Flush()
}

// pullOutcome is what became of one snapshot.
type pullOutcome struct {
	URI     dag.URI `json:"uri"`
	Changed bool    `json:"changed"`
	Skipped string  `json:"skipped,omitempty"`
	Error   string  `json:"error,omitempty"`
}

// pullSnapshots pulls side by side. A pull that fails stops no other.
func (a *app) pullSnapshots(ctx context.Context, eng *engine.Engine, descriptors []*snapshot.Descriptor,
	options pull.Options, asJSON bool,
) error {
	view := a.downloads()
	puller := eng.Puller(view)
	if err := puller.Check(descriptors, options); err != nil {
		return usage.Mark(err)
	}
	outcomes := make([]pullOutcome, len(descriptors))
	pulls := make([]status.Pull, len(descriptors))
	pull.Each(ctx, descriptors, puller.Update, options, func(i int, result pull.Result, err error) {
		outcomes[i] = pullOutcome{URI: descriptors[i].URI, Changed: result.Changed, Skipped: result.Skipped}
		pulls[i] = status.Pull{Descriptor: descriptors[i], Current: !result.Changed && result.Skipped == "", Err: err}
		line := fmt.Sprintf("%s: %s", descriptors[i].URI, result)
		switch {
		case err != nil:
			outcomes[i].Error = err.Error()
		case asJSON || result.Skipped != "":
			view.Note(line)
		case options.DryRun && result.Changed:
			a.screen.Println(a.stdout, line+" (dry run: not pinned)")
		default:
			a.screen.Println(a.stdout, line)
		}
	})
	if !options.DryRun && options.File == "" {
		a.recordPulls(ctx, eng, pulls)
	}
	err := ctx.Err()
	if err != nil {
		return err
	}
	if len(outcomes) == 0 {
		view.Note("There are no descriptors under snapshots/.")
	}
	if asJSON {
		err = printJSON(a.stdout, snapshotsJSON[pullOutcome]{outcomes})
	}
	return cmp.Or(err, pullFailures(outcomes))
}

// pullFailures returns one error for all the pulls that failed, or nil.
func pullFailures(outcomes []pullOutcome) error {
	var failures []string
	for _, outcome := range outcomes {
		if outcome.Error != "" {
			failures = append(failures, fmt.Sprintf("%s: %s", outcome.URI, outcome.Error))
		}
	}
	switch {
	case len(failures) == 0:
		return nil
	case len(outcomes) == 1:
		return errors.New(failures[0])
	}
	return fmt.Errorf("%d of %d snapshots failed, and keep their pins:\n%s",
		len(failures), len(outcomes), strings.Join(failures, "\n"))
}

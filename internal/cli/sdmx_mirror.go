package cli

import (
	"fmt"
	"io"
	"runtime"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/etl/etl/internal/platform/workspace"
	"github.com/etl/etl/internal/sdmx/mirror"
)

func (a *app) sdmxDownloadCommand() *cobra.Command {
	var override workspace.Provider
	var job mirror.Download
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "download PROVIDER DIR",
		Short: "Keep a copy of all of a provider's dataflows in a folder",
		Long: `Keep each dataflow's data and structure under DIR, as the provider sent them, with the
provider's categories. Such a folder is a mirror. Unchanged flows are skipped, an
interrupted run resumes, and a flow that fails does not stop the rest.`,
		Example: `  etl sdmx download INSEE insee-source-data
  etl sdmx download OECD oecd --agency 'OECD.SDD.*' --limit 10 --dry-run`,
		Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			view := mirrorView{a.downloads(), a.stdout, asJSON}
			job.Dir, job.Observer = args[1], view
			if job.Client, err = a.provider(args[0], override, view); err != nil {
				return err
			}
			outcomes, err := job.Run(cmd.Context())
			if job.DryRun {
				return view.finish(outcomes, err, mirror.WouldDownload)
			}
			return view.finish(outcomes, err, mirror.Downloaded)
		},
	}
	registerProviderFlags(cmd, &override)
	registerMirrorFlags(cmd, &job.Filter, &asJSON)
	cmd.Flags().StringSliceVar(&job.Structures, "structures", mirror.DefaultStructures(), "the `TYPES` of global structure to keep")
	cmd.Flags().IntVar(&job.Workers, "workers", 4, "work on `N` flows at once, within the provider's limits")
	cmd.Flags().BoolVar(&job.Force, "force", false, "download unchanged flows too")
	cmd.Flags().BoolVar(&job.DryRun, "dry-run", false, "list what would be downloaded, and write nothing")
	return cmd
}

func registerMirrorFlags(cmd *cobra.Command, filter *mirror.Filter, asJSON *bool) {
	cmd.Flags().BoolVar(asJSON, "json", false, "print each flow's outcome as JSON")
	cmd.Flags().StringSliceVar(&filter.Agencies, "agency", nil, "only flows of these `AGENCIES`; * is any text")
	cmd.Flags().StringSliceVar(&filter.IDs, "id", nil, "only flows with these `IDS`; * is any text")
	cmd.Flags().StringSliceVar(&filter.Exclude, "exclude", nil, "no flows with these `IDS`; * is any text")
	cmd.Flags().IntVar(&filter.Limit, "limit", 0, "only the first `N` of the selected flows, by id")
}

func (a *app) sdmxConvertCommand() *cobra.Command {
	var job mirror.Convert
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "convert SRC DST",
		Short: "Convert a folder from 'etl sdmx download' to DBnomics' JSON files",
		Long: `Write provider.json, category_tree.json and, for each dataflow that changed, dataset.json
and series.jsonl. Where a reference, such as one to a codelist, has no exact match, it is
matched by id. Each strict flag demands the same id, agency and version.`,
		Example: "  etl sdmx convert insee-source-data insee-json-data",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			view := mirrorView{a.downloads(), a.stdout, asJSON}
			job.Source, job.Target, job.Observer = args[0], args[1], view
			outcomes, err := job.Run(cmd.Context())
			return view.finish(outcomes, err, mirror.Converted)
		},
	}
	registerMirrorFlags(cmd, &job.Filter, &asJSON)
	cmd.Flags().BoolVar(&job.Strict.Structures, "strict-structure-refs", false,
		"leave a dataset's labels empty unless its data structure matches exactly")
	cmd.Flags().BoolVar(&job.Strict.Codelists, "strict-codelist-refs", false,
		"leave codes without labels unless their codelist matches exactly")
	cmd.Flags().BoolVar(&job.Strict.Concepts, "strict-concept-identity-refs", false,
		"leave a component's label empty unless its concept matches exactly")
	cmd.Flags().BoolVar(&job.Strict.Dataflows, "strict-dataflow-refs", false,
		"fail the category tree unless each categorised dataflow matches exactly")
	cmd.Flags().IntVar(&job.Workers, "workers", min(runtime.GOMAXPROCS(0), 8), "convert `N` flows at once")
	cmd.Flags().BoolVar(&job.Force, "force", false, "convert unchanged flows too")
	return cmd
}

// mirrorView shows a download or a conversion: a line for each flow that
// needed work and a count that runs through the others.
type mirrorView struct {
	*downloadView
	stdout io.Writer
	asJSON bool
}

func (v mirrorView) Note(message string) { v.downloadView.Note(oneLine(message)) }

func (v mirrorView) Finished(o mirror.Outcome, done, total int) {
	line := fmt.Sprintf("[%d/%d] %s: %s", done, total, o.Name, o.Status)
	switch o.Status {
	case mirror.Downloaded, mirror.Converted:
		v.Note(line + ", " + humanize.Comma(o.Observations) + " observations")
		for _, warning := range o.Warnings {
			v.Note(o.Name + ": warning: " + warning)
		}
	case mirror.Failed:
		v.Note(line + ": " + o.Error)
	case mirror.WouldDownload, mirror.WouldCheck:
		if !v.asJSON {
			v.screen.Println(v.stdout, oneLine(string(o.Status)+" "+o.Name))
		}
	default:
		v.screen.SetStatus(line)
	}
}

// finish prints the failures and the counts, that of worked first.
func (v mirrorView) finish(outcomes []mirror.Outcome, err error, worked mirror.Status) error {
	v.screen.SetStatus("")
	if err != nil {
		return err
	}
	counts, warned := map[mirror.Status]int{}, 0
	for _, o := range outcomes {
		counts[o.Status]++
		if o.Status == mirror.Failed {
			v.Note("failed: " + o.Name + ": " + o.Error)
		}
		warned += min(len(o.Warnings), 1)
	}
	summary := fmt.Sprintf("%d %s", counts[worked], worked)
	for _, status := range []mirror.Status{mirror.WouldCheck, mirror.Resumed, mirror.Unchanged, mirror.Failed} {
		if counts[status] > 0 || status == mirror.Unchanged || status == mirror.Failed {
			summary += fmt.Sprintf(", %d %s", counts[status], status)
		}
	}
	if warned > 0 {
		summary += fmt.Sprintf("; %d with warnings", warned)
	}
	if v.asJSON {
		v.Note(summary)
		err = printJSON(v.stdout, map[string][]mirror.Outcome{"flows": append([]mirror.Outcome{}, outcomes...)})
	} else {
		_, err = fmt.Fprintln(v.stdout, summary)
	}
	if err == nil && counts[mirror.Failed] > 0 {
		return errReported
	}
	return err
}

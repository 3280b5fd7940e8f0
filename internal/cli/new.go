package cli

import (
	"context"
	"fmt"
	"path"
	"strings"

	"github.com/spf13/cobra"

	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/job/scaffold"
	"github.com/etl/etl/internal/platform/usage"
)

func (a *app) newCommand() *cobra.Command {
	var request scaffold.Request
	var dagPath dagFlag
	cmd := &cobra.Command{
		Use:   "new NAMESPACE/VERSION/NAME (--url URL | --file FILE | --sdmx PROVIDER/FLOW)",
		Short: "Add a dataset from a file, a URL or an SDMX provider",
		Long: `Keep a copy of the data as a snapshot, and write the steps that turn it into charts:
meadow reads it, garden cleans it, and grapher arranges it. They are added to the DAG.
VERSION is a date, a year, or latest for data that a job keeps up to date.
A data address of an SDMX provider becomes a query, with its key and periods.`,
		Example: `  etl new fao/2027-01-15/cereals --file ~/Downloads/cereals.xlsx --read sheet=Data
  etl new owid/latest/co2 --url https://example.org/co2.csv
  etl new estat/latest/unemployment --sdmx ESTAT/une_rt_a --key geo=DE+FR,sex=T`,
		Args: cobra.ExactArgs(1),
		RunE: a.withEngine(func(ctx context.Context, eng *engine.Engine, args []string) error {
			if request.URL+request.File+request.SDMX == "" {
				return usage.Errorf("give the data's source with --url, --file or --sdmx")
			}
			request.Name = args[0]
			return a.newDataset(ctx, eng, dagPath, request)
		}),
	}
	f := cmd.Flags()
	f.StringVar(&request.URL, "url", "", "download the data from this `URL`")
	f.StringVar(&request.Link, "link", "", "take that URL as a web page, and download its one link that matches this `REGEXP`")
	f.StringVar(&request.Body, "body", "", "send this `JSON` to that URL by POST")
	f.StringVar(&request.File, "file", "", "pin this `FILE`")
	f.StringVar(&request.SDMX, "sdmx", "", "ask for an SDMX `PROVIDER/FLOW`")
	f.StringVar(&request.Key, "key", "", "the series of that flow, as geo=DE+FR,sex=T or as a key string")
	f.StringArrayVar(&request.Params, "param", nil, "a `NAME=VALUE` of that query, such as startPeriod=2015; may be repeated")
	f.StringArrayVar(&request.Read, "read", nil, "a `KEY=VALUE` of the descriptor's read:, such as sheet=Data; may be repeated")
	f.StringVar(&request.Title, "title", "", "the dataset's title (default: from its name)")
	f.StringVar(&request.Producer, "producer", "", "who made the data (default: from the namespace)")
	f.StringVar(&request.Entity, "entity", "", "the `COLUMN` that says where (default: found by its content)")
	f.StringVar(&request.Time, "time", "", "the `COLUMN` that says when (default: found by its content)")
	f.BoolVarP(&request.Private, "private", "p", false, "keep the data, and all that is built from it, private")
	dagPath.register(cmd)
	cmd.MarkFlagsMutuallyExclusive("url", "file", "sdmx")
	return cmd
}

func (a *app) newDataset(ctx context.Context, eng *engine.Engine, dagPath dagFlag, request scaffold.Request) error {
	graph, unlock, err := eng.LockGraph(ctx, dagPath.file(eng.Workspace))
	if err != nil {
		return err
	}
	defer unlock()
	request.Downloads = a.downloads()
	plan, err := scaffold.New(ctx, eng, graph, request)
	if err != nil {
		return a.showFailures(err)
	}
	onlyPinned := len(plan.Files) == 1 // The file holds no table, so there is no step to build.
	if err := a.carryOut(plan, false); err != nil || onlyPinned {
		return err
	}
	dir, name := path.Split(request.Name)
	name, _, _ = strings.Cut(name, ".")
	if request.Private {
		name += " --private"
	}
	fmt.Fprintf(a.stderr, "Build it with 'etl run %s'. "+
		"Then fill in the citation in the descriptor, and the units in garden's .meta.yml.\n", dir+name)
	return nil
}

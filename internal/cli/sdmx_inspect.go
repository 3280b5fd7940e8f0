package cli

import (
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/etl/etl/internal/sdmx"
)

func (a *app) sdmxInspectCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "inspect FILE",
		Short:   "Say what an SDMX file holds: data, structures or a provider's error",
		Example: "  etl sdmx inspect response.xml\n  etl sdmx inspect --json dataflows.xml.gz",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			found, err := sdmx.Inspect(cmd.Context(), a.sdmxSource(args[0]))
			if err != nil {
				return err
			}
			a.sdmxWarnings(found.Warnings)
			if asJSON {
				return printJSON(a.stdout, found)
			}
			return a.printInspection(found)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the result as JSON")
	return cmd
}

func (a *app) printInspection(found *sdmx.Inspection) error {
	var rows [][]string
	line := func(name, text string) {
		if oneLine(text) != "" {
			rows = append(rows, []string{name, text})
		}
	}
	count := func(name string, n int) { line(name, strconv.Itoa(n)) }
	line("kind", found.Kind)
	line("format", found.Format)
	if d := found.DataFacts; d != nil {
		line("structure", d.Ref)
		count("observations", int(d.Observations))
		count("numeric values", int(d.NumericValues))
		if d.FirstPeriod != "" {
			line("periods", d.FirstPeriod+" to "+d.LastPeriod)
		}
		line("components", strings.Join(d.Components, ", "))
	}
	if c := found.Counts; c != nil {
		count("dataflows", c.Dataflows)
		count("data structures", c.DataStructures)
		count("dimensions", c.Dimensions)
		count("codelists", c.Codelists)
		count("codes", c.Codes)
		count("category schemes", c.CategorySchemes)
		count("categories", c.Categories)
		count("categorisations", c.Categorisations)
		const few = 5
		for _, f := range found.Structure.Dataflows[:min(few, c.Dataflows)] {
			line("dataflow", f.String()+" "+f.Name.String())
		}
		for _, d := range found.Structure.DataStructures[:min(few, c.DataStructures)] {
			var ids []string
			for _, dimension := range d.Dimensions {
				ids = append(ids, dimension.ID)
			}
			line("data structure", d.String()+" "+strings.Join(ids, "."))
		}
	}
	if e := found.ErrorFacts; e != nil {
		line("code", e.Code)
		for _, text := range e.Texts {
			line("text", text)
		}
		line("result at", e.AsyncURL)
		line("job", e.JobID)
		line("status", e.Status)
	}
	return printColumns(a.stdout, rows)
}

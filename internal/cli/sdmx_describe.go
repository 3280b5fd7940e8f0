package cli

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/etl/etl/internal/model/sdmxquery"
	"github.com/etl/etl/internal/platform/process"
	"github.com/etl/etl/internal/platform/usage"
	"github.com/etl/etl/internal/platform/workspace"
	"github.com/etl/etl/internal/sdmx"
	"github.com/etl/etl/internal/sdmx/obs"
	"github.com/etl/etl/internal/sdmx/rest"
)

func (a *app) sdmxDescribeCommand() *cobra.Command {
	var override workspace.Provider
	var query sdmxquery.Query
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "describe PROVIDER FLOW [COMPONENT...]",
		Short: "Show the dimensions and codes by which a dataflow can be filtered",
		Long: `Show a dataflow's dimensions and attributes. Name some of them, such as geo, to list
all of their codes.`,
		Example: "  etl sdmx describe ESTAT lfsa_egai2d\n  etl sdmx describe ESTAT lfsa_egai2d geo",
		Args:    cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			query.Dataflow = args[1]
			if err := query.Check(); err != nil {
				return usage.Mark(err)
			}
			client, err := a.provider(args[0], override, a.downloads())
			if err != nil {
				return err
			}
			dataset, err := client.Describe(cmd.Context(), query, "")
			if err != nil {
				return err
			}
			a.sdmxWarnings(dataset.Schema.Warnings)
			description, err := describeDataset(dataset, args[2:])
			if err != nil {
				return usage.Mark(err)
			}
			if asJSON {
				return printJSON(a.stdout, description)
			}
			out := bufio.NewWriter(a.stdout)
			description.print(out, describeCommandLine(client.ID, query, override), len(args) > 2)
			return out.Flush()
		},
	}
	registerProviderFlags(cmd, &override)
	cmd.Flags().StringVar(&query.Agency, "agency", "", "the dataflow's `AGENCY`; default: the provider's own")
	cmd.Flags().StringVar(&query.Version, "version", "", "the dataflow's `VERSION`; default: the newest")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the description as JSON, with every code")
	return cmd
}

// describeCommandLine asks the same provider for the same dataflow again.
func describeCommandLine(provider string, q sdmxquery.Query, override workspace.Provider) string {
	line := "etl sdmx describe " + process.ShellWord(provider) + " " + process.ShellWord(q.Dataflow)
	for _, flag := range [][2]string{{"agency", q.Agency}, {"version", q.Version}, {"url", override.URL}, {"api", override.API}} {
		if flag[1] != "" {
			line += " --" + flag[0] + " " + process.ShellWord(flag[1])
		}
	}
	return line
}

type flowName struct {
	ID      string `json:"id"`
	Agency  string `json:"agency"`
	Version string `json:"version"`
	Name    string `json:"name"`
}

type flowDescription struct {
	flowName
	Key        []string               `json:"key"`
	Components []componentDescription `json:"components"`
}

type componentDescription struct {
	ID    string            `json:"id"`
	Role  string            `json:"role"`
	Name  string            `json:"name"`
	Codes []codeDescription `json:"codes,omitempty"`
}

type codeDescription struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

func describeDataset(dataset *rest.Dataset, only []string) (flowDescription, error) {
	d := flowDescription{flowName: flowName{ID: dataset.Ref.ID, Agency: dataset.Ref.Agency, Version: dataset.Ref.Version}}
	if flow := dataset.Schema.Dataflow; flow != nil {
		d.Name = flow.Name.String()
	}
	var ids []string
	for _, f := range dataset.Schema.Fields {
		ids = append(ids, f.ID)
		if f.Role == obs.Dimension {
			d.Key = append(d.Key, f.ID)
		}
		if len(only) == 0 || slices.ContainsFunc(only, func(id string) bool { return strings.EqualFold(id, f.ID) }) {
			d.Components = append(d.Components, describeField(f))
		}
	}
	for _, id := range only {
		if dataset.Schema.Field(id) == nil {
			return d, fmt.Errorf("%s has no component %q; it has %s", d.ID, id, oneLine(strings.Join(ids, ", ")))
		}
	}
	return d, nil
}

func describeField(f sdmx.Field) componentDescription {
	roles := map[obs.Role]string{obs.Dimension: "dimension", obs.Time: "time", obs.Measure: "measure", obs.Attribute: "attribute"}
	c := componentDescription{ID: f.ID, Role: roles[f.Role], Name: f.Title()}
	if f.Codelist != nil {
		for _, code := range f.Codelist.Codes {
			c.Codes = append(c.Codes, codeDescription{code.ID, code.Name.String()})
		}
	}
	return c
}

func (d flowDescription) print(w io.Writer, command string, everyCode bool) {
	const preview = 20
	fmt.Fprintln(w, oneLine(sdmx.Ref{Agency: d.Agency, ID: d.ID, Version: d.Version}.String()+" "+d.Name))
	fmt.Fprintln(w, "Key:", oneLine(strings.Join(d.Key, ".")))
	for _, c := range d.Components {
		fmt.Fprintf(w, "\n%s (%s): %s\n", oneLine(c.ID), c.Role, oneLine(c.Name))
		shown, width := c.Codes, 0
		if !everyCode {
			shown = shown[:min(len(shown), preview)]
		}
		for _, code := range shown {
			width = max(width, len(code.ID))
		}
		for _, code := range shown {
			fmt.Fprintf(w, "  %-*s  %s\n", width, oneLine(code.ID), oneLine(code.Name))
		}
		if more := len(c.Codes) - len(shown); more > 0 {
			fmt.Fprintf(w, "  and %d more: %s\n", more, oneLine(command+" "+process.ShellWord(c.ID)))
		}
	}
}

package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/etl/etl/internal/platform/files"
	"github.com/etl/etl/internal/platform/usage"
	"github.com/etl/etl/internal/sdmx"
	"github.com/etl/etl/internal/sdmx/tables"
)

func (a *app) sdmxReadCommand() *cobra.Command {
	var output, structure string
	var labels, current bool
	cmd := &cobra.Command{
		Use:   "read FILE",
		Short: "Turn a file of SDMX data into a CSV or Parquet table",
		Long: `Turn a file of SDMX data into a table, with one row for each observation in the file's order.
FILE is XML, JSON or CSV. It may be gzipped, zipped or a .sdmx snapshot. Give - to read
standard input.`,
		Example: "  etl sdmx read message.xml\n  etl sdmx read data.csv.gz --structure dsd.xml --labels -o table.parquet",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			if err := checkTableOutput(output, args[0], structure); err != nil {
				return usage.Mark(err)
			}
			var options sdmx.Options
			if structure != "" {
				var err error
				if options.Structure, err = sdmx.ReadStructure(ctx, sdmx.File(structure)); err != nil {
					return err
				}
			}
			read := sdmx.Read
			if current {
				read = sdmx.ReadCurrent
			}
			m, err := read(ctx, a.sdmxSource(args[0]), options)
			if err != nil {
				return err
			}
			defer m.Close()
			a.sdmxWarnings(m.Warnings)
			if labels && m.Schema == nil {
				return usage.Errorf("%s carries no labels; give its structure message with --structure", args[0])
			}
			return a.writeTable(ctx, tables.Of(m, labels), output)
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "write to `FILE`, .parquet or .csv, in place of CSV on standard output")
	cmd.Flags().StringVar(&structure, "structure", "", "the structure message in `FILE` describes the data")
	cmd.Flags().BoolVar(&labels, "labels", false, "follow each coded column ID with ID_LABEL")
	cmd.Flags().BoolVar(&current, "current", false, "apply the actions, and sort by series and period")
	return cmd
}

func (a *app) sdmxSource(arg string) sdmx.Source {
	if arg == "-" {
		return sdmx.Stream("standard input", a.stdin)
	}
	return sdmx.File(arg)
}

func (a *app) sdmxWarnings(warnings []string) {
	for _, warning := range warnings {
		fmt.Fprintln(a.stderr, "warning:", oneLine(warning))
	}
}

func checkTableOutput(output string, inputs ...string) error {
	if ext := strings.ToLower(filepath.Ext(output)); output != "" && ext != ".parquet" && ext != ".csv" {
		return fmt.Errorf("--output %s must end in .parquet or .csv", output)
	}
	out, _ := os.Stat(output)
	for _, input := range inputs {
		if in, err := os.Stat(input); err == nil && os.SameFile(in, out) {
			return fmt.Errorf("--output %s would replace the input; choose another name", output)
		}
	}
	return nil
}

func (a *app) writeTable(ctx context.Context, t *tables.Table, output string) error {
	if output == "" {
		return t.WriteCSV(ctx, a.stdout)
	}
	write := t.WriteParquet
	if strings.EqualFold(filepath.Ext(output), ".csv") {
		write = t.WriteCSV
	}
	if err := files.Stream(output, func(w io.Writer) error { return write(ctx, w) }); err != nil {
		return fmt.Errorf("writing %s: %w", output, err)
	}
	return nil
}

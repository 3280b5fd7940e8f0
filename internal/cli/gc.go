package cli

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/executor/cache"
	"github.com/etl/etl/internal/job/gc"
	"github.com/etl/etl/internal/platform/usage"
)

func (a *app) gcCommand() *cobra.Command {
	var options gc.Options
	var dagPath dagFlag
	var trim trimFlags
	cmd := &cobra.Command{
		Use:   "gc",
		Short: "Free disk space: remove what the workspace no longer needs",
		Long: `Remove the outputs of steps that left the DAG, leftovers of killed runs, and the tables
that 'etl diff' and queries of history keep. The snapshot store is never touched, nor
is a file that etl did not write. The shared cache is trimmed only with --cache-max-age
or --cache-max-size.`,
		Example: "  etl gc --dry-run\n  etl gc\n  etl gc --cache-max-age 30d --cache-max-size 200GB",
		Args:    cobra.NoArgs,
		RunE: a.withEngine(func(ctx context.Context, eng *engine.Engine, _ []string) error {
			shared, limits, err := trim.load(eng, options.DryRun)
			if err != nil {
				return usage.Mark(err)
			}
			options.DAGFile = dagPath.file(eng.Workspace)
			if err := a.collect(ctx, eng, options); err != nil || shared == nil {
				return err
			}
			return a.trim(ctx, shared, limits)
		}),
	}
	cmd.Flags().BoolVar(&options.DryRun, "dry-run", false, "list what would go, and remove nothing")
	cmd.Flags().BoolVar(&options.Warehouse, "warehouse", false,
		"also remove from the warehouse every dataset that this DAG lacks, whoever loaded it")
	dagPath.register(cmd)
	trim.register(cmd)
	return cmd
}

func (a *app) collect(ctx context.Context, eng *engine.Engine, options gc.Options) error {
	report, err := gc.Run(ctx, eng, options)
	var total uint64
	for _, garbage := range report.Folders {
		name, _ := filepath.Rel(eng.Workspace.Root, garbage.Path) // Both are absolute.
		fmt.Fprintf(a.stdout, "%s  (%s; %s)\n", name, humanize.Bytes(uint64(garbage.Bytes)), garbage.Why)
		total += uint64(garbage.Bytes)
	}
	for _, path := range report.Unloaded {
		fmt.Fprintf(a.stdout, "%s  (in the warehouse; not in the DAG)\n", path)
	}
	switch {
	case err != nil:
		return err
	case len(report.Folders) > 0 && options.DryRun:
		fmt.Fprintf(a.stderr, "Would free %s.\n", humanize.Bytes(total))
	case len(report.Folders) > 0:
		fmt.Fprintf(a.stderr, "Freed %s.\n", humanize.Bytes(total))
	case len(report.Unloaded) == 0:
		fmt.Fprintln(a.stderr, "Nothing to remove.")
	}
	return nil
}

type trimFlags struct{ age, size string }

func (t *trimFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&t.age, "cache-max-age", "",
		"remove from the shared cache what was not used for `AGE`, such as 30d or 48h")
	cmd.Flags().StringVar(&t.size, "cache-max-size", "", "keep the most recently used `SIZE` of the shared cache, such as 200GB")
}

// load returns no cache unless a flag asks for trimming.
func (t *trimFlags) load(eng *engine.Engine, dryRun bool) (*cache.Cache, cache.Limits, error) {
	limits := cache.Limits{DryRun: dryRun}
	if t.age != "" {
		limits.Age = parseAge(t.age)
		if limits.Age <= 0 {
			return nil, limits, fmt.Errorf("--cache-max-age is %q; give a time above zero, such as 30d or 48h", t.age)
		}
	}
	if t.size != "" {
		size, err := humanize.ParseBytes(t.size)
		limits.Bytes = int64(min(size, math.MaxInt64))
		// A bare number would be taken as bytes, and so empty the team's cache.
		hasUnit := strings.HasSuffix(strings.ToUpper(t.size), "B")
		if err != nil || size == 0 || !hasUnit {
			return nil, limits, fmt.Errorf("--cache-max-size is %q; give a size above zero with its unit, such as 200GB", t.size)
		}
	}
	switch {
	case t.age == "" && t.size == "":
		return nil, limits, nil
	case eng.Workspace.Settings.Cache == "":
		return nil, limits, errors.New("there is no cache to trim; set cache in etl.yml, or ETL_CACHE")
	case eng.Workspace.Settings.CacheReadOnly && !dryRun:
		return nil, limits, errors.New("the cache is read-only here; to trim it all the same, set ETL_CACHE_READ_ONLY=false")
	}
	shared, err := eng.Cache()
	return shared, limits, err
}

// parseAge adds days to Go's durations. It returns zero for what it cannot read.
func parseAge(text string) time.Duration {
	if days, inDays := strings.CutSuffix(text, "d"); inDays {
		return 24 * min(parseAge(days+"h"), math.MaxInt64/24)
	}
	age, _ := time.ParseDuration(text)
	return age
}

func (a *app) trim(ctx context.Context, shared *cache.Cache, limits cache.Limits) error {
	t, err := shared.Trim(ctx, limits)
	if err != nil {
		return fmt.Errorf("trimming the cache: %w", err)
	}
	verb := "removed"
	if limits.DryRun {
		verb = "would remove"
	}
	_, err = fmt.Fprintf(a.stdout, "%s  (%s %d of %d results, %s; %s stay)\n",
		shared, verb, t.Steps, t.Steps+t.KeptSteps, humanize.Bytes(uint64(t.Bytes)), humanize.Bytes(uint64(t.KeptBytes)))
	return err
}

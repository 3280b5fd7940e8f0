package check

import (
	"context"
	"os"
	"slices"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/executor/sqlstep"
	"github.com/etl/etl/internal/job/diff"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/platform/parallel"
)

// aside gives an executor scratch space outside the workspace, whose own belongs to whoever is building.
type aside struct {
	*engine.Reader
	dir string
}

func (a aside) Scratch() (string, error) { return os.MkdirTemp(a.dir, "") }

// bind tries the SQL of each step that would run, and whose inputs would not. A dry
// run tells which those are, and finds metadata that does not fit tables already built.
func (c *checker) bind(ctx context.Context, eng *engine.Engine) error {
	var steps []*dag.Step
	sound := map[*dag.Step]bool{}
	for _, step := range c.graph.Steps {
		valid := c.descriptors[step.URI.Source()] != nil || c.codes[step] != nil && c.codes[step].valid
		if valid && allIn(sound, step.Deps) {
			sound[step] = true
			steps = append(steps, step)
		}
	}
	reader := eng.Read()
	defer reader.Close()
	report, err := eng.Build(ctx, engine.Request{
		Selection: dag.Selection{Steps: steps, Targets: steps},
		Options:   build.Options{DryRun: true, ContinueOnFailure: true},
		NoCache:   true,
	})
	if err != nil {
		return err
	}
	current := map[*dag.Step]bool{}
	var ready []*dag.Step
	for _, result := range report.Steps {
		step := c.graph.Step(result.URI)
		switch result.Status {
		case build.Fresh, build.Metadata:
			current[step] = true
			if step.URI.Kind() == dag.Data {
				diff.BindChecks(ctx, eng, step, c.fail)
			}
		case build.Failed:
			c.failText(step.File, step.Line, result.Reason)
		case build.Built:
			// A snapshot that was pinned again since its step ran is where SQL most often breaks.
			if d := c.descriptors[step.URI.Source()]; d != nil && slices.ContainsFunc(step.Dependants, c.everBuilt) {
				_, unpinned := d.NeedsPull()
				current[step] = !unpinned && reader.Holds(ctx, d.Pin().Blob, step.URI.Private())
			}
			if c.isSQL(step) && allIn(current, step.Deps) {
				ready = append(ready, step)
			}
		}
	}
	for step := range c.codes {
		if c.isSQL(step) && !current[step] {
			c.report.Unbound++
		}
	}
	c.report.Unbound -= len(ready)

	dir, err := os.MkdirTemp("", "etl-check-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	sql := &sqlstep.Executor{Files: aside{reader, dir}, Memory: c.ws.Settings.MemoryBytes()}
	parallel.Visit(ctx, ready, func(step *dag.Step) {
		task, err := reader.Task(step, c.finder)
		if err == nil {
			err = sql.Bind(ctx, task)
		}
		c.fail(c.codes[step].files.Code.Name, 1, err)
	})
	return sql.Close()
}

func allIn(set map[*dag.Step]bool, steps []*dag.Step) bool {
	return !slices.ContainsFunc(steps, func(step *dag.Step) bool { return !set[step] })
}

func (c *checker) isSQL(step *dag.Step) bool {
	return c.codes[step] != nil && c.codes[step].files.Language() == build.SQL
}

func (c *checker) everBuilt(step *dag.Step) bool {
	_, err := os.Stat(dataset.Dir(c.ws.Data, step.URI))
	return err == nil
}

package series

import (
	"context"
	"os"
	"slices"

	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/model/indicator"
	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/platform/parallel"
)

// TemplateChecker finds the mistakes in templates that only some values of a dimension bring out.
type TemplateChecker struct {
	Scratch func() (string, error) // makes a folder to spill to
	Memory  uint64                 // the setting memory_limit, or 0
}

// Check describes each indicator of a grapher table whose metadata has a template, as the site and
// the warehouse will. It returns the first error, such as a raise for one value of a dimension.
func (c TemplateChecker) Check(ctx context.Context, m *dataset.Manifest, t *dataset.Table, path string) error {
	spill, err := c.Scratch()
	if err != nil {
		return err
	}
	defer os.RemoveAll(spill)
	options := duck.Options{Spill: spill}
	if c.Memory > 0 { // Each core may be running a step.
		options.Threads, options.Memory = 1, max(c.Memory/uint64(parallel.Cores()), ThreadBytes)
	}
	conn, err := duck.Open(ctx, options)
	if err != nil {
		return err
	}
	defer conn.Close()
	templated := *t
	templated.Columns = slices.DeleteFunc(slices.Clone(t.Columns), func(c dataset.Column) bool {
		isValue := c.Meta.Role == "" && !slices.Contains(t.PrimaryKey, c.Name)
		return isValue && !c.Meta.HasTemplate()
	})
	var describer indicator.Describer
	return Stream(ctx, conn, &templated, path, func(d Data) error {
		if d.More {
			return nil
		}
		_, err := describer.Describe(m, t, d.Selector)
		return err
	})
}

package series

import (
	"context"
	"slices"

	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/model/indicator"
	"github.com/etl/etl/internal/platform/duck"
)

// CheckTemplates describes each indicator of a grapher table whose metadata has a template, as the site and
// the warehouse will. It returns the first error, such as a raise for one value of a dimension.
func CheckTemplates(ctx context.Context, m *dataset.Manifest, t *dataset.Table, path string) error {
	conn, err := duck.Open(ctx, duck.Options{})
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

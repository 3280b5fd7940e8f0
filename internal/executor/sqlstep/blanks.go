package sqlstep

import (
	"context"
	"slices"

	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/platform/yamlfile"
)

// refuseBlanksAmongNumbers stops a UNION of numbers with a column that is text only because a release left it blank.
// DuckDB would turn the numbers into text, where the largest of 9 and 100 is 9. Its other ways to mix the two are errors.
func (s *session) refuseBlanksAmongNumbers(ctx context.Context, statements []*statement) error {
	for _, st := range statements {
		for _, refs := range st.plan.TextAmongNumbers {
			blank, err := s.areBlank(ctx, refs)
			if err != nil {
				return err
			}
			if blank {
				return yamlfile.Errorf(st.File, st.Line, "%[1]s.%[2]s has no values, so it was read as text, and this UNION "+
					"would turn the numbers that it is stacked with into text; select %[3]s::DOUBLE in its place. "+
					"If you do want text, add || '' to the numbers", refs[0].Table, refs[0].Column, duck.Ident(refs[0].Column))
			}
		}
	}
	return nil
}

// areBlank reports whether all of some input columns are text with no value in any row.
func (s *session) areBlank(ctx context.Context, refs []dataset.Ref) (bool, error) {
	for _, ref := range refs {
		at := slices.IndexFunc(s.scope, func(src *source) bool { return src.from() == ref.Input && src.name == ref.Table })
		if at < 0 || !slices.Contains(s.scope[at].columns, duck.Column{Name: ref.Column, Type: "VARCHAR"}) {
			return false, nil
		}
		rows, err := s.rows(ctx, s.scope[at])
		if err != nil {
			return false, err
		}
		values, err := s.Strings(ctx, "SELECT 'value' FROM ("+rows+") WHERE "+duck.Ident(ref.Column)+" IS NOT NULL LIMIT 1")
		if err != nil || len(values) > 0 {
			return false, err
		}
	}
	return true, nil
}

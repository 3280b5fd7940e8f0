package sqlstep

import (
	"context"
	"database/sql"
	"maps"
	"slices"
)

// parameterValues runs the query of each parameter on the tables as written.
func (s *session) parameterValues(ctx context.Context) (map[string]string, error) {
	queries := s.spec.Queries()
	if len(queries) == 0 {
		return nil, nil
	}
	answers := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(queries)) {
		isOrderFree := s.orderFreeChecks[queries[name]]
		if err := s.allot(ctx, isOrderFree, !isOrderFree); err != nil {
			return nil, err
		}
		var values []sql.NullString
		query := "SELECT COLUMNS(*)::VARCHAR FROM (" + s.checks[queries[name]].Text + "\n) LIMIT 2"
		err := s.EachRow(ctx, query, func(cells []sql.NullString) error {
			values = append(values, cells...)
			return nil
		})
		at := []string{"parameters", name}
		switch {
		case err != nil:
			return nil, s.spec.Errorf(at, "the query of {%s} failed: %s", name, cause(err))
		case len(values) > 1:
			return nil, s.spec.Errorf(at, "the query of {%s} gives more than one value; select one column of one row", name)
		case len(values) == 0 || !values[0].Valid:
			return nil, s.spec.Errorf(at, "the query of {%s} gives no value; check its filters", name)
		}
		answers[name] = values[0].String
	}
	return answers, nil
}

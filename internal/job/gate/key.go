package gate

import (
	"context"

	"github.com/etl/etl/internal/platform/duck"
)

// InferKey returns the columns by which Judge matches the rows of two releases that state no key.
// They may not tell all rows apart. It replaces the same temporary tables as Judge.
func InferKey(ctx context.Context, conn *duck.Conn, r Releases) ([]string, error) {
	j := newJudge(conn, r)
	if err := conn.Exec(ctx, j.sql("load")); err != nil {
		return nil, err
	}
	columns, err := j.sharedColumns(ctx)
	if err != nil {
		return nil, err
	}
	time := j.chooseTime(columns)
	key, err := j.findDimensions(ctx, without(columns, time), time)
	if time != "" {
		key = append(key, time)
	}
	return key, err
}

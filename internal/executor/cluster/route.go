package cluster

import (
	"context"
	"runtime"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/model/dataset"
)

// Route sends a builder's public steps to remote. Private steps and the warehouse
// stay here, one for each core at most, however many steps are in flight.
func Route(b *build.Builder, remote build.Executor) {
	cores := make(chan struct{}, runtime.GOMAXPROCS(0))
	b.SQL = router{remote, b.SQL, cores}
	b.Script = router{remote, b.Script, cores}
	b.Warehouse = loader{b.Warehouse, router{nil, b.Warehouse, cores}}
}

type router struct {
	remote, local build.Executor
	cores         chan struct{}
}

func (r router) Run(ctx context.Context, task build.Task) (dataset.Manifest, error) {
	if r.remote != nil && !task.Private {
		return r.remote.Run(ctx, task)
	}
	select {
	case r.cores <- struct{}{}:
		defer func() { <-r.cores }()
	case <-ctx.Done():
		return dataset.Manifest{}, ctx.Err()
	}
	task.Share = min(task.Share, cap(r.cores))
	return r.local.Run(ctx, task)
}

type loader struct {
	build.Loader
	limited router
}

func (l loader) Run(ctx context.Context, task build.Task) (dataset.Manifest, error) {
	return l.limited.Run(ctx, task)
}

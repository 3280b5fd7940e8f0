package engine

import (
	"context"
	"runtime"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/executor/cache"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/platform/usage"
)

// Remote runs steps on other machines. It is an interface so that etl itself links no cluster.
type Remote interface {
	// Connect returns an executor that leaves each step's result in the cache, and a function that disconnects.
	Connect(ctx context.Context, eng *Engine, shared *cache.Cache, files build.Files, progress Progress) (build.Executor, func(), error)
}

// ClusterCache is Cache for a coordinator or a worker, which cannot do without one.
func (e *Engine) ClusterCache(write bool) (*cache.Cache, error) {
	const why = "steps and their results travel through the cache"
	switch settings := e.Workspace.Settings; {
	case settings.Cache == "":
		return nil, usage.Errorf("%s; set cache in etl.yml, or ETL_CACHE, "+
			"to a bucket or folder that the coordinator and every worker can write", why)
	case write && settings.CacheReadOnly:
		return nil, usage.Errorf("%s, so it cannot be read-only; set ETL_CACHE_READ_ONLY=false", why)
	}
	return e.Cache()
}

// route sends a builder's public steps to remote. Private steps and the warehouse
// stay here, one for each core at most, however many steps are in flight.
func route(b *build.Builder, remote build.Executor) {
	cores := make(chan struct{}, runtime.GOMAXPROCS(0))
	local := limited(b.Executor, cores)
	b.Warehouse = limited(b.Warehouse, cores)
	b.Executor = build.ExecutorFunc(func(ctx context.Context, task build.Task) (dataset.Manifest, error) {
		if task.Private || task.IsOwid() { // The library is too large to send with each step.
			return local.Run(ctx, task)
		}
		return remote.Run(ctx, task)
	})
}

// limited has each task wait for one of cores.
func limited(next build.Executor, cores chan struct{}) build.ExecutorFunc {
	return func(ctx context.Context, task build.Task) (dataset.Manifest, error) {
		select {
		case cores <- struct{}{}:
			defer func() { <-cores }()
		case <-ctx.Done():
			return dataset.Manifest{}, ctx.Err()
		}
		task.Share = min(task.Share, cap(cores))
		return next.Run(ctx, task)
	}
}

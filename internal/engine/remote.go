package engine

import (
	"context"
	"runtime"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/executor/cache"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/platform/store"
	"github.com/etl/etl/internal/platform/usage"
	"github.com/etl/etl/internal/platform/workspace"
)

// Remote runs steps on other machines. It is an interface so that etl itself links no cluster.
type Remote interface {
	// Connect returns an executor that leaves each step's result in the cache.
	Connect(ctx context.Context, supplies Supplies, progress Progress) (executor build.Executor, disconnect func(), err error)
}

// Supplies is what a Remote needs to get a step's files and inputs to its workers.
type Supplies struct {
	Workspace *workspace.Workspace
	Cache     *cache.Cache
	Store     store.Store // of public snapshots; nil if none is set
	Files     build.Files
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

package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"golang.org/x/sync/singleflight"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/executor/cache"
	"github.com/etl/etl/internal/executor/scriptstep"
	"github.com/etl/etl/internal/executor/sqlstep"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/platform/parallel"
	"github.com/etl/etl/internal/platform/store"
	"github.com/etl/etl/internal/platform/workspace"
)

// Coordinator is a build.Executor that has workers run public steps. Their results are left in the cache.
type Coordinator struct {
	Connection *Connection
	Workspace  *workspace.Workspace
	Cache      *cache.Cache
	Store      store.Store // of public snapshots; may be nil
	Files      build.Files
	Heartbeat  time.Duration
	Output     func(dag.URI) io.Writer
	Notes      io.Writer

	environments sync.Map // language to func() (scriptstep.Environment, error)
	reachable    sync.Map // the blobs that workers should find
	supplies     singleflight.Group
	checkQueue   sync.Once
}

// Run implements build.Executor.
func (c *Coordinator) Run(ctx context.Context, task build.Task) (dataset.Manifest, error) {
	if task.Private {
		return dataset.Manifest{}, fmt.Errorf("%s is private, and cannot be sent to a worker", task.URI)
	}
	c.checkQueue.Do(func() { c.noteEmptyQueue(ctx) })
	if err := c.supply(ctx, task); err != nil {
		return dataset.Manifest{}, err
	}
	resent := map[store.Blob]bool{}
	for {
		result, lost, err := c.attempt(ctx, task)
		switch {
		case ctx.Err() != nil:
			return dataset.Manifest{}, ctx.Err()
		case temporal.IsCanceledError(err): // Another build that shared the workflow was interrupted.
			continue
		case lost.Valid() && !resent[lost]:
			resent[lost] = true
			err = c.resend(ctx, task, lost)
		case err == nil:
			m, err := c.collect(ctx, task)
			if !cache.Lost(err) || task.Force {
				m.OneThread = result.OneThread
				return m, err
			}
			task.Force = true // The worker found an entry whose files are lost, so it must build the step.
		}
		if err != nil {
			return dataset.Manifest{}, err
		}
	}
}

func (c *Coordinator) noteEmptyQueue(ctx context.Context) {
	queue, err := c.Connection.client.DescribeTaskQueue(ctx, c.Connection.Queue, enums.TASK_QUEUE_TYPE_WORKFLOW)
	if err == nil && len(queue.GetPollers()) == 0 {
		fmt.Fprintf(c.Notes, "Waiting for a worker on the queue %q; start one with 'etl-cluster worker'.\n", c.Connection.Queue)
	}
}

func (c *Coordinator) uploadParcel(ctx context.Context, task build.Task) (store.Blob, error) {
	identify, _ := c.environments.LoadOrStore(task.Language(), sync.OnceValues(func() (scriptstep.Environment, error) {
		return scriptstep.Identify(ctx, c.Workspace, task.Language())
	}))
	environment, err := identify.(func() (scriptstep.Environment, error))()
	if err != nil {
		return store.Blob{}, err
	}
	p := parcel{Task: task, Sources: map[string][]byte{}, Engine: engine(), Environment: environment}
	for _, f := range task.All() {
		if p.Sources[f.Name], err = c.Files.Source(ctx, f); err != nil {
			return store.Blob{}, err
		}
	}
	text, err := json.Marshal(p)
	if err != nil {
		return store.Blob{}, err
	}
	return c.Cache.Write(ctx, text)
}

func engine() string { return store.Sum([]byte(sqlstep.Engine())).MD5 }

// attempt runs the task's workflow, or joins it. If the worker could not get an input, lost is its blob.
func (c *Coordinator) attempt(ctx context.Context, task build.Task) (result outcome, lost store.Blob, err error) {
	o := order{URI: task.URI, Heartbeat: c.Heartbeat}
	if o.Parcel, err = c.uploadParcel(ctx, task); err != nil {
		return result, lost, err
	}
	temporalClient, queue := c.Connection.client, c.Connection.Queue
	id := queue + "/" + task.Key
	// An interrupt must not leave a workflow that starts only after it was cancelled.
	starting, cancel := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
	defer cancel()
	run, err := temporalClient.ExecuteWorkflow(starting, client.StartWorkflowOptions{
		ID: id, TaskQueue: queue, StaticSummary: string(task.URI),
		WorkflowIDConflictPolicy: enums.WORKFLOW_ID_CONFLICT_POLICY_USE_EXISTING,
	}, workflowName, o)
	if err != nil {
		return result, lost, fmt.Errorf("cannot start the step on Temporal at %s: %w", c.Connection.Server, err)
	}
	err = run.Get(ctx, &result)
	if ctx.Err() != nil {
		ending, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		defer cancel()
		return result, lost, temporalClient.CancelWorkflow(ending, id, run.GetRunID())
	}

	var failure *temporal.ApplicationError
	switch {
	case temporal.IsTimeoutError(err):
		err = fmt.Errorf("the worker was lost in the last of %d attempts; the step may need more memory than workers have", attempts)
	case errors.As(err, &failure):
		// Details that do not decode leave the message, which is what matters.
		if failure.Type() == stepFailed {
			_ = failure.Details(&result)
		} else if failure.Type() == inputLost {
			_ = failure.Details(&lost)
		}
		err = errors.New(failure.Message())
	case temporal.IsTerminatedError(err):
		err = fmt.Errorf("its workflow %s was terminated in Temporal", id)
	}
	if result.Output != "" {
		fmt.Fprint(c.Output(task.URI), result.Output)
	}
	return result, lost, err
}

// collect gets the result that a worker has left in the cache.
func (c *Coordinator) collect(ctx context.Context, task build.Task) (dataset.Manifest, error) {
	m, _, err := c.Cache.Lookup(ctx, task.Key)
	m.Deferred = task.Lazy
	if err == nil && !task.Lazy {
		err = c.Cache.Restore(ctx, task, m, c.Files)
	}
	if err != nil {
		return m, fmt.Errorf("cannot get the worker's result from %s: %w", c.Cache, err)
	}
	for _, f := range m.Payload() {
		c.reachable.Store(f.Blob, true)
	}
	return m, nil
}

// supply uploads those of a task's inputs that only this machine has.
func (c *Coordinator) supply(ctx context.Context, task build.Task) error {
	const inputsAtOnce, filesAtOnce = 4, 4
	// Other tasks may wait for the same upload, so one failure does not cancel those in progress.
	return parallel.Each(ctx, inputsAtOnce, task.Inputs, func(_ context.Context, input *dataset.Manifest) error {
		return parallel.Each(ctx, filesAtOnce, input.Payload(), func(_ context.Context, f dataset.File) error {
			// Uploads are shared by input and not by hash alone, so that a task fails only over its own inputs.
			_, err, _ := c.supplies.Do(string(input.URI)+" "+f.MD5, func() (any, error) { return nil, c.supplyFile(ctx, input, f) })
			return err
		})
	})
}

func (c *Coordinator) supplyFile(ctx context.Context, input *dataset.Manifest, f dataset.File) error {
	if _, known := c.reachable.Load(f.Blob); known {
		return nil
	}
	if input.Snapshot != nil && c.Store != nil {
		if size, err := c.Store.Size(ctx, f.Key()); err == nil && size == f.Size {
			c.reachable.Store(f.Blob, true)
			return nil
		}
	}
	cached, err := c.Cache.Has(ctx, f.Blob)
	if err == nil && !cached {
		err = c.upload(ctx, input, f)
	}
	if err == nil {
		c.reachable.Store(f.Blob, true)
	}
	return err
}

// resend replaces an input that a worker found missing or damaged.
func (c *Coordinator) resend(ctx context.Context, task build.Task, lost store.Blob) error {
	for _, input := range task.Inputs {
		for _, f := range input.Payload() {
			if f.Blob == lost {
				fmt.Fprintf(c.Notes, "warning: a worker found no sound copy of %s of %s, so it is sent through the cache\n", f.Name, input.URI)
				return c.upload(ctx, input, f)
			}
		}
	}
	return nil
}

func (c *Coordinator) upload(ctx context.Context, input *dataset.Manifest, f dataset.File) error {
	path, err := c.Files.Path(ctx, input, f)
	if err != nil {
		return err
	}
	return c.Cache.Upload(ctx, f.Blob, path)
}

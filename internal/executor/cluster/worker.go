package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/executor/cache"
	"github.com/etl/etl/internal/executor/scriptstep"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/files"
	"github.com/etl/etl/internal/platform/store"
	"github.com/etl/etl/internal/platform/workspace"
)

// pollers is enough for each of a queue's partitions, four by default, to have some waiting.
const pollers = 8

// Worker runs the steps of a task queue.
type Worker struct {
	Connection *Connection
	// Workspace gives the settings and a place for scratch. Its folder may be empty.
	Workspace *workspace.Workspace
	Cache     *cache.Cache
	Stores    *snapshot.Stores
	Slots     int
	Notify    func(build.Result) // must be safe for concurrent use
	Notes     io.Writer
	// NewExecutor is the engine's, so that a worker runs a step as a local build does.
	NewExecutor func(files build.Files, interpreters map[string]string, output func(dag.URI) io.Writer) (build.Executor, func())

	idle chan *slot
}

// Serve works until ctx ends, and then hands its unfinished steps back.
func (w *Worker) Serve(ctx context.Context) error {
	dir, unlock, err := claimFolder(w.Workspace.State)
	if err != nil {
		return err
	}
	defer unlock()
	w.idle = make(chan *slot, w.Slots)
	for i := range w.Slots {
		s := newSlot(w, filepath.Join(dir, fmt.Sprint(i)))
		defer s.close()
		w.idle <- s
	}

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	poller := worker.New(w.Connection.client, w.Connection.Queue, worker.Options{
		MaxConcurrentActivityExecutionSize: w.Slots,
		MaxConcurrentActivityTaskPollers:   min(w.Slots, pollers),
		MaxConcurrentWorkflowTaskPollers:   pollers,
		MaxHeartbeatThrottleInterval:       100 * time.Millisecond, // sendHeartbeats sets the pace
		StickyScheduleToStartTimeout:       2 * time.Second,
		WorkerStopTimeout:                  10 * time.Second,
		OnFatalError:                       stop,
	})
	poller.RegisterWorkflowWithOptions(stepWorkflow, workflow.RegisterOptions{Name: workflowName})
	poller.RegisterActivityWithOptions(func(step context.Context, o order) (outcome, error) {
		return w.work(step, ctx, o)
	}, activity.RegisterOptions{Name: activityName})
	if err := poller.Start(); err != nil {
		return fmt.Errorf("cannot work for Temporal at %s: %w", w.Connection.Server, err)
	}
	fmt.Fprintf(w.Notes, "Working for the queue %q at %s with the cache %s; slots: %d.\n",
		w.Connection.Queue, w.Connection.Server, w.Cache, w.Slots)
	<-ctx.Done()
	poller.Stop()
	if cause := context.Cause(ctx); !errors.Is(cause, context.Canceled) {
		return cause
	}
	return nil
}

// claimFolder returns an empty folder that no other worker uses. It reuses, and so cleans, a killed one's.
func claimFolder(state string) (dir string, release func(), err error) {
	if err := os.MkdirAll(state, 0o777); err != nil {
		return "", nil, fmt.Errorf("%w; a worker needs a folder that it can write, see -C", err)
	}
	for i := 0; ; i++ {
		dir = filepath.Join(state, fmt.Sprint("worker-", i))
		unlock, err := files.TryLock(dir + ".lock")
		if err != nil {
			return "", nil, err
		}
		if unlock != nil {
			release = func() {
				os.RemoveAll(dir)
				unlock()
			}
			return dir, release, os.RemoveAll(dir)
		}
	}
}

// work is the activity. An error of no special type has Temporal try again, on any worker.
func (w *Worker) work(step, serving context.Context, o order) (outcome, error) {
	ctx, cancel := context.WithCancel(step)
	defer cancel()
	defer context.AfterFunc(serving, cancel)()
	go sendHeartbeats(ctx, o.Heartbeat)
	s := <-w.idle
	defer func() { w.idle <- s }()

	start := time.Now()
	w.Notify(build.Result{URI: o.URI, Status: build.Running, Reason: fmt.Sprint("attempt ", activity.GetInfo(ctx).Attempt)})
	result, err := w.build(ctx, s, o)
	event := build.Result{URI: o.URI, Status: build.Built, Seconds: time.Since(start).Seconds()}
	if err != nil && ctx.Err() != nil {
		event.Status, err = build.Skipped, errors.New("its worker was stopped")
	} else if err != nil {
		event.Status = build.Failed
	}
	w.Notify(event)
	if event.Status == build.Failed {
		fmt.Fprintf(w.Notes, "  %v\n", err)
	}
	return result, err
}

// sendHeartbeats shows that the worker lives. The answer is also how it learns of a cancellation.
func sendHeartbeats(ctx context.Context, timeout time.Duration) {
	ticks := time.Tick(max(100*time.Millisecond, min(timeout/5, 3*time.Second)))
	for {
		select {
		case <-ticks:
			activity.RecordHeartbeat(ctx)
		case <-ctx.Done():
			return
		}
	}
}

func (w *Worker) build(ctx context.Context, s *slot, o order) (outcome, error) {
	var p parcel
	text, err := w.Cache.Read(ctx, o.Parcel)
	if err == nil {
		err = json.Unmarshal(text, &p)
	}
	if err != nil {
		return outcome{}, fmt.Errorf("a worker cannot read the step from its cache %s, which must be the coordinator's: %w", w.Cache, err)
	}
	if !p.Task.Force {
		// Another build, or an attempt that was lost at the very end, may have got there.
		if _, _, err := w.Cache.Lookup(ctx, p.Task.Key); err == nil {
			return outcome{}, nil
		}
	}
	if err := w.checkEnvironment(ctx, p); err != nil {
		return outcome{}, err
	}
	p.Task.Share = w.Slots
	return s.run(ctx, p)
}

// checkEnvironment refuses a step whose key describes another environment than this worker's.
func (w *Worker) checkEnvironment(ctx context.Context, p parcel) error {
	host, _ := os.Hostname() // only for messages
	if p.Engine != engine() {
		return fmt.Errorf("the worker on %s is another release of etl-cluster than the coordinator, or is for another "+
			"operating system or processor; install the same file on both", host)
	}
	want := p.Environment
	version, err := scriptstep.Version(ctx, want.Interpreter, w.Workspace.Root)
	if err != nil {
		return err
	}
	if version != want.Version {
		here, _, _ := strings.Cut(version, "\n")
		there, _, _ := strings.Cut(want.Version, "\n")
		return fmt.Errorf("%s is %q on the worker on %s, and %q on the coordinator; install the same on both",
			want.Interpreter, here, host, there)
	}
	for _, lock := range want.Locks {
		found, err := store.SumFile(ctx, w.Workspace.Path(lock.Name))
		if !errors.Is(err, fs.ErrNotExist) && found != lock.Blob {
			return fmt.Errorf("the worker on %s has another %s than the coordinator; install its packages again", host, lock.Name)
		}
	}
	return nil
}

// nonRetryable makes an error end the workflow at once.
func nonRetryable(kind string, err error, details ...any) error {
	// Temporal refuses large failures, and text that is not UTF-8.
	const longest = 64 << 10
	message := err.Error()
	message = strings.ToValidUTF8(message[:min(len(message), longest)], "\uFFFD")
	return temporal.NewNonRetryableApplicationError(message, kind, nil, details...)
}

// Package cluster runs steps on other machines, through Temporal.
//
// The one scheduler stays with the coordinator, and hands each ready step to a
// workflow of its own. Temporal carries only names: the task, its inputs and its
// result travel through the cache, so a hosted service sees no table.
package cluster

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/executor/scriptstep"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/platform/store"
)

// The names carry the version of the types below.
const (
	workflowName = "etl-step-1"
	activityName = "etl-build-1"
)

// The types of error that end a workflow at once.
const (
	stepFailed = "StepFailed" // with an outcome
	inputLost  = "InputLost"  // with the blob
)

// attempts is how many workers a step may be lost with, or be refused by.
const attempts = 5

// order is a workflow's argument.
type order struct {
	URI       dag.URI
	Parcel    store.Blob
	Heartbeat time.Duration // of silence, after which a worker counts as lost
}

// parcel is all that a worker needs besides the inputs' bytes.
type parcel struct {
	Task        build.Task
	Sources     map[string][]byte // the task's files, by name
	Engine      string
	Environment scriptstep.Environment
}

// outcome is a workflow's result. The manifest is in the cache.
type outcome struct {
	Output    string // the end of what a script printed
	OneThread []dataset.OneThread
}

func stepWorkflow(ctx workflow.Context, o order) (result outcome, err error) {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: 7 * 24 * time.Hour, // one is required; heartbeats do the work
		HeartbeatTimeout:    o.Heartbeat,
		RetryPolicy:         &temporal.RetryPolicy{MaximumAttempts: attempts, InitialInterval: 500 * time.Millisecond},
		Summary:             string(o.URI),
	})
	err = workflow.ExecuteActivity(ctx, activityName, o).Get(ctx, &result)
	return result, err
}

// Package build decides which steps must run, and schedules them.
//
// A step is fresh when its recipe (its files and its inputs' manifests) and its
// outputs are as they were after its last run. Otherwise its table key says
// whether the tables must be built again, or only their metadata. With a cache,
// tables are fetched only when needed; deferred.go opens with how that works.
package build

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/model/meta"
	"github.com/etl/etl/internal/model/snapshot"
)

// Task is one step to run. It is plain data, so it can be sent elsewhere.
type Task struct {
	URI     dag.URI
	Key     string // the table key
	Private bool   // private, or built from something that is
	Force   bool   // run it even if a result is known
	// Lazy lets an executor leave the tables in the cache: it stages nothing, and returns a Deferred manifest.
	Lazy bool
	StepFiles
	Inputs []*dataset.Manifest
	// Share is how many steps, this one included, may be running until it ends.
	Share int
}

// StepFiles are a step's sources, named by their paths in the workspace.
type StepFiles struct {
	Code dataset.File
	Spec dataset.File // <name>.meta.yml; the zero File if there is none
	// SpecParts are <name>.meta.override.yml and shared.meta.yml, where they exist.
	SpecParts []dataset.File
	Side      []dataset.File // every other <name>.*, and shared.* for a script
	Macros    []dataset.File
	// Library is set for a step that owid/etl's code runs. Side then has its .meta.yml, and its snapshots' descriptors.
	Library *Library `json:"-"`
}

// IsOwid reports whether owid/etl's code runs the step.
func (f StepFiles) IsOwid() bool { return f.Library != nil }

// Language is the code's file extension, such as "sql".
func (f StepFiles) Language() string { return strings.TrimPrefix(path.Ext(f.Code.Name), ".") }

// All lists every file but the library's.
func (f StepFiles) All() []dataset.File {
	return slices.Concat([]dataset.File{f.Code}, f.specFiles(), f.Side, f.Macros)
}

func (f StepFiles) specFiles() []dataset.File {
	if f.Spec.Name == "" {
		return f.SpecParts
	}
	return append([]dataset.File{f.Spec}, f.SpecParts...)
}

// LoadSpec reads the task's metadata files, which need not exist.
func (t Task) LoadSpec(ctx context.Context, files Files) (*meta.Spec, error) {
	texts := map[string][]byte{}
	for _, file := range t.specFiles() {
		text, err := files.Source(ctx, file)
		if err != nil {
			return nil, err
		}
		texts[file.Name] = text
	}
	spec, err := meta.FilesOf(t.URI.Source()).Parse(texts)
	if err == nil {
		err = spec.CheckPlaceholders(t.URI.Version())
	}
	return spec, err
}

// Executor runs one kind of step. It writes the output's files into
// Files.Stage and returns their manifest, with lineage and without metadata.
// It must be safe for concurrent use, and return soon after ctx ends.
type Executor interface {
	Run(ctx context.Context, task Task) (dataset.Manifest, error)
}

// ExecutorFunc lets a function serve as an Executor.
type ExecutorFunc func(ctx context.Context, task Task) (dataset.Manifest, error)

// Run implements Executor.
func (f ExecutorFunc) Run(ctx context.Context, task Task) (dataset.Manifest, error) {
	return f(ctx, task)
}

// Puller asks a producer for a snapshot, and rewrites its descriptor.
type Puller interface {
	Pull(ctx context.Context, d *snapshot.Descriptor, private bool) (changed bool, err error)
}

// Files is how an executor gets and leaves bytes. All that it gets is verified.
type Files interface {
	// Source returns one of a task's own files.
	Source(ctx context.Context, f dataset.File) ([]byte, error)
	// Path returns where one of m's Payload files is on this machine. It must not be written to.
	// If m is Deferred, this fetches its step's output first.
	Path(ctx context.Context, m *dataset.Manifest, f dataset.File) (string, error)
	// Lend makes that file appear at the path to, which must not be written to either, until giveBack.
	Lend(ctx context.Context, m *dataset.Manifest, f dataset.File, to string) (giveBack func(), err error)
	// Stage returns the empty folder for a step's output.
	Stage(u dag.URI) (string, error)
	// Scratch returns a new folder on the same file system, which lasts no longer than the run.
	Scratch() (string, error)
}

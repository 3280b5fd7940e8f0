package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"go.temporal.io/sdk/temporal"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/executor/cache"
	"github.com/etl/etl/internal/executor/scriptstep"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/platform/store"
	"github.com/etl/etl/internal/platform/workspace"
	"github.com/etl/etl/internal/testkit"
)

// These tests hand a worker its orders directly. Those of cmd/etl-cluster go through a real Temporal.

// fixture is a worker with a cache in a folder. Its steps copy their one input in capitals.
type fixture struct {
	*testing.T
	worker *Worker
	slot   *slot
	runs   int
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{T: t}
	ws, err := workspace.Open(t.TempDir())
	f.must(err)
	f.worker = &Worker{Workspace: ws, Slots: 1, Cache: &cache.Cache{Store: store.Folder(t.TempDir()), Patience: time.Minute}}
	f.worker.NewExecutor = func(files build.Files, _ map[string]string, _ func(dag.URI) io.Writer) (build.Executor, func()) {
		return build.ExecutorFunc(func(ctx context.Context, task build.Task) (dataset.Manifest, error) {
			f.runs++
			return capitalise(ctx, files, task)
		}), nil
	}
	f.slot = newSlot(f.worker, t.TempDir())
	return f
}

func capitalise(ctx context.Context, files build.Files, task build.Task) (m dataset.Manifest, err error) {
	path, err := files.Path(ctx, task.Inputs[0], task.Inputs[0].Files[0])
	if err != nil {
		return m, err
	}
	text, err := os.ReadFile(path)
	if err != nil || len(text) == 0 {
		return m, errors.New("nothing to capitalise")
	}
	text = []byte(strings.ToUpper(string(text)))
	m.Files = []dataset.File{{Name: "out.txt", Blob: store.Sum(text)}}
	stage, err := files.Stage(task.URI)
	return m, errors.Join(err, os.WriteFile(filepath.Join(stage, "out.txt"), text, 0o666))
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) upload(text string) store.Blob {
	blob, err := f.worker.Cache.Write(f.Context(), []byte(text))
	f.must(err)
	return blob
}

func parcelFor(input store.Blob) parcel {
	inputs := []*dataset.Manifest{{URI: "data://garden/x/1/in", Files: []dataset.File{{Name: "in.txt", Blob: input}}}}
	return parcel{Engine: engine(), Task: build.Task{URI: "export://txt/x/1/out", Key: input.MD5, Inputs: inputs}}
}

func (f *fixture) send(p parcel) error {
	text, err := json.Marshal(p)
	f.must(err)
	_, err = f.worker.build(f.Context(), f.slot, order{Parcel: f.upload(string(text))})
	return err
}

// failure returns the error that would end the workflow at once, or nil if Temporal would try another worker.
func failure(err error) *temporal.ApplicationError {
	var final *temporal.ApplicationError
	if errors.As(err, &final) && final.NonRetryable() {
		return final
	}
	return nil
}

func TestAWorkerLeavesItsResultInTheCacheAndBuildsItOnce(t *testing.T) {
	f := newFixture(t)
	p := parcelFor(f.upload("rain"))
	f.must(f.send(p))
	m, _, err := f.worker.Cache.Lookup(t.Context(), p.Task.Key)
	f.must(err)
	if text, err := f.worker.Cache.Read(t.Context(), m.Files[0].Blob); string(text) != "RAIN" {
		t.Errorf("the cache has %q (%v)", text, err)
	}
	if left, _ := os.ReadDir(f.slot.dir); len(left) > 0 {
		t.Errorf("the worker kept %v", left)
	}

	f.must(f.send(p))
	p.Task.Force = true
	f.must(f.send(p))
	if f.runs != 2 {
		t.Errorf("it ran %d times, want once and once more by force", f.runs)
	}
}

func TestAFailedStepIsToldApartFromALostInput(t *testing.T) {
	f := newFixture(t)
	if final := failure(f.send(parcelFor(f.upload("")))); final == nil || final.Type() != stepFailed {
		t.Errorf("a step that fails gave %v", final)
	}
	var lost store.Blob
	absent := store.Sum([]byte("never uploaded"))
	final := failure(f.send(parcelFor(absent)))
	if final == nil || final.Type() != inputLost || final.Details(&lost) != nil || lost != absent {
		t.Errorf("a lost input gave %v, naming %v", final, lost)
	}
}

func TestAWorkerLeavesAStepOfAnotherEnvironmentToOthers(t *testing.T) {
	f := newFixture(t)
	testkit.WriteFiles(t, f.worker.Workspace.Root, map[string]string{"uv.lock": "old"})
	for want, change := range map[string]func(*parcel){
		"another release":          func(p *parcel) { p.Engine = "other" },
		`"0.1" on the coordinator`: func(p *parcel) { p.Environment = scriptstep.Environment{Interpreter: "bash", Version: "0.1"} },
		"another uv.lock": func(p *parcel) {
			p.Environment.Locks = []dataset.File{{Name: "uv.lock", Blob: store.Sum([]byte("new"))}}
		},
	} {
		p := parcelFor(f.upload("rain"))
		change(&p)
		if err := f.send(p); !strings.Contains(fmt.Sprint(err), want) || failure(err) != nil || f.runs > 0 {
			t.Errorf("got %v after %d runs, want a refusal with %s", err, f.runs, want)
		}
	}
}

func TestWorkersGetFoldersOfTheirOwnAndCleanAKilledOnes(t *testing.T) {
	state := t.TempDir()
	testkit.WriteFiles(t, state, map[string]string{"worker-0/0/inputs/left": "by a killed worker"})
	claim := func() string {
		dir, release, err := claimFolder(state)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(release)
		return dir
	}
	first, second := claim(), claim()
	if left, _ := os.ReadDir(first); filepath.Base(first) != "worker-0" || len(left) > 0 || second == first {
		t.Errorf("got %s with %v, and then %s", first, left, second)
	}
}

func TestALongErrorIsCutToWhatTemporalTakes(t *testing.T) {
	message := failure(nonRetryable(stepFailed, errors.New(strings.Repeat("€", 100_000)))).Message()
	if len(message) > 65<<10 || !utf8.ValidString(message) {
		t.Errorf("the message has %d bytes, and is valid: %t", len(message), utf8.ValidString(message))
	}
}

func TestTheCoordinatorSendsNoPrivateStep(t *testing.T) {
	_, err := new(Coordinator).Run(t.Context(), build.Task{URI: "data-private://garden/x/1/a", Private: true})
	if !strings.Contains(fmt.Sprint(err), "is private") {
		t.Error(err)
	}
}

package mirror

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"

	"github.com/etl/etl/internal/platform/files"
	"github.com/etl/etl/internal/platform/parallel"
)

// Status is what became of one flow.
type Status string

// The statuses.
const (
	Downloaded    Status = "downloaded"
	Converted     Status = "converted"
	Unchanged     Status = "unchanged"
	Resumed       Status = "resumed" // checked by the interrupted run that this one continues
	Failed        Status = "failed"
	WouldDownload Status = "would download"
	WouldCheck    Status = "would check" // the catalogue does not tell whether it has changed
)

// Outcome is the result for one flow, or the failure of a global structure or of the category tree.
type Outcome struct {
	Name         string   `json:"name"`
	Status       Status   `json:"status"`
	Path         string   `json:"path,omitempty"`
	Observations int64    `json:"observations,omitempty"`
	Warnings     []string `json:"warnings,omitempty"`
	Error        string   `json:"error,omitempty"`
}

func (o Outcome) failed(err error) Outcome {
	o.Status, o.Error, o.Observations = Failed, err.Error(), 0
	return o
}

// Observer hears of a run as it goes. Only Note is called from several goroutines at once.
type Observer interface {
	Note(message string)
	Finished(o Outcome, done, total int)
}

// eachFlow works on the flows side by side, and returns their outcomes in order.
func eachFlow[Flow any](ctx context.Context, flows []Flow, workers int, observer Observer, do func(Flow) Outcome) ([]Outcome, error) {
	outcomes := make([]Outcome, len(flows))
	var mu sync.Mutex
	done := 0
	_ = parallel.For(ctx, workers, len(flows), func(_ context.Context, i int) error {
		outcomes[i] = do(flows[i])
		mu.Lock()
		defer mu.Unlock()
		done++
		if ctx.Err() == nil {
			observer.Finished(outcomes[i], done, len(flows))
		}
		return nil
	})
	return outcomes, ctx.Err()
}

// workArea is a hidden folder, on the same file system as the output, that one run holds at a time.
type workArea struct {
	dir, scratch string
	unlock       func()
}

func openWorkArea(ctx context.Context, dir string, observer Observer) (*workArea, error) {
	unlock, err := files.Lock(ctx, filepath.Join(dir, "lock"), func() {
		observer.Note("Waiting for another run on " + filepath.Dir(dir) + ".")
	})
	if err != nil {
		return nil, err
	}
	w := &workArea{dir, filepath.Join(dir, "tmp"), unlock}
	err = errors.Join(os.RemoveAll(w.scratch), os.Mkdir(w.scratch, 0o777))
	if err == nil { // Mirrors are often kept in git, and this folder should not be.
		err = w.write(filepath.Join(dir, ".gitignore"), []byte("*\n"))
	}
	if err != nil {
		unlock()
		return nil, err
	}
	return w, nil
}

func (w *workArea) close() {
	os.RemoveAll(w.scratch)
	w.unlock()
}

// write replaces a file in one step, unless it already has this text.
func (w *workArea) write(path string, text []byte) error {
	_, err := files.Update(w.scratch, path, text)
	return err
}

// stage returns an empty folder, which the caller publishes or removes.
func (w *workArea) stage(name string) (string, error) {
	staged := filepath.Join(w.scratch, name)
	return staged, os.Mkdir(staged, 0o777)
}

// publish puts a staged folder in the place of target, once its files are on disk.
func publish(staged, target string) error {
	entries, err := os.ReadDir(staged)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := files.Sync(filepath.Join(staged, entry.Name())); err != nil {
			return err
		}
	}
	return files.ReplaceDir(staged, target)
}

// discard removes a folder so that a kill cannot leave half of it in place.
func (w *workArea) discard(folder string) error {
	aside := filepath.Join(w.scratch, ".discarded")
	if err := os.Rename(folder, aside); err != nil && !os.IsNotExist(err) {
		return err
	}
	return os.RemoveAll(aside)
}

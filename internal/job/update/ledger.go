package update

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/etl/etl/internal/platform/files"
)

const ledgerVersion = 1

// ledger remembers what this checkout has pushed, which HEAD does not show
// until the next pull. It lives in the git folder, which 'git clean' spares.
// Without it the checkout's own push looks like someone else's, so losing it
// can fail a job but never overwrite anything.
type ledger struct {
	Version int                   `json:"version"`
	Files   map[string]*ownPushes `json:"files"` // by "remote/branch:path from the top"
	path    string
}

// ownPushes names commits that hold the checkout's own versions of one descriptor.
type ownPushes struct {
	Pushed string `json:"pushed,omitempty"`
	// Offered is added to before each push, which may land even after the job has died.
	Offered []string `json:"offered,omitempty"`
	// Verbatim means that all of Pushed's text came from the working tree.
	Verbatim bool `json:"verbatim,omitempty"`
}

func loadLedger(dir string) (*ledger, error) {
	l := &ledger{Version: ledgerVersion, path: filepath.Join(dir, "pushed.json")}
	text, err := os.ReadFile(l.path)
	if err == nil {
		err = json.Unmarshal(text, l)
	}
	if l.Version != ledgerVersion {
		err = errors.New("written by a newer etl")
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w; run 'git pull', then delete it", l.path, err)
	}
	if l.Files == nil {
		l.Files = map[string]*ownPushes{}
	}
	return l, nil
}

func (l *ledger) of(key string) *ownPushes {
	if l.Files[key] == nil {
		l.Files[key] = &ownPushes{}
	}
	return l.Files[key]
}

func (h *ownPushes) offer(commit string) {
	const kept = 20
	h.Offered = append(h.Offered[max(0, len(h.Offered)-kept):], commit)
}

func (h *ownPushes) landed(commit string) { *h = ownPushes{Pushed: commit} }

func (l *ledger) save() error {
	text, err := json.Marshal(l)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(l.path), 0o777); err != nil {
		return err
	}
	return files.Write(l.path, text)
}

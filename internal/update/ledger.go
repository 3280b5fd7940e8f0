package update

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"
)

const ledgerVersion = 1

// ledger remembers what this checkout has pushed, which HEAD does not show
// until the next pull. It lives in the git folder, which cleaning spares.
// Without it the checkout's own push looks like someone else's, so losing it
// can fail a job but never overwrite anything.
type ledger struct {
	Version int                 `json:"version"`
	Files   map[string]*history `json:"files"` // by "remote/branch:path from the top"
	path    string
}

// history is one descriptor's versions, as git names them.
type history struct {
	// Earlier are the versions that Pushed is known to follow.
	Earlier []string `json:"earlier"`
	Pushed  string   `json:"pushed"`
	// Offered is written before a push, in case that succeeds and the job then dies.
	Offered string `json:"offered,omitempty"`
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
		l.Files = map[string]*history{}
	}
	return l, nil
}

// since returns a descriptor's history, afresh if the checkout has pulled past it.
func (l *ledger) since(key, pulled string) *history {
	if h := l.Files[key]; h == nil || h.Pushed != pulled && !slices.Contains(h.Earlier, pulled) {
		l.Files[key] = &history{Pushed: pulled}
	}
	return l.Files[key]
}

// follows notes that whatever is pushed next comes after version.
func (h *history) follows(version string) {
	if !slices.Contains(h.Earlier, version) {
		h.Earlier = append(h.Earlier, version)
	}
	// The first is the one that a checkout which never pulls still has.
	if len(h.Earlier) > 200 {
		h.Earlier = slices.Delete(h.Earlier, 1, 2)
	}
}

func (h *history) landed(version string) {
	h.follows(h.Pushed)
	h.Pushed, h.Offered = version, ""
}

func (l *ledger) save() error {
	text, err := json.Marshal(l)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(l.path), 0o777); err != nil {
		return err
	}
	return renameio.WriteFile(l.path, text, 0o666, renameio.WithTempDir(filepath.Dir(l.path)))
}

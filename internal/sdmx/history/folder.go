package history

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/etl/etl/internal/platform/download"
	"github.com/etl/etl/internal/platform/files"
)

const (
	datasetFile   = "dataset.csv"
	metadataFile  = "metadata.json"
	codelistsDir  = "codelists"
	stateFile     = "etl-state.json"
	lockFile      = ".etl-fetch/lock"
	nextStateFile = ".etl-fetch/state"
	scratchDir    = ".etl-fetch/tmp"

	stateFormat = 1
)

// state is what sdmxflow's schema has no place for.
type state struct {
	Format      int    `json:"format"`
	Provider    string `json:"provider"`
	FlowVersion string `json:"dataflow_version,omitempty"` // as asked for
	// Size is the length of dataset.csv when metadata.json lists this many Versions.
	Size       int64 `json:"size"`
	Versions   int   `json:"versions"`
	Latest     mark  `json:"latest,omitzero"`
	Appending  *mark `json:"appending,omitempty"`
	Unreported bool  `json:"unreported,omitempty"` // no run has said "appended" of Latest yet
}

// mark recognises an upstream version.
type mark struct {
	Stamp       time.Time           `json:"last_updated"`
	Dataflow    string              `json:"dataflow,omitempty"`
	Signal      string              `json:"signal,omitempty"`
	ContentHash string              `json:"content_hash,omitempty"`
	Validators  download.Validators `json:"validators,omitzero"`
}

// folder is an output folder whose lock is held.
type folder struct {
	dir      string
	meta     metadata
	state    state
	warnings []string
}

func (f *folder) path(name string) string { return filepath.Join(f.dir, filepath.FromSlash(name)) }

func openFolder(dir string) (*folder, error) {
	f := &folder{dir: dir, meta: metadata{SchemaVersion: 1}, state: state{Format: stateFormat}}
	if err := readJSON(f.path(metadataFile), &f.meta); err != nil {
		return nil, fmt.Errorf("%w; restore it from a backup, or use another --out-dir", err)
	}
	if err := readJSON(f.path(stateFile), &f.state); err != nil {
		return nil, fmt.Errorf("%w; delete it, and it is made again", err)
	}
	if f.meta.SchemaVersion != 1 {
		return nil, fmt.Errorf("%s has schema_version %d, and etl knows only 1", f.path(metadataFile), f.meta.SchemaVersion)
	}
	if f.state.Format != stateFormat {
		return nil, fmt.Errorf("%s has format %d; upgrade etl", f.path(stateFile), f.state.Format)
	}
	if err := os.RemoveAll(f.path(scratchDir)); err != nil {
		return nil, err
	}
	return f, os.MkdirAll(f.path(scratchDir), 0o777)
}

// readJSON leaves value as it is when there is no file.
func readJSON[T any](path string, value *T) error {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if err := json.Unmarshal(bytes.TrimPrefix(text, []byte(byteOrderMark)), value); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func jsonText[T state | metadata](value T) []byte {
	var text bytes.Buffer
	enc := json.NewEncoder(&text)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	_ = enc.Encode(value) // whatever is raw in it was decoded or encoded before
	return text.Bytes()
}

// write replaces a file in one step, unless it already has this text.
func (f *folder) write(name string, text []byte) error {
	changed, err := files.Update(f.path(scratchDir), f.path(name), text)
	if changed {
		syncDir(filepath.Dir(f.path(name)))
	}
	return err
}

// syncDir keeps renames in their order through a power cut. Some network file systems cannot, which is no error.
func syncDir(path string) { _ = files.Sync(path) }

func (f *folder) saveState() error    { return f.write(stateFile, jsonText(f.state)) }
func (f *folder) saveMetadata() error { return f.write(metadataFile, jsonText(f.meta)) }

// stageState writes the state beside the lock, ready to be renamed.
func (f *folder) stageState() error {
	file, err := os.Create(f.path(nextStateFile))
	if err != nil {
		return err
	}
	_, err = file.Write(jsonText(f.state))
	return errors.Join(err, file.Sync(), file.Close())
}

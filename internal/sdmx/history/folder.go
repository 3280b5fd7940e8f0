package history

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/etl/etl/internal/platform/download"
	"github.com/etl/etl/internal/platform/files"
	"github.com/etl/etl/internal/platform/jsonfile"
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

// state is etl-state.json. It holds what sdmxflow's metadata.json has no field for.
type state struct {
	Format      int    `json:"format"`
	Provider    string `json:"provider"`
	FlowVersion string `json:"dataflow_version,omitempty"` // as asked for
	// Size is the length of dataset.csv when metadata.json lists this many Versions.
	Size       int64      `json:"size"`
	Versions   int        `json:"versions"`
	Latest     versionID  `json:"latest,omitzero"`
	Appending  *versionID `json:"appending,omitempty"`
	Unreported bool       `json:"unreported,omitempty"` // no run has said "appended" of Latest yet
	// Compared is when the provider's data was last downloaded or, in a folder that never recorded that, first asked about.
	Compared time.Time `json:"compared,omitzero"`
}

// versionID holds what is needed to tell one of the provider's versions from the next.
type versionID struct {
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
	if err := jsonfile.Read(f.path(metadataFile), &f.meta); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w; restore it from a backup, or use another --out-dir", err)
	}
	if err := jsonfile.Read(f.path(stateFile), &f.state); err != nil && !errors.Is(err, fs.ErrNotExist) {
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

func (f *folder) saveState() error    { return f.write(stateFile, jsonfile.Text(f.state)) }
func (f *folder) saveMetadata() error { return f.write(metadataFile, jsonfile.Text(f.meta)) }

// stageState writes the state beside the lock, ready to be renamed.
func (f *folder) stageState() error {
	path := f.path(nextStateFile)
	return cmp.Or(os.WriteFile(path, jsonfile.Text(f.state), 0o666), files.Sync(path))
}

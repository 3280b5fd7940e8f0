package pull

import (
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"github.com/etl/etl/internal/model/sdmxquery"
	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/download"
	"github.com/etl/etl/internal/platform/files"
	"github.com/etl/etl/internal/platform/git"
	"github.com/etl/etl/internal/platform/store"
	"github.com/etl/etl/internal/platform/workspace"
)

// hintVersion is raised when a hint, or what goes into a shape, changes its meaning.
const hintVersion = 3

// hint saves work on the next pull. It holds only for the pin that it was saved with.
type hint struct {
	Version  int        `json:"version"`
	Pin      store.Blob `json:"pin"`
	Upstream upstream   `json:"upstream"`
	Compared time.Time  `json:"compared"` // when the data was last downloaded
	Read     string     `json:"read"`     // the read: keys behind Shape
	Shape    *shape     `json:"shape,omitempty"`
}

// upstream is what the producer said about the version that it sent.
type upstream struct {
	Asked         string              `json:"asked"` // a hash of whom and what
	Signal        string              `json:"signal,omitempty"`
	Resolved      sdmxquery.Query     `json:"resolved,omitzero"` // an SDMX query, with its key in the structure's order
	Data          download.Validators `json:"data,omitzero"`
	Structure     download.Validators `json:"structure,omitzero"`
	StructureHash string              `json:"structure_hash,omitempty"`
}

func digest[T any](value T) string {
	text, _ := json.Marshal(value) // only plain data comes here
	return store.Sum(text).MD5
}

// hintFolder is inside the git folder if there is one, because build agents run 'git clean -ffxdq' before each job.
func hintFolder(ws *workspace.Workspace) string {
	if repo, err := git.Open(ws.Root); err == nil {
		return filepath.Join(repo.NotesDir(), "pull", repo.Folder())
	}
	return filepath.Join(ws.State, "pull")
}

func (p *Puller) hintFile(d *snapshot.Descriptor) string {
	return filepath.Join(p.hints(), filepath.FromSlash(d.URI.Path())+".json")
}

func (p *Puller) loadHint(d *snapshot.Descriptor) hint {
	var h hint
	text, err := os.ReadFile(p.hintFile(d))
	if err != nil || json.Unmarshal(text, &h) != nil || h.Version != hintVersion || d.Pin() == nil || h.Pin != d.Pin().Blob {
		return hint{}
	}
	if h.Read != digest(d.Read) {
		h.Shape = nil
	}
	if time.Since(h.Compared).Abs() > download.SignalLife {
		h.Upstream = upstream{}
	}
	return h
}

// remember saves a hint about data that was just downloaded. Failing to do so only costs a download.
func (j *job) remember(pin store.Blob, state upstream, s *shape) {
	file := j.hintFile(j.d)
	if j.DryRun || j.stores.ReadOnly || os.MkdirAll(filepath.Dir(file), 0o777) != nil {
		return
	}
	text, _ := json.Marshal(hint{hintVersion, pin, state, time.Now(), digest(j.d.Read), s})
	_ = files.Write(file, text)
}

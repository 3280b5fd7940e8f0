package owid

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/platform/process"
	"github.com/etl/etl/internal/platform/workspace"
)

// IsSnapshotScript tells a script for owid/etl's library from one of etl's own kind, which names the place for its file.
func IsSnapshotScript(sources fs.FS, script string) bool {
	if path.Ext(script) != ".py" || !workspace.IsOwid(sources) {
		return false
	}
	text, err := fs.ReadFile(sources, script)
	return err == nil && !bytes.Contains(text, []byte("ETL_OUTPUT"))
}

// Pull is one run of a snapshot script.
type Pull struct {
	URI    dag.URI
	Script string // its path in the workspace
	Pinned string // the file that is pinned now, which some scripts compare with or add to; may be ""
	File   string // what --path-to-file gave, as an absolute path; may be ""
	Output string // where the new file goes
}

// Snapshot fills the checkout for a pull, and returns the call that runs it. A pull has no key, so all is
// linked to the workspace, apart from what scripts write to: the descriptors beside them, and data/snapshots.
func (c Checkout) Snapshot(ctx context.Context, p Pull, interpreter string) (process.Script, error) {
	folder := path.Dir(p.Script)
	errs := []error{
		os.CopyFS(c.path(folder), os.DirFS(filepath.Join(c.Root, folder))),
		os.MkdirAll(c.path("data/snapshots/"+path.Dir(p.URI.Path())), 0o777),
	}
	if p.Pinned != "" {
		errs = append(errs, c.copy(ctx, p.Pinned, "data/snapshots/"+p.URI.Path()))
	}
	for _, pattern := range []string{"*", "data/*"} {
		names, _ := fs.Glob(os.DirFS(c.Root), pattern) // The pattern is valid.
		for _, name := range names {
			if name != "launch.py" {
				errs = append(errs, c.link(name))
			}
		}
	}
	script, err := c.script(interpreter, p.URI, c.Root, p.Output)
	script.Env = append(script.Env, "ETL_SCRIPT="+c.path(p.Script), "ETL_FILE="+p.File)
	return script, errors.Join(append(errs, err)...)
}

package pull

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/etl/etl/internal/platform/workspace"
)

// scratchOf is on the workspace's own disk, since downloads can outgrow /tmp.
// Every pull shares its lock while it has a folder there.
func scratchOf(ws *workspace.Workspace) (parent string, lock *flock.Flock) {
	parent = filepath.Join(ws.State, "downloads")
	return parent, flock.New(parent+".lock", flock.SetPermissions(0o666))
}

// Abandoned lists the folders that killed pulls left behind, or none while a pull is running.
func Abandoned(ws *workspace.Workspace) (dirs []string) {
	parent, lock := scratchOf(ws)
	if held, _ := lock.TryLock(); !held {
		return nil
	}
	defer lock.Close()
	entries, _ := os.ReadDir(parent) // none before the first pull
	for _, entry := range entries {
		dirs = append(dirs, filepath.Join(parent, entry.Name()))
	}
	return dirs
}

// newScratch makes a folder for one pull, and first clears the abandoned ones.
func (p *Puller) newScratch(ctx context.Context) (dir string, remove func(), err error) {
	p.sweep.Do(func() {
		for _, dir := range Abandoned(p.ws) {
			os.RemoveAll(dir)
		}
	})
	parent, lock := scratchOf(p.ws)
	if err := os.MkdirAll(parent, 0o777); err != nil {
		return "", nil, err
	}
	if _, err := lock.TryRLockContext(ctx, 5*time.Millisecond); err != nil {
		return "", nil, fmt.Errorf("locking %s: %w", lock.Path(), err)
	}
	if dir, err = os.MkdirTemp(parent, ""); err != nil {
		lock.Close()
		return "", nil, err
	}
	return dir, func() { os.RemoveAll(dir); lock.Close() }, nil
}

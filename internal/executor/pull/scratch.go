package pull

import (
	"context"
	"os"
	"path/filepath"

	"github.com/etl/etl/internal/platform/files"
	"github.com/etl/etl/internal/platform/workspace"
)

// scratchOf is on the workspace's own disk, since downloads can outgrow /tmp.
// Every pull shares its lock while it has a folder there.
func scratchOf(ws *workspace.Workspace) (parent, lock string) {
	parent = filepath.Join(ws.State, "downloads")
	return parent, parent + ".lock"
}

// Abandoned lists the folders that killed pulls left behind, or none while a pull is running.
func Abandoned(ws *workspace.Workspace) (dirs []string) {
	parent, lock := scratchOf(ws)
	if _, err := os.Stat(parent); err != nil {
		return nil // Nothing was ever pulled, and a look must not make the state folder.
	}
	unlock, _ := files.TryLock(lock)
	if unlock == nil {
		return nil
	}
	defer unlock()
	entries, _ := os.ReadDir(parent)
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
	unlock, err := files.LockShared(ctx, lock)
	if err != nil {
		return "", nil, err
	}
	if dir, err = os.MkdirTemp(parent, ""); err != nil {
		unlock()
		return "", nil, err
	}
	return dir, func() { os.RemoveAll(dir); unlock() }, nil
}

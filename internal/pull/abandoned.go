package pull

import (
	"os"
	"path/filepath"
	"time"

	"github.com/etl/etl/internal/workspace"
)

// Abandoned lists the scratch folders of pulls that were killed. Pulls hold no
// lock, and may wait long in a provider's queue, so only age tells.
func Abandoned(ws *workspace.Workspace) (dirs []string) {
	parent := filepath.Join(ws.State, "downloads")
	entries, _ := os.ReadDir(parent) // none before the first pull
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > 48*time.Hour {
			dirs = append(dirs, filepath.Join(parent, entry.Name()))
		}
	}
	return dirs
}

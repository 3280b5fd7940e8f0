package site

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"github.com/etl/etl/internal/platform/hints"
)

// writeIfChanged is Write, but does nothing if this program last wrote the same catalogue to dir, and no file there was touched since.
func (c *Catalogue) writeIfChanged(ctx context.Context, dir, state string) (summary Summary, err error) {
	kept := hints.Load(filepath.Join(state, "sites"))
	digest := c.digest()
	if last := kept.Get(dir); len(last) == 3 && last[0] == digest && last[1] != "" && last[1] == stampOf(dir) {
		return summary, json.Unmarshal([]byte(last[2]), &summary)
	}
	summary, err = c.Write(ctx, dir)
	if err == nil && len(summary.Left) == 0 {
		kept.Set(dir, digest, stampOf(dir), string(toJSON(summary)))
		_ = kept.Save() // A failure only costs time.
	}
	return summary, err
}

// stampOf covers a folder's files and this program, which holds the templates.
// It is "" if either cannot be looked at, or if an interrupted run left files, which may be private.
func stampOf(dir string) string {
	if _, err := os.Lstat(filepath.Join(dir, stageDir)); err == nil {
		return ""
	}
	program, err := os.Executable()
	if err != nil {
		return ""
	}
	ofProgram, programErr := hints.StampTree(program)
	ofFiles, filesErr := hints.StampTree(dir)
	if errors.Join(programErr, filesErr) != nil {
		return ""
	}
	return ofProgram + ofFiles
}

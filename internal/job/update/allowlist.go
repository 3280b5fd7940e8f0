package update

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/workspace"
)

// Allowlist loads the descriptors that a command line names. A name starts at
// dir, unless it starts with snapshots/.
func Allowlist(ws *workspace.Workspace, dir string, names []string) ([]*snapshot.Descriptor, error) {
	var descriptors []*snapshot.Descriptor
	var errs []error
	for _, name := range names {
		inside, err := locate(ws, dir, name)
		var d *snapshot.Descriptor
		if err == nil {
			d, err = loadRegular(ws, inside)
		}
		if err != nil {
			errs = append(errs, err)
		} else if !slices.ContainsFunc(descriptors, func(listed *snapshot.Descriptor) bool { return listed.Path == d.Path }) {
			descriptors = append(descriptors, d)
		}
	}
	return descriptors, errors.Join(errs...)
}

func locate(ws *workspace.Workspace, dir, name string) (string, error) {
	if slices.Contains(strings.Split(name, "/"), "..") {
		return "", fmt.Errorf("%s: write it without '..', as snapshots/<namespace>/<version>/<name>.<ext>.dvc", name)
	}
	file := filepath.Clean(name)
	if strings.HasPrefix(file, "snapshots/") {
		file = ws.Path(file)
	} else if !filepath.IsAbs(file) {
		file, _ = filepath.Abs(filepath.Join(dir, file)) // the workspace was found from dir
	}
	// The workspace itself may be reached through a link.
	root, _ := os.Stat(ws.Root)
	for above := filepath.Dir(file); above != filepath.Dir(above); above = filepath.Dir(above) {
		if info, err := os.Stat(above); err == nil && os.SameFile(info, root) {
			file = file[len(above)+1:]
			break
		}
	}
	if !strings.HasPrefix(file, "snapshots/") || !strings.HasSuffix(file, ".dvc") {
		return "", fmt.Errorf("%s is not a .dvc file under snapshots/; commit other files with git", name)
	}
	return file, nil
}

// loadRegular refuses links, by which a job could reach a file that it does not own.
func loadRegular(ws *workspace.Workspace, name string) (*snapshot.Descriptor, error) {
	for part := name; part != "."; part = path.Dir(part) {
		switch info, err := os.Lstat(ws.Path(part)); {
		case errors.Is(err, fs.ErrNotExist):
			return nil, fmt.Errorf("%s does not exist; correct the name, or commit a deletion with git", name)
		case err != nil:
			return nil, err
		case info.Mode()&fs.ModeSymlink != 0:
			return nil, fmt.Errorf("%s: %s is a symlink; list the descriptor itself", name, part)
		case part == name && !info.Mode().IsRegular():
			return nil, fmt.Errorf("%s is not a regular file; list each descriptor", name)
		}
	}
	return snapshot.Load(ws.Sources, name)
}

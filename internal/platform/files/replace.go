package files

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// ReplaceDir puts the finished folder staged in the place of dir. A reader, or a
// kill, finds the old folder or the new one and never a mix.
func ReplaceDir(staged, dir string) error {
	if _, err := os.Lstat(dir); errors.Is(err, fs.ErrNotExist) {
		if err := os.MkdirAll(filepath.Dir(dir), 0o777); err != nil {
			return err
		}
		return os.Rename(staged, dir)
	}
	if exchange(staged, dir) == nil {
		return os.RemoveAll(staged)
	}
	// NFS and some other file systems cannot exchange two folders. There, dir is absent for a moment.
	old := staged + ".old"
	if err := os.Rename(dir, old); err != nil {
		return err
	}
	if err := os.Rename(staged, dir); err != nil {
		return errors.Join(err, os.Rename(old, dir))
	}
	return os.RemoveAll(old)
}

// Package files changes files so that a kill, or a second process, does no
// harm: it writes a file whole or not at all, swaps folders and takes locks.
package files

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// Write replaces the file at path with text, or leaves it as it was. The bytes
// reach the disk before the name does, and an existing file keeps its permissions.
func Write(path string, text []byte) error { return WriteVia(filepath.Dir(path), path, text) }

// WriteVia is [Write] with the unfinished file in the folder scratch, so that a
// kill leaves nothing beside path. Both must be on one file system.
func WriteVia(scratch, path string, text []byte) error {
	return StreamVia(scratch, path, func(w io.Writer) error {
		_, err := w.Write(text)
		return err
	})
}

// Update is [WriteVia], except that it leaves a file alone that has this text already.
func Update(scratch, path string, text []byte) (changed bool, err error) {
	if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, text) {
		return false, nil
	}
	return true, WriteVia(scratch, path, text)
}

// Stream is [Write] for the bytes that fill produces. If fill fails, the file stays as it was.
func Stream(path string, fill func(io.Writer) error) error {
	return StreamVia(filepath.Dir(path), path, fill)
}

// StreamVia is [Stream] with the unfinished file in the folder scratch.
func StreamVia(scratch, path string, fill func(io.Writer) error) error {
	pending, err := renameio.NewPendingFile(path,
		renameio.WithTempDir(scratch), renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
	if err != nil {
		return err
	}
	defer func() { _ = pending.Cleanup() }()
	if err := fill(pending); err != nil {
		return err
	}
	return pending.CloseAtomicallyReplace()
}

// Sync waits until a file's bytes, or a folder's names, are on the disk.
func Sync(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

package samples

import (
	"bytes"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/etl/etl/internal/platform/store"
)

// Write replaces the mirror of the workspace in dir, and renews the pins of
// descriptors that are on samples. Pins to real data stay.
func Write(dir string) error {
	return write(dir, func(descriptor []byte) bool { return bytes.Contains(descriptor, []byte("sample: true")) })
}

// Pin is Write that also replaces pins to real data, for tests that work on a
// copy of the repository's workspace.
func Pin(dir string) error {
	return write(dir, func([]byte) bool { return true })
}

func write(dir string, repin func(descriptor []byte) bool) error {
	all, err := Generate(os.DirFS(dir))
	if err != nil {
		return err
	}
	if err := os.RemoveAll(filepath.Join(dir, Mirror)); err != nil {
		return err
	}
	for _, s := range all {
		blob := filepath.Join(dir, Mirror, store.Sum(s.Data).Key())
		if err := os.MkdirAll(filepath.Dir(blob), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(blob, s.Data, 0o666); err != nil {
			return err
		}
		file := filepath.Join(dir, s.Descriptor)
		text, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		if !repin(text) {
			continue
		}
		if err := os.WriteFile(file, s.pinned(text), 0o666); err != nil {
			return err
		}
	}
	return nil
}

// pinned relies on outs being the last key of the repository's descriptors.
func (s Sample) pinned(descriptor []byte) []byte {
	head, _, _ := bytes.Cut(descriptor, []byte("\nouts:"))
	b := store.Sum(s.Data)
	return fmt.Appendf(nil, "%s\nouts:\n  - md5: %s\n    size: %d\n    path: %s\n    sample: true\n",
		head, b.MD5, b.Size, strings.TrimSuffix(path.Base(s.Descriptor), ".dvc"))
}

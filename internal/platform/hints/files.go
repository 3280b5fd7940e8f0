package hints

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/etl/etl/internal/platform/store"
)

// SumFile is store.SumFile, but reads the file only if it may have changed.
func (h *Hints) SumFile(ctx context.Context, path string) (store.Blob, error) {
	info, err := os.Stat(path)
	if err != nil {
		return store.Blob{}, err
	}
	return h.sum(ctx, path, info, func() (fs.File, error) { return os.Open(path) })
}

// SumSource is SumFile for a file of sources. Those are kept in git, and so are too small to need stopping.
func (h *Hints) SumSource(sources fs.FS, name string) (store.Blob, error) {
	info, err := fs.Stat(sources, name)
	if err != nil {
		return store.Blob{}, err
	}
	return h.sum(context.Background(), name, info, func() (fs.File, error) { return sources.Open(name) })
}

func (h *Hints) sum(ctx context.Context, key string, info fs.FileInfo, open func() (fs.File, error)) (store.Blob, error) {
	current := stamp(info)
	if md5, found := strings.CutPrefix(h.get(key), current); found && current != "" {
		return store.Blob{MD5: md5, Size: info.Size()}, nil
	}
	trusted := settled(info)
	f, err := open()
	if err != nil {
		return store.Blob{}, err
	}
	defer f.Close()
	b, err := store.SumReader(ctx, f)
	if err == nil && trusted && b.Size == info.Size() {
		h.Set(key, current+b.MD5)
	}
	return b, err
}

// Wrote records that the caller has just put b at path.
func (h *Hints) Wrote(path string, b store.Blob) {
	if info, err := os.Stat(path); err == nil && info.Size() == b.Size {
		h.Set(path, stamp(info)+b.MD5)
	}
}

// settled reports whether a further edit would be sure to change the file's stamp.
// A file system's clock moves in ticks, so two edits within one get the same times.
func settled(info fs.FileInfo) bool {
	stat, onDisk := info.Sys().(*syscall.Stat_t)
	if !onDisk {
		return false
	}
	// The change time is used because tools such as 'cp -p' set the modification time back.
	changed := time.Unix(0, changeTime(stat))
	tick := 20 * time.Millisecond
	if changed.Nanosecond() == 0 {
		tick = 2 * time.Second
	}
	return time.Since(changed) > tick
}

// stamp returns a text that changes whenever the file does. It includes the change
// time, which no tool can set back. Files that are not on disk have no stamp.
func stamp(info fs.FileInfo) string {
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok {
		return ""
	}
	text := make([]byte, 0, 64)
	for _, n := range [...]int64{info.Size(), info.ModTime().UnixNano(), changeTime(stat), int64(stat.Ino)} {
		text = append(strconv.AppendInt(text, n, 16), ' ')
	}
	return string(text)
}

// StampTree returns a text that changes whenever a file does, or any file in a folder. It looks into no hidden folder, such as .git.
func StampTree(root string) (string, error) {
	root, err := filepath.EvalSymlinks(root)
	if err != nil {
		return "", err
	}
	var stamps []byte
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != root && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			stamps = append(append(stamps, path...), stamp(info)...)
		}
		return err
	})
	return store.Sum(stamps).MD5, err
}

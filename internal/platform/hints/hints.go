// Package hints remembers, between runs, what would otherwise be hashed or
// worked out again. Losing it costs time and nothing else.
package hints

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

const header = "etl hints 1 "

// Hints maps keys to lists of fields, none of which holds a NUL or a unit
// separator. It is safe for concurrent use.
type Hints struct {
	path    string
	loaded  string // the file's stamp from before it was read
	mu      sync.RWMutex
	entries map[string]string
	changed bool
}

// Load reads the file at path. A missing or damaged one gives no hints.
// It returns at once, and the first use waits for the reading to end.
func Load(path string) *Hints {
	h := &Hints{path: path, loaded: stampOf(path)}
	h.mu.Lock()
	go func() {
		defer h.mu.Unlock()
		h.entries = read(path)
	}()
	return h
}

// Reload is Load, but returns h if that came from the file as it is now. h may be nil.
func (h *Hints) Reload(path string) *Hints {
	if h != nil && h.path == path && h.loaded == stampOf(path) {
		return h
	}
	return Load(path)
}

// stampOf is "" for a missing file.
func stampOf(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	return stamp(info)
}

func read(path string) map[string]string {
	text, _ := os.ReadFile(path)
	first, body, _ := bytes.Cut(text, []byte("\n"))
	if string(first) != heading(body) {
		body = nil
	}
	entries := make(map[string]string, bytes.Count(body, []byte{0})/2)
	for rest := string(body); rest != ""; {
		var key string
		key, rest, _ = strings.Cut(rest, "\x00")
		entries[key], rest, _ = strings.Cut(rest, "\x00")
	}
	return entries
}

func heading(body []byte) string { return fmt.Sprint(header, crc32.ChecksumIEEE(body)) }

// Get returns the fields under key, or nil.
func (h *Hints) Get(key string) []string {
	if value := h.get(key); value != "" {
		return strings.Split(value, "\x1f")
	}
	return nil
}

func (h *Hints) get(key string) string {
	h.mu.RLock()
	defer h.mu.RUnlock()
	return h.entries[key]
}

// Set replaces the fields under key.
func (h *Hints) Set(key string, fields ...string) {
	value := strings.Join(fields, "\x1f")
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.entries[key] != value {
		h.entries[key] = value
		h.changed = true
	}
}

// Save writes the file if anything changed. For speed it does not use package files,
// which syncs: a file that a crash cut short fails its checksum, and so gives no hints.
func (h *Hints) Save() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.changed {
		return nil
	}
	body := make([]byte, 0, 200*len(h.entries))
	for key, value := range h.entries {
		body = append(append(body, key...), 0)
		body = append(append(body, value...), 0)
	}
	if err := os.MkdirAll(filepath.Dir(h.path), 0o777); err != nil {
		return err
	}
	h.changed = false
	// The old file is removed first, because ext4 waits for the disk when one is overwritten or renamed over.
	_ = os.Remove(h.path)
	return os.WriteFile(h.path, append([]byte(heading(body)+"\n"), body...), 0o666)
}

package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/etl/etl/internal/platform/store"
	"github.com/etl/etl/internal/platform/workspace"
)

// Stores is every place where a workspace's snapshots may be.
type Stores struct {
	Local   store.Folder // .etl/store
	Public  store.Store  // nil unless store is set
	Private store.Store  // nil unless private_store is set
	Mirrors []store.Source
	// ReadOnly makes Publish upload nothing, in a dry run that still knows the real stores.
	ReadOnly bool
	// Sum hashes a file; a caller that remembers hashes can replace it.
	Sum func(ctx context.Context, path string) (store.Blob, error)
	// Moved, if set, hears of each file that Move puts in Local, so that such a caller need not hash it again.
	Moved func(path string, b store.Blob)
}

// OpenStores reads a workspace's settings, and contacts nothing.
func OpenStores(ws *workspace.Workspace) (*Stores, error) {
	s := &Stores{Local: store.Folder(ws.Blobs), Sum: store.SumFile}
	var err error
	if ws.Settings.Store != "" {
		if s.Public, err = store.Open(ws.Settings.Store, ws.Root); err != nil {
			return nil, fmt.Errorf("store: %w", err)
		}
	}
	if ws.Settings.PrivateStore != "" {
		if s.Private, err = store.Open(ws.Settings.PrivateStore, ws.Root); err != nil {
			return nil, fmt.Errorf("private_store: %w", err)
		}
	}
	for _, location := range ws.Settings.Mirrors {
		mirror, err := store.OpenMirror(location, ws.Root)
		if err != nil {
			return nil, fmt.Errorf("mirrors: %w", err)
		}
		s.Mirrors = append(s.Mirrors, mirror)
	}
	return s, nil
}

// Shared returns the configured store for public or private bytes, or nil.
func (s *Stores) Shared(private bool) store.Store {
	if private {
		return s.Private
	}
	return s.Public
}

// places lists where to look. Folders come first: any verified copy will do,
// and theirs cost no request.
func (s *Stores) places(private bool) (folders []store.Folder, remotes []store.Source) {
	all := []store.Source{s.Local}
	if shared := s.Shared(private); shared != nil {
		all = append(all, shared)
	}
	for _, place := range append(all, s.Mirrors...) {
		if folder, ok := place.(store.Folder); ok {
			folders = append(folders, folder)
		} else {
			remotes = append(remotes, place)
		}
	}
	return folders, remotes
}

// Find returns a file on this machine that is verified to hold b, and fetches nothing.
func (s *Stores) Find(ctx context.Context, b store.Blob, private bool) (path string, found bool) {
	path, _ = s.find(ctx, b, private)
	return path, path != ""
}

func (s *Stores) find(ctx context.Context, b store.Blob, private bool) (path string, misses []string) {
	folders, _ := s.places(private)
	for _, folder := range folders {
		found, err := s.Sum(ctx, folder.Path(b.Key()))
		if err == nil {
			err = b.Match(found)
		}
		if err == nil {
			return folder.Path(b.Key()), nil
		}
		misses = append(misses, miss(folder, err))
	}
	return "", misses
}

func miss(place store.Source, err error) string {
	if errors.Is(err, fs.ErrNotExist) {
		return place.String() + ": not there"
	}
	return fmt.Sprintf("%s: %v", place, err)
}

// Get is Find that also downloads, into Local. The file must not be written to.
func (s *Stores) Get(ctx context.Context, b store.Blob, private bool) (string, error) {
	path, misses := s.find(ctx, b, private)
	if path != "" {
		return path, nil
	}
	if err := ctx.Err(); err != nil {
		return "", err
	}
	_, remotes := s.places(private)
	for _, remote := range remotes {
		err := store.Copy(ctx, s.Local, remote, b)
		if err == nil {
			return s.Local.Path(b.Key()), nil
		}
		misses = append(misses, miss(remote, err))
	}
	return "", fmt.Errorf("the pinned bytes (md5 %s) are in no store or mirror:\n  %s\n"+
		"Set store or mirrors in etl.yml to a place that has them, or pin again with 'etl snapshot'",
		b.MD5, strings.Join(misses, "\n  "))
}

// Keep copies a file into Local. It fails with store.ErrCorrupt unless the file holds b.
func (s *Stores) Keep(ctx context.Context, path string, b store.Blob) error {
	if s.isKept(ctx, b) {
		return nil
	}
	return put(ctx, s.Local, path, b)
}

// Move is Keep for a file that the caller has hashed, that nothing else can write to, and that it needs no longer.
func (s *Stores) Move(ctx context.Context, path string, b store.Blob) error {
	if s.isKept(ctx, b) {
		return nil
	}
	if s.Local.Move(path, b.Key()) != nil {
		return put(ctx, s.Local, path, b) // The store may be on another disk.
	}
	if s.Moved != nil {
		s.Moved(s.Local.Path(b.Key()), b)
	}
	return nil
}

func (s *Stores) isKept(ctx context.Context, b store.Blob) bool {
	found, err := s.Sum(ctx, s.Local.Path(b.Key()))
	return err == nil && found == b
}

// ErrNoStore means that Publish has nowhere to put the bytes.
var ErrNoStore = errors.New("no store is configured")

// Published reports whether the configured store has b.
func (s *Stores) Published(ctx context.Context, b store.Blob, private bool) (bool, error) {
	shared := s.Shared(private)
	if shared == nil {
		return false, ErrNoStore
	}
	size, err := shared.Size(ctx, b.Key())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, fmt.Errorf("%s: %w", shared, err)
	}
	present := err == nil && size == b.Size
	if folder, ok := shared.(store.Folder); ok && present {
		found, err := s.Sum(ctx, folder.Path(b.Key()))
		return err == nil && found == b, ctx.Err()
	}
	return present, nil
}

// Publish makes sure that the configured store has b, uploading it from Local or a mirror.
// Before public bytes are uploaded, confirm must agree; see access.Guard.
func (s *Stores) Publish(ctx context.Context, b store.Blob, private bool, confirm func() error) error {
	if present, err := s.Published(ctx, b, private); present || err != nil {
		return err
	}
	if !private {
		if err := confirm(); err != nil {
			return err
		}
	}
	path, err := s.Get(ctx, b, private)
	if err != nil || s.ReadOnly {
		return err
	}
	return put(ctx, s.Shared(private), path, b)
}

func put(ctx context.Context, to store.Store, path string, b store.Blob) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	if err := to.Put(ctx, b.Key(), b.Verify(f), b.Size); err != nil {
		return fmt.Errorf("storing %s in %s: %w", path, to, err)
	}
	return nil
}

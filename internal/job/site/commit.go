package site

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"

	"github.com/etl/etl/internal/platform/activity"
)

// commit moves the new files into place and deletes the obsolete ones. It returns
// those that it left because someone had changed them. After a kill at any
// point, the ledger still lists every file that was written.
func (f *folder) commit(ctx context.Context) (left []string, err error) {
	defer activity.Begin(ctx, "moving files into place", 0).End()
	both := ledger{Format: ledgerFormat, Files: map[string][]string{}}
	maps.Copy(both.Files, f.old.Files)
	for name := range f.staged {
		both.Files[name] = slices.Concat(f.old.Files[name], f.next.Files[name])
	}
	moves, err := f.moves(ctx, both)
	if err != nil {
		return nil, err
	}
	if err := f.save(both); err != nil {
		return nil, err
	}
	for _, name := range moves {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if err := f.root.Rename(stagedFiles+name, name); err != nil {
			return nil, err
		}
	}
	if left, err = f.prune(ctx); err != nil {
		return nil, err
	}
	return left, f.save(f.next)
}

// moves lists the new folders, and the staged files outside them, with data before the pages that point at it.
// It fails if one would replace anything that ours does not list.
func (f *folder) moves(ctx context.Context, ours ledger) ([]string, error) {
	var data, pages []string
	isNew := map[string]bool{".": false} // of the folders seen so far
	var inNewFolder func(name string) bool
	inNewFolder = func(name string) bool {
		dir := path.Dir(name)
		if _, seen := isNew[dir]; !seen {
			isNew[dir] = inNewFolder(dir)
			if !isNew[dir] && f.lacks(dir) {
				isNew[dir], data = true, append(data, dir)
			}
		}
		return isNew[dir]
	}
	for _, name := range slices.Sorted(maps.Keys(f.staged)) {
		if inNewFolder(name) {
			continue
		}
		sum, err := f.sum(name)
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case err == nil && !slices.Contains(ours.Files[name], sum):
			return nil, fmt.Errorf("%s is in the way: etl site did not write it, or it was edited since; "+
				"move it, or use another folder", f.path(name))
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			return nil, fmt.Errorf("something is in the way of %s: %w; move it, or use another folder", f.path(name), err)
		case path.Ext(name) == ".html":
			pages = append(pages, name)
		default:
			data = append(data, name)
		}
	}
	return append(data, pages...), nil
}

func (f *folder) lacks(name string) bool {
	_, err := f.root.Lstat(name)
	return errors.Is(err, fs.ErrNotExist)
}

func (f *folder) prune(ctx context.Context) (left []string, err error) {
	for _, name := range slices.Sorted(maps.Keys(f.old.Files)) {
		if f.next.Files[name] != nil {
			continue
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		sum, err := f.sum(name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil || !slices.Contains(f.old.Files[name], sum) {
			left = append(left, f.path(name))
			continue
		}
		if err := f.root.Remove(name); err != nil {
			return nil, err
		}
		// A folder's name can be private too. Remove fails on one that is not empty.
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			if info, err := f.root.Lstat(dir); err != nil || !info.IsDir() || f.root.Remove(dir) != nil {
				break
			}
		}
	}
	return left, nil
}

func (f *folder) save(l ledger) error {
	const fresh = stageDir + "/ledger"
	if err := f.root.WriteFile(fresh, toJSON(l), 0o666); err != nil {
		return err
	}
	return f.root.Rename(fresh, ledgerFile)
}

package build

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/platform/hints"
	"github.com/etl/etl/internal/platform/workspace"
)

const (
	specSuffix = ".meta.yml"
	// MacrosDir holds the SQL macros that a workspace's steps share.
	MacrosDir = "steps/macros"
	// SQL is the language of SQL steps.
	SQL = "sql"
)

// Finder finds and hashes steps' files. It lists each folder once, and is safe for concurrent use.
type Finder struct {
	ws      *workspace.Workspace
	hints   *hints.Hints
	folders sync.Map // path to func() ([]string, error)
	macros  func() ([]dataset.File, error)
}

// NewFinder returns a Finder that sees the workspace's folders as they are at first use.
func NewFinder(ws *workspace.Workspace, h *hints.Hints) *Finder {
	f := &Finder{ws: ws, hints: h}
	f.macros = sync.OnceValues(func() ([]dataset.File, error) {
		files, err := f.startingWith(MacrosDir, "")
		return slices.DeleteFunc(files, func(file dataset.File) bool { return path.Ext(file.Name) != "."+SQL }), err
	})
	return f
}

// Macros returns the workspace's macro files.
func (f *Finder) Macros() ([]dataset.File, error) { return f.macros() }

// Find returns the files of a data or export step.
func (f *Finder) Find(u dag.URI) (StepFiles, error) {
	stem := u.Source()
	dir, name := path.Split(stem)
	found, err := f.startingWith(path.Clean(dir), name+".")
	if err != nil {
		return StepFiles{}, err
	}
	var files StepFiles
	for _, file := range found {
		suffix := file.Name[len(stem):]
		_, isScript := f.ws.Settings.Interpreters[suffix[1:]]
		switch {
		case suffix == specSuffix:
			files.Spec = file
		case suffix == ".meta.yaml" || suffix == ".meta.override.yml":
			return files, fmt.Errorf("%s would be ignored; put its content in %s", file.Name, stem+specSuffix)
		case suffix != "."+SQL && !isScript:
			files.Side = append(files.Side, file)
		case files.Code.Name != "":
			return files, fmt.Errorf("both %s and %s could be the code of this step; keep one", files.Code.Name, file.Name)
		default:
			files.Code = file
		}
	}
	if files.Code.Name == "" {
		return files, fmt.Errorf("this step has no code; write %s.sql, or a script (.%s)",
			stem, strings.Join(slices.Sorted(maps.Keys(f.ws.Settings.Interpreters)), ", ."))
	}
	if files.Language() != SQL && name != "shared" {
		shared, err := f.startingWith(path.Clean(dir), "shared.")
		if err != nil {
			return files, err
		}
		files.Side = append(files.Side, shared...)
	}
	files.Macros, err = f.macros()
	return files, err
}

func (f *Finder) startingWith(dir, prefix string) ([]dataset.File, error) {
	list, _ := f.folders.LoadOrStore(dir, sync.OnceValues(func() ([]string, error) { return f.list(dir) }))
	names, err := list.(func() ([]string, error))()
	if err != nil {
		return nil, err
	}
	var files []dataset.File
	for i, _ := slices.BinarySearch(names, prefix); i < len(names) && strings.HasPrefix(names[i], prefix); i++ {
		file, err := f.File(dir + "/" + names[i])
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

// File hashes one file of the workspace.
func (f *Finder) File(name string) (dataset.File, error) {
	blob, err := f.hints.SumSource(f.ws.Sources, name)
	return dataset.File{Name: name, Blob: blob}, err
}

// list leaves out what editors keep beside a file.
func (f *Finder) list(dir string) ([]string, error) {
	entries, err := fs.ReadDir(f.ws.Sources, dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var names []string
	for _, entry := range entries {
		if name := entry.Name(); !entry.IsDir() && name[0] != '.' && !strings.HasSuffix(name, "~") {
			names = append(names, name)
		}
	}
	return names, err
}

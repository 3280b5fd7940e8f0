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
	"github.com/etl/etl/internal/model/meta"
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

// Finder says which files a step is made of. Every command that needs to know asks it, so that all agree.
// It lists each folder once, and is safe for concurrent use.
type Finder struct {
	ws      *workspace.Workspace
	hints   *hints.Hints
	folders sync.Map // path to func() ([]string, error)
	macros  func() ([]dataset.File, error)

	// The rest is for an owid/etl checkout; see owidfiles.go.
	isOwid       func() bool
	imports      sync.Map // like folders
	libraryNames func() ([]string, error)
	library      func() (*Library, error)
}

// NewFinder returns a Finder that sees the workspace's folders as they are at first use.
// Only the methods that hash files need hints, so other callers may pass nil.
func NewFinder(ws *workspace.Workspace, h *hints.Hints) *Finder {
	f := &Finder{ws: ws, hints: h}
	f.macros = sync.OnceValues(func() ([]dataset.File, error) {
		names, err := f.MacroNames()
		if err != nil {
			return nil, err
		}
		return f.hashAll(names)
	})
	f.isOwid = sync.OnceValue(func() bool { return workspace.IsOwid(ws.Sources) })
	f.libraryNames, f.library = sync.OnceValues(f.listLibrary), sync.OnceValues(f.hashLibrary)
	return f
}

// Listing names a step's files by their paths in the workspace.
type Listing struct {
	Own    []string // every <name>.* in the step's folder
	Code   []string // those of Own that could be its SQL or script; a valid step has at most one
	Tests  []string // those of Own that only 'etl test' reads: <name>.test.yml, then its CSV files
	Shared []string // shared.meta.yml and, for a script, every other shared.* in its folder
	Macros []string
	// Library is set for a step that owid/etl's code runs.
	Library []string
	// Locks and Interpreter are set for a script that builds a dataset.
	Locks       []string
	Interpreter string
}

// All returns every path that bears on the step's output.
func (l Listing) All() []string {
	return slices.Concat(l.withoutTests(), l.Shared, l.Macros, l.Library, l.Locks)
}

// List names the files of any step, and reads none unless the step has tests. It also lists a step that is not valid.
func (f *Finder) List(u dag.URI) (Listing, error) {
	if u.Kind() == dag.Snapshot {
		return f.listSnapshot(u)
	}
	stem := u.Source()
	if stem == "" {
		return Listing{}, nil
	}
	own, err := f.startingWith(stem + ".")
	if err != nil {
		return Listing{}, err
	}
	l := Listing{Own: own}
	if l.Shared, err = f.sharedWith(u); err != nil {
		return Listing{}, err
	}
	l.Shared = slices.DeleteFunc(l.Shared, func(name string) bool { return name != meta.FilesOf(stem).Shared })
	for _, name := range own {
		ext := name[len(stem)+1:]
		interpreter, isScript := f.ws.Settings.Interpreters[ext]
		if ext == SQL || isScript {
			l.Code = append(l.Code, name)
		}
		if ext != SQL && isScript {
			l.Interpreter, l.Locks = interpreter, f.ws.Settings.LockPaths()
			if l.Shared, err = f.sharedWith(u); err != nil {
				return Listing{}, err
			}
		}
	}
	if u.Kind() == dag.Data && f.isOwid() {
		if err := f.listOwid(u, &l); err != nil || l.Library != nil {
			return l, err
		}
	}
	l.Tests = f.testFiles(stem, l)
	l.Macros, err = f.MacroNames()
	return l, err
}

func (f *Finder) listSnapshot(u dag.URI) (Listing, error) {
	descriptor := u.Source()
	beside, err := f.startingWith(path.Dir(descriptor) + "/" + u.Name() + ".")
	if err != nil {
		return Listing{}, err
	}
	var l Listing
	for _, name := range SnapshotScripts(f.ws.Settings, u) {
		if slices.Contains(beside, name) {
			l.Code = append(l.Code, name)
		}
	}
	hasScript := len(l.Code) > 0
	l.Own = slices.DeleteFunc(beside, func(name string) bool {
		otherDescriptor := path.Ext(name) == ".dvc" && name != descriptor
		// DVC leaves a copy of the data beside the descriptor, which only a script could read.
		unreadData := !hasScript && name+".dvc" == descriptor
		return otherDescriptor || unreadData
	})
	if hasScript {
		l.Shared, err = f.sharedWith(u)
	}
	return l, err
}

// SnapshotScripts returns the paths at which the script that pulls a snapshot may be.
func SnapshotScripts(settings workspace.Settings, u dag.URI) []string {
	var paths []string
	for ext := range settings.Interpreters {
		paths = append(paths, path.Dir(u.Source())+"/"+u.Name()+"."+ext)
	}
	slices.Sort(paths)
	return paths
}

func (f *Finder) sharedWith(script dag.URI) ([]string, error) {
	if script.Name() == "shared" {
		return nil, nil // they are its own files
	}
	return f.startingWith(path.Dir(script.Source()) + "/shared.")
}

// MacroNames returns the paths of the workspace's macro files.
func (f *Finder) MacroNames() ([]string, error) {
	names, err := f.startingWith(MacrosDir + "/")
	return slices.DeleteFunc(names, func(name string) bool { return path.Ext(name) != "."+SQL }), err
}

// Macros hashes the workspace's macro files.
func (f *Finder) Macros() ([]dataset.File, error) { return f.macros() }

// Find checks and hashes the files of a data or export step.
// It leaves out the lock files, which reach a key as part of the script's environment.
func (f *Finder) Find(u dag.URI) (StepFiles, error) {
	l, err := f.List(u)
	if err != nil {
		return StepFiles{}, err
	}
	if len(l.Code) == 1 {
		if err := checkOneLayout(u, l); err != nil {
			return StepFiles{}, err
		}
		if l.Library != nil {
			return f.findOwid(l)
		}
	}
	found, err := f.hashAll(append(l.withoutTests(), l.Shared...))
	if err != nil {
		return StepFiles{}, err
	}
	stem := u.Source()
	specFiles := meta.FilesOf(stem).All()
	var files StepFiles
	for _, file := range found {
		switch suffix := strings.TrimPrefix(file.Name, stem); {
		case suffix == specSuffix:
			files.Spec = file
		case slices.Contains(specFiles, file.Name):
			files.SpecParts = append(files.SpecParts, file)
		case suffix == ".meta.yaml":
			return files, fmt.Errorf("%s would be ignored; put its content in %s", file.Name, stem+specSuffix)
		case slices.Contains(l.Code, file.Name):
			files.Code = file
		default:
			files.Side = append(files.Side, file)
		}
	}
	switch {
	case len(l.Code) == 0:
		extensions := slices.Sorted(maps.Keys(f.ws.Settings.Interpreters))
		return files, fmt.Errorf("this step has no code; write %s.sql, or a script (.%s)", stem, strings.Join(extensions, ", ."))
	case len(l.Code) > 1:
		return files, fmt.Errorf("both %s and %s could be the code of this step; keep one", l.Code[0], l.Code[1])
	}
	files.Macros, err = f.macros()
	return files, err
}

// File hashes one file of the workspace.
func (f *Finder) File(name string) (dataset.File, error) {
	blob, err := f.hints.SumSource(f.ws.Sources, name)
	return dataset.File{Name: name, Blob: blob}, err
}

func (f *Finder) hashAll(names []string) ([]dataset.File, error) {
	var files []dataset.File
	for _, name := range names {
		file, err := f.File(name)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

// startingWith returns the files of one folder whose paths start with prefix.
func (f *Finder) startingWith(prefix string) ([]string, error) {
	names, err := remember(&f.folders, path.Dir(prefix), f.readFolder)
	start, _ := slices.BinarySearch(names, prefix)
	end := start
	for end < len(names) && strings.HasPrefix(names[end], prefix) {
		end++
	}
	return slices.Clone(names[start:end]), err
}

func (f *Finder) readFolder(dir string) ([]string, error) {
	entries, err := fs.ReadDir(f.ws.Sources, dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var names []string
	for _, entry := range entries {
		if !entry.IsDir() && !EditorFile(entry.Name()) {
			names = append(names, dir+"/"+entry.Name())
		}
	}
	return names, err
}

// EditorFile reports whether a file's name is that of an editor's backup or swap file, which belongs to no step.
func EditorFile(base string) bool {
	return strings.HasPrefix(base, ".") || strings.HasSuffix(base, "~")
}

// remember calls compute once for each key, and keeps its results in a map that several goroutines may use.
func remember[T any](results *sync.Map, key string, compute func(string) (T, error)) (T, error) {
	once, known := results.Load(key)
	if !known {
		once, _ = results.LoadOrStore(key, sync.OnceValues(func() (T, error) { return compute(key) }))
	}
	return once.(func() (T, error))()
}

package build

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
)

// This file is the part of the Finder that knows the layout of an owid/etl checkout.
// Such a step runs among copies of the files named here, so it cannot read one that its key does not cover.

// OwidFolders hold the Python steps of an owid/etl checkout, and their library.
func OwidFolders() []string { return []string{"etl", "lib", "schemas"} }

// Library is what all Python steps of an owid/etl checkout have in common.
type Library struct {
	Files []dataset.File // with the lock files
	// Landmarks are the paths from whose names the library learns the latest versions of three datasets.
	Landmarks []string
	Hash      string
}

// listOwid adds a data step's files in owid/etl's layout to those that it has under steps/.
func (f *Finder) listOwid(u dag.URI, l *Listing) error {
	stem := u.OwidSource()
	beside, err := f.startingWith(stem + ".")
	if err != nil {
		return err
	}
	inside, err := f.under(stem)
	own := slices.Concat(beside, inside)
	isAbsent := func(name string) bool { return !slices.Contains(own, name) }
	code := slices.DeleteFunc([]string{stem + ".py", stem + "/__init__.py"}, isAbsent)
	l.Own, l.Code = append(l.Own, own...), append(l.Code, code...)
	if err != nil || len(code) == 0 {
		return err
	}
	l.Interpreter, l.Locks = f.ws.Settings.Interpreters["py"], f.ws.Settings.LockPaths()
	if l.Library, err = f.libraryNames(); err != nil {
		return err
	}
	l.Shared, err = f.reachedFrom(stem, own)
	return err
}

// reachedFrom returns what a step may read besides its own files and the library: the
// shared files and data files of its folder, and the modules that it imports, at any remove.
func (f *Finder) reachedFrom(stem string, own []string) ([]string, error) {
	folder := path.Dir(stem)
	neighbours, err := f.startingWith(folder + "/")
	if err != nil {
		return nil, err
	}
	queue := slices.Clone(own)
	for _, name := range neighbours {
		base := path.Base(name)
		belongsToAnother := path.Ext(base) == ".py" || path.Ext(base) == ".ipynb" || strings.Contains(base, ".meta.")
		if !belongsToAnother || strings.HasPrefix(base, "shared") || base == "__init__.py" {
			queue = append(queue, name)
		}
	}
	reached := map[string]bool{}
	for i := 0; i < len(queue); i++ {
		name := queue[i]
		if !reached[name] && path.Ext(name) == ".py" {
			imported, err := remember(&f.imports, name, f.importedBy)
			if err != nil {
				return nil, err
			}
			queue = append(queue, imported...)
		}
		reached[name] = true
	}
	for _, name := range own {
		delete(reached, name)
	}
	return slices.Sorted(maps.Keys(reached)), nil
}

// importedBy returns the files of the modules among the steps that a Python file imports.
func (f *Finder) importedBy(file string) ([]string, error) {
	text, err := fs.ReadFile(f.ws.Sources, file)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, module := range importedModules(string(text)) {
		stem := modulePath(path.Dir(file), module)
		if !strings.HasPrefix(stem, dag.OwidSteps+"/") {
			continue
		}
		beside, err := f.startingWith(stem + ".")
		if err != nil {
			return nil, err
		}
		names = append(names, beside...)
		if _, err := fs.Stat(f.ws.Sources, stem+"/__init__.py"); err == nil {
			inside, err := f.under(stem)
			if err != nil {
				return nil, err
			}
			names = append(names, inside...)
		}
	}
	return names, nil
}

// importedModules returns every dotted name that an import statement could mean. Naming too many does no harm.
func importedModules(source string) []string {
	var modules []string
	from, continued := "", false
	for line := range strings.Lines(source) {
		line = strings.TrimSpace(line)
		if !continued && !strings.HasPrefix(line, "from ") && !strings.HasPrefix(line, "import ") {
			continue
		}
		line, _, _ = strings.Cut(line, "#")
		words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t,();", r) })
		switch {
		case continued:
		case len(words) > 2 && words[0] == "from" && words[2] == "import":
			modules = append(modules, words[1])
			from, words = strings.TrimSuffix(words[1], ".")+".", words[3:]
		case words[0] == "import":
			from, words = "", words[1:]
		default:
			continue
		}
		for _, word := range words {
			modules = append(modules, from+word)
		}
		continued = (continued || strings.Contains(line, "(")) && !strings.Contains(line, ")")
	}
	return modules
}

// modulePath returns where a module would be, without an extension, for a file in dir. That folder is on Python's path.
func modulePath(dir, module string) string {
	name := strings.TrimLeft(module, ".")
	if strings.HasPrefix(module, "etl.") {
		dir = "."
	}
	for range len(module) - len(name) - 1 {
		dir = path.Dir(dir)
	}
	return path.Join(dir, strings.ReplaceAll(name, ".", "/"))
}

// under returns the files in a folder and below it, without those in the folders to skip.
func (f *Finder) under(dir string, skip ...string) ([]string, error) {
	info, err := fs.Stat(f.ws.Sources, dir)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !info.IsDir() {
		return nil, nil
	}
	var names []string
	err = fs.WalkDir(f.ws.Sources, dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		ignored := EditorFile(entry.Name()) || entry.Name() == "__pycache__" || slices.Contains(skip, name)
		switch {
		case entry.IsDir() && ignored:
			return fs.SkipDir
		case !entry.IsDir() && !ignored:
			names = append(names, name)
		}
		return nil
	})
	return names, err
}

// listLibrary names the package etl without its steps and one-off scripts, the packages under lib/, and the schemas.
func (f *Finder) listLibrary() ([]string, error) {
	packages, err := fs.Glob(f.ws.Sources, "lib/*/owid")
	errs := []error{err}
	var all []string
	for _, dir := range []string{"etl/steps/", dag.OwidSteps + "/"} {
		names, err := f.startingWith(dir)
		all, errs = append(all, names...), append(errs, err)
	}
	for _, dir := range append(packages, "etl", "schemas") {
		names, err := f.under(dir, "etl/steps", "etl/scripts")
		all, errs = append(all, names...), append(errs, err)
	}
	return all, errors.Join(errs...)
}

func (f *Finder) hashLibrary() (*Library, error) {
	names, err := f.libraryNames()
	if err != nil {
		return nil, err
	}
	var library Library
	if library.Files, err = f.hashAll(slices.Concat(names, f.ws.Settings.LockPaths())); err != nil {
		return nil, err
	}
	for _, pattern := range []string{"regions/*/regions.yml", "wb/*/income_groups.py", "demography/*/population"} {
		// The pattern is valid, and Glob has no other error.
		if found, _ := fs.Glob(f.ws.Sources, dag.OwidSteps+"/garden/"+pattern); len(found) > 0 {
			library.Landmarks = append(library.Landmarks, slices.Max(found))
		}
	}
	library.Hash = jsonDigest(library)
	return &library, nil
}

// findOwid hashes the files of a step that owid/etl's code runs. That code applies
// the .meta.yml, so here it is a side file like any other, and is never parsed.
func (f *Finder) findOwid(l Listing) (files StepFiles, err error) {
	others := slices.DeleteFunc(slices.Concat(l.Own, l.Shared), func(name string) bool { return name == l.Code[0] })
	if files.Code, err = f.File(l.Code[0]); err != nil {
		return files, err
	}
	if files.Side, err = f.hashAll(others); err != nil {
		return files, err
	}
	files.Library, err = f.library()
	return files, err
}

// descriptors hashes those of the snapshots that a step reads, since the library opens them itself.
func (f *Finder) descriptors(step *dag.Step) ([]dataset.File, error) {
	var names []string
	for _, dep := range step.Deps {
		if dep.URI.Kind() == dag.Snapshot {
			names = append(names, dep.URI.Source())
		}
	}
	return f.hashAll(names)
}

// checkOneLayout refuses a step that is half moved, since the metadata or country names left behind would be ignored.
func checkOneLayout(u dag.URI, l Listing) error {
	codeIsOwid := l.Library != nil
	for _, name := range l.Own {
		switch isOwid := strings.HasPrefix(name, dag.OwidSteps+"/"); {
		case isOwid && (!codeIsOwid || name == u.OwidSource()+"."+SQL):
			return fmt.Errorf("%s would be ignored; move it to %s/, beside the SQL, or delete it", name, path.Dir(u.Source()))
		case !isOwid && codeIsOwid:
			return fmt.Errorf("%s would be ignored while %s is this step's code; move it beside that, or delete it", name, l.Code[0])
		}
	}
	return nil
}

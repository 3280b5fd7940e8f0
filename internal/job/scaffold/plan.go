// Package scaffold writes the files that an author would otherwise type or
// copy: a workspace, a dataset's steps, and their next version.
package scaffold

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/platform/files"
	"github.com/etl/etl/internal/platform/usage"
)

func badLayout(err error) error {
	return usage.Errorf("cannot edit the DAG as it is laid out, so nothing was written; write its steps one to a line (%w)", err)
}

// File is a file to write.
type File struct {
	Path   string // slash-separated, in the workspace
	Text   []byte
	Mode   fs.FileMode
	Edited bool // it exists already
}

// Plan is a set of files that belong together. It is also the workspace's sources as they would be.
type Plan struct {
	Files []File
	Notes []string // what the author should know or do

	root       string
	hasGuesses bool // about the layout of the file
}

// Open implements fs.FS, for files alone; ReadDir lists folders.
func (p *Plan) Open(name string) (fs.File, error) {
	if f := p.file(name); f != nil {
		return fstest.MapFS{name: {Data: f.Text}}.Open(name)
	}
	return os.DirFS(p.root).Open(name)
}

// ReadDir implements fs.ReadDirFS. It leaves out the subfolders that are only planned.
func (p *Plan) ReadDir(dir string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(os.DirFS(p.root), dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	added := fstest.MapFS{}
	for _, f := range p.Files {
		if parent, name := path.Split(f.Path); !f.Edited && strings.TrimSuffix(parent, "/") == dir {
			added[name] = &fstest.MapFile{}
		}
	}
	planned, err := added.ReadDir(".")
	entries = append(entries, planned...)
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, err
}

func (p *Plan) file(name string) *File {
	if i := slices.IndexFunc(p.Files, func(f File) bool { return f.Path == name }); i >= 0 {
		return &p.Files[i]
	}
	return nil
}

func (p *Plan) note(format string, args ...any) {
	p.Notes = append(p.Notes, fmt.Sprintf(format, args...))
}

func (p *Plan) create(name, text string) {
	p.Files = append(p.Files, File{Path: name, Text: []byte(text), Mode: 0o666})
}

func (p *Plan) edit(name string, text []byte) {
	if f := p.file(name); f != nil {
		f.Text = text
		return
	}
	p.Files = append(p.Files, File{Path: name, Text: text, Mode: 0o666, Edited: true})
}

func (p *Plan) onDisk(name string) string { return filepath.Join(p.root, filepath.FromSlash(name)) }

// vacant refuses a plan that would overwrite anything.
func (p *Plan) vacant() error {
	for _, f := range p.Files {
		if _, err := os.Lstat(p.onDisk(f.Path)); err == nil && !f.Edited {
			return usage.Errorf("%s already exists, so nothing was written", p.onDisk(f.Path))
		}
	}
	return nil
}

// verify makes sure that the edited DAG loads and has a step that was added.
func (p *Plan) verify(root string, added dag.URI) error {
	graph, err := dag.Load(p, root)
	if err == nil && graph.Step(added) == nil {
		err = fmt.Errorf("it would lack %s", added)
	}
	if err != nil {
		return badLayout(err)
	}
	return p.vacant()
}

// Write creates the new files and then edits the others, so that the DAG never
// names a missing file. If a new one cannot be written, none stays.
func (p *Plan) Write() error {
	var made []string
	for _, f := range p.Files {
		if f.Edited {
			continue
		}
		file := p.onDisk(f.Path)
		err := os.MkdirAll(filepath.Dir(file), 0o777)
		if err == nil {
			err = os.WriteFile(file, f.Text, f.Mode)
		}
		if err != nil {
			return errors.Join(err, removeAll(made))
		}
		made = append(made, file)
	}
	for _, f := range p.Files {
		if !f.Edited {
			continue
		}
		file, err := filepath.EvalSymlinks(p.onDisk(f.Path))
		if err == nil {
			err = files.Write(file, f.Text)
		}
		if err != nil {
			return errors.Join(err, removeAll(made))
		}
		made = nil // an edited file may name them now, so they must stay
	}
	return nil
}

func removeAll(paths []string) (err error) {
	for _, file := range paths {
		err = errors.Join(err, os.Remove(file))
	}
	return err
}

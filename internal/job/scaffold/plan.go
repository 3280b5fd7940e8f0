// Package scaffold writes the files that an author would otherwise type or
// copy: a workspace, a dataset's steps, and their next version.
package scaffold

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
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

	root string
}

// Open implements fs.FS, for files alone.
func (p *Plan) Open(name string) (fs.File, error) {
	if f := p.file(name); f != nil {
		return fstest.MapFS{name: {Data: f.Text}}.Open(name)
	}
	return os.DirFS(p.root).Open(name)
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

// verify makes sure that the edited DAG loads and has the steps that were meant.
func (p *Plan) verify(root string, steps ...dag.URI) error {
	graph, err := dag.Load(p, root)
	for _, u := range steps {
		if err == nil && graph.Step(u) == nil {
			err = fmt.Errorf("it would lack %s", u)
		}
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
	for _, edited := range []bool{false, true} {
		for _, f := range p.Files {
			if f.Edited != edited {
				continue
			}
			path := p.onDisk(f.Path)
			if target, err := filepath.EvalSymlinks(path); err == nil {
				path = target
			}
			err := os.MkdirAll(filepath.Dir(path), 0o777)
			if err == nil && edited {
				err = files.Write(path, f.Text)
			} else if err == nil {
				err = os.WriteFile(path, f.Text, f.Mode)
			}
			if err != nil {
				for _, path := range made {
					err = errors.Join(err, os.Remove(path))
				}
				return err
			}
			if made = append(made, path); edited {
				made = nil
			}
		}
	}
	return nil
}

package scaffold

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/usage"
	"github.com/etl/etl/internal/platform/workspace"
)

const (
	referenceDAG = "dag/reference.yml"
	emptyDAG     = "# Each step lists what it depends on. A step may read only those.\ninclude:\n  - " + referenceDAG + "\n\nsteps:\n"
	ignored      = "# Built by etl run.\n/data/\n# Locks and hints, and in .etl/store the only copy of each snapshot until etl.yml names a store.\n/.etl/\n"
)

// Init plans a workspace in dir from pipelines; an empty one has only the reference datasets.
func Init(pipelines fs.FS, dir string, empty bool) (*Plan, error) {
	for _, marker := range []string{workspace.SettingsFile, workspace.DAGFile} {
		if _, err := os.Stat(filepath.Join(dir, marker)); err == nil {
			return nil, usage.Errorf("%s is a workspace already, since it has %s; give another folder", dir, marker)
		}
	}
	// The pipelines may be pinned to real data, in a store that is not this user's.
	onSamples, err := snapshot.OnSamples(pipelines)
	if err != nil {
		return nil, err
	}
	wanted := func(string) bool { return true }
	if empty {
		if wanted, err = referenceFiles(pipelines, onSamples); err != nil {
			return nil, err
		}
	}
	p := &Plan{root: dir}
	err = fs.WalkDir(pipelines, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || name == snapshot.SampleIndex || !wanted(name) {
			return err
		}
		text, err := fs.ReadFile(pipelines, name)
		switch {
		case onSamples[name] != nil:
			p.create(name, string(onSamples[name].Text))
		case name == ".gitattributes":
			p.extend(name, string(text))
		case path.Ext(name) == ".sh":
			p.Files = append(p.Files, File{Path: name, Text: text, Mode: 0o777})
		default:
			p.create(name, string(text))
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	p.extend(".gitignore", ignored)
	if empty {
		p.create(workspace.DAGFile, emptyDAG)
	}
	return p, p.vacant()
}

// extend adds lines to a file that a new repository may have already.
func (p *Plan) extend(name, lines string) {
	text, err := fs.ReadFile(p, name)
	if err != nil {
		p.create(name, lines)
		return
	}
	lines = "\n" + lines
	if strings.Contains(string(text), "\r\n") {
		lines = strings.ReplaceAll(lines, "\n", "\r\n")
	}
	p.edit(name, append(text, lines...))
}

// referenceFiles selects what the reference datasets need: their steps, their samples and the settings.
func referenceFiles(sources fs.FS, onSamples map[string]*snapshot.Descriptor) (wanted func(name string) bool, err error) {
	graph, err := dag.Load(sources, referenceDAG)
	if err != nil {
		return nil, err
	}
	keep := map[string]bool{referenceDAG: true, workspace.SettingsFile: true, ".gitattributes": true}
	finder := build.NewFinder(new(workspace.Workspace).WithSources(sources), nil)
	for _, step := range graph.Steps {
		listing, err := finder.List(step.URI)
		if err != nil {
			return nil, err
		}
		for _, file := range listing.All() {
			keep[file] = true
		}
		if d, ok := onSamples[step.URI.Source()]; ok {
			keep[path.Join(snapshot.SampleMirror, d.Pin().Key())] = true
		}
	}
	return func(name string) bool { return keep[name] }, nil
}

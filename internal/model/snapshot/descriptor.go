// Package snapshot reads and rewrites descriptors, and finds the bytes that they pin.
package snapshot

import (
	"cmp"
	"errors"
	"io/fs"
	"strings"

	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/meta"
	"github.com/etl/etl/internal/model/readopts"
	"github.com/etl/etl/internal/platform/yamlfile"
)

// Descriptor is a .dvc file.
type Descriptor struct {
	Document
	Path string  // in the workspace
	URI  dag.URI // from Path, and private if the file says is_public: false
	Text []byte
}

// Document is the content of a descriptor: owid/etl's format, with a few more keys.
type Document struct {
	Meta       Meta             `yaml:"meta" doc:"Where the data comes from."`
	Source     Source           `yaml:"source" doc:"How to pull it. Without this: a script beside the descriptor, else origin.url_download."`
	Read       readopts.Options `yaml:"read" doc:"How to read the file as tables, where it needs saying."`
	Autoupdate Autoupdate       `yaml:"autoupdate" doc:"The update job that owns this file."`
	Gate       meta.Gate        `yaml:"gate" doc:"As in a .meta.yml, for a snapshot that has no steps."`
	Outs       []Pin            `yaml:"outs" doc:"The pin; written by etl."`
	Wdir       string           `yaml:"wdir" doc:"Ignored."`
}

// Autoupdate names an update job.
type Autoupdate struct {
	Name   string `yaml:"name"`
	Review string `yaml:"review" doc:"Which releases wait for a person: suspect (the default) or always."`
	Paused string `yaml:"paused" doc:"Why the job is skipped for now."`
}

// The values of autoupdate.review.
const (
	ReviewSuspect = "suspect"
	ReviewAlways  = "always"
)

// Meta describes the data.
type Meta struct {
	Origin      meta.Origin  `yaml:"origin"`
	License     meta.License `yaml:"license" doc:"Used where origin has none."`
	IsPublic    *bool        `yaml:"is_public" doc:"False keeps the bytes in private_store. True says that a snapshot which no step names may go to store."`
	AccessNotes string       `yaml:"access_notes"`
	// These repeat the path, and must agree with it.
	Namespace     string `yaml:"namespace"`
	Version       string `yaml:"version"`
	ShortName     string `yaml:"short_name"`
	FileExtension string `yaml:"file_extension"`

	Legacy `yaml:",inline"`
}

// Load reads the descriptor at a path of the workspace.
func Load(sources fs.FS, path string) (*Descriptor, error) {
	text, err := fs.ReadFile(sources, path)
	if err != nil {
		return nil, err
	}
	return Parse(path, text)
}

// URIOf returns the public URI of the descriptor at path.
func URIOf(path string) (dag.URI, error) {
	u, err := dag.ParseURI("snapshot://" + strings.TrimSuffix(strings.TrimPrefix(path, "snapshots/"), ".dvc"))
	if err != nil || u.Source() != path {
		return "", yamlfile.Errorf(path, 0, "a descriptor belongs at snapshots/<namespace>/<version>/<name>.<ext>.dvc, with no spaces")
	}
	return u, nil
}

// Parse reads text as the descriptor at path. Unknown keys under meta are left
// to 'etl check'; anywhere else they would change the data, so they are errors.
func Parse(path string, text []byte) (*Descriptor, error) {
	uri, err := URIOf(path)
	if err != nil {
		return nil, err
	}
	root, err := yamlfile.Parse(path, text)
	if err != nil {
		return nil, err
	}
	d := &Descriptor{Path: path, URI: uri, Text: text}
	if err := yamlfile.Decode(path, root, &d.Document); err != nil {
		return nil, err
	}
	_, about := yamlfile.Lookup(root, "meta")
	if yamlfile.IsNull(about) {
		return nil, yamlfile.Errorf(path, 0, "has no meta; add 'meta: {origin: {producer: ..., title: ...}}'")
	}
	about.Content = nil
	errs := yamlfile.UnknownKeys[Document](path, root)
	if key, _ := yamlfile.Lookup(root, "outs"); len(d.Outs) > 1 || len(d.Outs) == 1 && !d.Outs[0].Valid() {
		errs = append(errs, yamlfile.Errorf(path, key.Line, "outs must hold one item with an md5 of 32 hex digits and a size; delete outs to pin afresh"))
	}
	for _, field := range [][3]string{
		{"namespace", d.Meta.Namespace, uri.Namespace()}, {"version", d.Meta.Version, uri.Version()},
		{"short_name", d.Meta.ShortName, uri.Name()}, {"file_extension", d.Meta.FileExtension, uri.Ext()},
	} {
		if field[1] != "" && field[1] != field[2] {
			errs = append(errs, yamlfile.Errorf(path, about.Line, "meta.%s is %q but the path says %q; delete the key", field[0], field[1], field[2]))
		}
	}
	if key, _ := yamlfile.Lookup(root, "gate"); key != nil && d.Gate.Problem() != "" {
		errs = append(errs, yamlfile.Errorf(path, key.Line, "%s", d.Gate.Problem()))
	}
	if key, _ := yamlfile.Lookup(root, "source"); key != nil {
		if err := cmp.Or(d.Source.check(uri.Ext()), d.Source.checkAPI(d.Address() != "", d.ReplyFormat())); err != nil {
			errs = append(errs, yamlfile.Errorf(path, key.Line, "source %w", err))
		}
	}
	if key, _ := yamlfile.Lookup(root, "autoupdate", "review"); key != nil {
		if review := d.Autoupdate.Review; review != ReviewSuspect && review != ReviewAlways {
			errs = append(errs, yamlfile.Errorf(path, key.Line, "autoupdate.review is %q; write suspect or always", review))
		}
	}
	if d.Meta.IsPublic != nil && !*d.Meta.IsPublic {
		d.URI = dag.URI("snapshot-private://" + uri.Path())
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return d, nil
}

// List returns the path of every descriptor, sorted, and reads none.
func List(sources fs.FS) ([]string, error) {
	var paths []string
	err := fs.WalkDir(sources, "snapshots", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case path == "snapshots" && errors.Is(err, fs.ErrNotExist):
			return nil
		case err == nil && !entry.IsDir() && strings.HasSuffix(path, ".dvc") && entry.Name()[0] != '.':
			paths = append(paths, path)
		}
		return err
	})
	return paths, err
}

// StepIn returns the snapshot's step, whether public or private, or nil if the DAG does not name it.
func (d *Descriptor) StepIn(graph *dag.Graph) *dag.Step {
	return cmp.Or(graph.Step(dag.URI("snapshot-private://"+d.URI.Path())), graph.Step(dag.URI("snapshot://"+d.URI.Path())))
}

// Dependants returns the steps that are built from these snapshots, in run order.
func Dependants(graph *dag.Graph, descriptors []*Descriptor) []*dag.Step {
	var steps []*dag.Step
	for _, d := range descriptors {
		if step := d.StepIn(graph); step != nil {
			steps = append(steps, step.Dependants...)
		}
	}
	return graph.Downstream(steps)
}

// Origin is meta.origin, or the same facts from the older keys.
func (d *Descriptor) Origin() meta.Origin {
	m := d.Meta
	origin := cmp.Or(m.Origin, m.origin())
	origin.License = cmp.Or(origin.License, m.License, meta.License{Name: m.LicenseName, URL: m.LicenseURL})
	return origin
}

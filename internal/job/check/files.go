package check

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/executor/sqlstep/regions"
	"github.com/etl/etl/internal/model/access"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/meta"
	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/parallel"
	"github.com/etl/etl/internal/platform/suggest"
	"github.com/etl/etl/internal/platform/textfile"
	"github.com/etl/etl/internal/platform/yamlfile"
	"github.com/etl/etl/internal/tabular"
)

func (c *checker) descriptor(file string) {
	text, err := fs.ReadFile(c.ws.Sources, file)
	var d *snapshot.Descriptor
	if err == nil {
		d, err = snapshot.Parse(file, text)
	}
	c.fail(file, 1, err)
	c.mu.Lock()
	c.descriptors[file] = d
	c.mu.Unlock()
	root, err := yamlfile.Parse(file, text)
	if err != nil {
		return // reported above
	}
	line := func(keys ...string) int {
		for ; len(keys) > 0; keys = keys[:len(keys)-1] {
			if key, _ := yamlfile.Lookup(root, keys...); key != nil {
				return key.Line
			}
		}
		return 1
	}
	// A run passes over these, since they cannot change the data.
	if _, about := yamlfile.Lookup(root, "meta"); about != nil {
		c.fail(file, 1, errors.Join(yamlfile.UnknownKeys[snapshot.Meta](file, about)...))
	}
	if d == nil {
		return
	}
	c.fail(file, line("read"), tabular.Validate(d.Read))
	if why, needed := d.NeedsPull(); needed {
		c.warn(file, line("outs"), "%s; run 'etl snapshot %s'", why, d.URI.Path())
	}
	origin := d.Origin()
	var missing []string
	for _, field := range [][2]string{
		{"producer", origin.Producer}, {"title", origin.Title}, {"citation_full", origin.CitationFull},
		{"url_main", origin.URLMain}, {"license", origin.License.Name + origin.License.URL},
	} {
		if strings.TrimSpace(field[1]) == "" {
			missing = append(missing, field[0])
		}
	}
	if origin.DateAccessed == "" && d.Pin() != nil {
		missing = append(missing, "date_accessed")
	}
	if len(missing) > 0 {
		c.warn(file, line("meta", "origin"), "the citation lacks %s; fill that in under meta.origin", strings.Join(missing, ", "))
	}
}

// step checks that a step's files are there, and reads them.
func (c *checker) step(step *dag.Step) {
	u := step.URI
	switch u.Kind() {
	case dag.GitHub, dag.ETag:
		c.add(Error, step.File, step.Line, fmt.Sprintf("%s cannot be built from; pin it as a snapshot, with its address as url_download", u))
	case dag.Snapshot:
		if d, found := c.descriptors[u.Source()]; !found {
			c.add(Error, step.File, step.Line, fmt.Sprintf("%s has no descriptor; write %s, or correct the URI%s", u, u.Source(), c.nearDescriptor(u)))
		} else if d != nil {
			if err := access.CheckDescriptor(step, d); err != nil {
				c.add(Error, step.File, step.Line, err.Error())
			}
		}
	case dag.Data, dag.Export:
		files, err := c.finder.Find(u)
		if err != nil && step.Declared() {
			c.add(Error, step.File, step.Line, fmt.Sprintf("%s: %v", u, err))
		}
		spec := c.spec(u.Source() + ".meta.yml")
		valid := c.names(u.Source(), files) && spec != nil
		c.mu.Lock()
		c.report.Steps++
		c.mu.Unlock()
		if err != nil {
			return
		}
		code := c.read(files, spec)
		code.valid = valid
		c.mu.Lock()
		defer c.mu.Unlock()
		c.codes[step] = code
	}
}

func (c *checker) nearDescriptor(u dag.URI) string {
	beside, _ := fs.Glob(c.ws.Sources, path.Dir(u.Source())+"/*.dvc") // no hint, then
	for i, file := range beside {
		beside[i] = strings.TrimSuffix(path.Base(file), ".dvc")
	}
	return suggest.Hint(path.Base(u.Path()), beside)
}

// spec returns nil for a .meta.yml that is not valid. It need not exist.
func (c *checker) spec(file string) *meta.Spec {
	text, err := fs.ReadFile(c.ws.Sources, file)
	if errors.Is(err, fs.ErrNotExist) {
		return &meta.Spec{}
	}
	var spec *meta.Spec
	if err == nil {
		spec, err = meta.ParseSpec(file, text)
	}
	if c.fail(file, 1, err); err != nil {
		return nil
	}
	return spec
}

// names reports whether a step's country files are valid.
func (c *checker) names(stem string, files build.StepFiles) (valid bool) {
	valid = true
	for _, f := range files.Side {
		suffix := strings.TrimPrefix(f.Name, stem)
		if suffix != regions.MappingSuffix && suffix != regions.ExcludedSuffix {
			continue
		}
		text, err := fs.ReadFile(c.ws.Sources, f.Name)
		if err == nil {
			text, _, err = textfile.Decode(f.Name, text)
		}
		switch {
		case err != nil:
		case suffix == regions.MappingSuffix:
			err = regions.ParseJSON(f.Name, text, new(map[string]string))
		default:
			err = regions.ParseJSON(f.Name, text, new([]string))
		}
		c.fail(f.Name, 1, err)
		valid = valid && err == nil
	}
	return valid
}

// strayFiles finds the files that belong to no step of the DAG.
func (c *checker) strayFiles(ctx context.Context, descriptors []string) error {
	owned, folders := map[string]bool{}, map[string]bool{}
	for _, step := range c.graph.Steps {
		owned[step.URI.Source()], folders[path.Dir(step.URI.Source())] = true, true
	}
	for _, file := range descriptors {
		if c.whole && !owned[file] {
			c.warn(file, 1, "no step depends on this snapshot; add one to the DAG, or delete the file")
		}
	}
	var specs []string
	err := fs.WalkDir(c.ws.Sources, "steps", func(file string, entry fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil:
			return err
		case entry.IsDir() && (entry.Name()[0] == '.' || entry.Name() == "__pycache__"):
			return fs.SkipDir
		case entry.IsDir() || entry.Name()[0] == '.' || strings.HasSuffix(file, "~") || path.Ext(file) == ".md":
			return nil
		case path.Dir(file) == build.MacrosDir && path.Ext(file) == ".sql", strings.HasPrefix(entry.Name(), "shared.") && folders[path.Dir(file)]:
			return nil
		}
		for stem := file; path.Ext(stem) != ""; {
			if stem = strings.TrimSuffix(stem, path.Ext(stem)); owned[stem] {
				return nil
			}
		}
		if strings.HasSuffix(file, ".meta.yml") {
			specs = append(specs, file)
		}
		if c.whole {
			c.warn(file, 1, "this file belongs to no step of the DAG; declare the step, or delete the file")
		}
		return nil
	})
	parallel.Visit(ctx, specs, func(file string) { c.spec(file) })
	if c.whole {
		c.strayDAGFiles()
	}
	return err
}

func (c *checker) strayDAGFiles() {
	included := map[string]bool{}
	for _, file := range c.graph.Files {
		included[file] = true
	}
	beside, _ := fs.Glob(c.ws.Sources, path.Dir(c.graph.Files[0])+"/*.y*ml") // the pattern is valid
	for _, file := range beside {
		if !included[file] && path.Dir(file) != "." && path.Base(file)[0] != '.' {
			c.warn(file, 1, "no file of the DAG includes this one; list it under include in %s, or delete it", c.graph.Files[0])
		}
	}
}

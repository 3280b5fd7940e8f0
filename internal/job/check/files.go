package check

import (
	"errors"
	"io/fs"
	"path"
	"strings"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/executor/sqlstep/regions"
	"github.com/etl/etl/internal/job/steptest"
	"github.com/etl/etl/internal/model/access"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/meta"
	"github.com/etl/etl/internal/model/snapshot"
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
	// A run ignores unknown keys under meta, since they cannot change the data, so only this reports them.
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
		c.failStep(step, "%v", build.Unpinnable(u))
	case dag.Snapshot:
		if d, found := c.descriptors[u.Source()]; !found {
			c.failStep(step, "%s has no descriptor; write %s, or correct the URI%s", u, u.Source(), c.nearDescriptor(u))
		} else if d != nil {
			if err := access.CheckDescriptor(step, d); err != nil {
				c.add(Error, step.File, step.Line, err.Error())
			}
			if u.Private() && !d.URI.Private() && d.Pin() != nil {
				c.warn(d.Path, 1, "only the DAG says that this data is private, so an edit there would make it public; "+
					"write is_public: false under meta")
			}
		}
	case dag.Data, dag.Export:
		files, err := c.finder.Find(u)
		if err != nil && step.Declared() {
			c.failStep(step, "%s: %v", u, err)
		}
		if listing, _ := c.finder.List(u); len(listing.Tests) > 0 { // Find has reported any error.
			c.fail(listing.Tests[0], 1, steptest.Validate(c.ws.Sources, step))
		}
		if files.IsOwid() {
			_, err := meta.LoadPolicy(c.ws.Sources, u)
			c.fail(files.Code.Name, 1, err)
		}
		spec := c.spec(u.Source())
		if spec != nil {
			c.fail(spec.File, 1, spec.CheckPlaceholders(u.Version()))
		}
		valid, names := spec != nil, regions.Harmonizer{Stem: u.Source()}
		for _, f := range files.Side {
			if err := names.Load(f.Name, func() (string, error) { return c.text(f.Name) }); err != nil {
				c.fail(f.Name, 1, err)
				valid = false
			}
		}
		if err == nil {
			code := c.read(files, spec)
			code.valid = valid
			if spec != nil {
				c.keys(u, files, spec)
			}
			c.mu.Lock()
			defer c.mu.Unlock()
			c.codes[step] = code
		}
	}
}

func (c *checker) nearDescriptor(u dag.URI) string {
	beside, _ := fs.Glob(c.ws.Sources, path.Dir(u.Source())+"/*.dvc") // an error only costs the hint
	for i, file := range beside {
		beside[i] = strings.TrimSuffix(path.Base(file), ".dvc")
	}
	return suggest.Hint(path.Base(u.Path()), beside)
}

// spec returns nil if the metadata files of the step at stem are not valid. They need not exist.
func (c *checker) spec(stem string) *meta.Spec {
	spec, err := meta.LoadSpec(c.ws.Sources, stem)
	c.fail(meta.FilesOf(stem).Own, 1, err)
	return spec
}

// text reads a file as a step does.
func (c *checker) text(file string) (string, error) {
	text, err := fs.ReadFile(c.ws.Sources, file)
	if err == nil {
		text, _, err = textfile.Decode(file, text)
	}
	return string(text), err
}

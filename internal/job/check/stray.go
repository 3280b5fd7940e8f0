package check

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/platform/parallel"
)

// strayFiles finds the files that belong to no step of the DAG.
func (c *checker) strayFiles(ctx context.Context, descriptors []string) error {
	macros, _ := c.finder.MacroNames() // errors were reported when the steps and macros were read
	owned := map[string]bool{}
	for _, file := range slices.Concat(macros, c.ws.Settings.LockPaths()) {
		owned[file] = true
	}
	for _, step := range c.graph.Steps {
		if step.URI.Output() == "" {
			owned[step.URI.Source()] = true
			continue
		}
		listing, _ := c.finder.List(step.URI)
		for _, file := range slices.Concat(listing.Own, listing.Shared) {
			owned[file] = true
		}
	}
	var stray []string
	err := fs.WalkDir(c.ws.Sources, "steps", func(file string, entry fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return err
		case entry.IsDir() && (entry.Name()[0] == '.' || entry.Name() == "__pycache__"):
			return fs.SkipDir
		case entry.IsDir(), owned[file], build.EditorFile(entry.Name()), path.Ext(file) == ".md":
		default:
			stray = append(stray, file)
		}
		return nil
	})
	stray = c.withoutLinked(stray, owned)
	parallel.Visit(ctx, stray, func(file string) {
		if stem, isSpec := strings.CutSuffix(file, ".meta.yml"); isSpec && path.Base(stem) != "shared" {
			c.spec(stem)
		}
	})
	if !c.whole {
		return err
	}
	for _, file := range stray {
		c.warn(file, 1, "this file belongs to no step of the DAG; declare the step, or delete the file")
	}
	for _, file := range descriptors {
		if !owned[file] {
			c.warn(file, 1, "no step depends on this snapshot; add one to the DAG, or delete the file")
		}
	}
	c.strayDAGFiles()
	return err
}

// withoutLinked leaves out the files that a step reads through a link, and the links on the way.
func (c *checker) withoutLinked(stray []string, owned map[string]bool) []string {
	if len(stray) == 0 {
		return nil
	}
	links, reached := c.ws.Links(), map[string]bool{}
	for file := range owned {
		for _, passed := range links.Route(file) {
			reached[passed] = true
		}
	}
	return slices.DeleteFunc(stray, func(file string) bool { return reached[file] })
}

func (c *checker) strayDAGFiles() {
	beside, _ := fs.Glob(c.ws.Sources, path.Dir(c.graph.Files[0])+"/*.y*ml") // the pattern is valid
	for _, file := range beside {
		if !slices.Contains(c.graph.Files, file) && path.Dir(file) != "." && !build.EditorFile(path.Base(file)) {
			c.warn(file, 1, "no file of the DAG includes this one; list it under include in %s, or delete it", c.graph.Files[0])
		}
	}
}

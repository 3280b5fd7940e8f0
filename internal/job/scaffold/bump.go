package scaffold

import (
	"bytes"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/textfile"
	"github.com/etl/etl/internal/platform/usage"
	"github.com/etl/etl/internal/platform/workspace"
	"github.com/etl/etl/internal/platform/yamlfile"
)

// bump copies steps to a new version.
type bump struct {
	*Plan
	ws       *workspace.Workspace
	version  string
	versions map[string][]*dag.Step
	copied   map[*dag.Step]bool
}

// Bump plans copies of the steps that match patterns at a new version; of several
// versions that match, the newest. With usages, steps that depend on them follow:
// dated ones are copied too, and latest ones are rewired where they stand.
func Bump(ws *workspace.Workspace, graph *dag.Graph, patterns []string, version string, usages bool) (*Plan, error) {
	if _, err := dag.ParseURI("data://a/b/" + version + "/c"); err != nil {
		return nil, usage.Errorf("%q cannot be a version; give a date such as 2027-01-31, or a year", version)
	}
	selection, err := graph.Select(dag.Query{Patterns: patterns, Private: true, Export: true})
	if err != nil {
		return nil, usage.Mark(err)
	}
	b := &bump{&Plan{root: ws.Root}, ws, version, graph.Versions(), map[*dag.Step]bool{}}
	matched := map[string]*dag.Step{}
	for _, step := range selection.Targets {
		u := step.URI
		if other := matched[u.Family()]; u.Source() != "" && u.Version() != dag.Latest && (other == nil || other.URI.Version() < u.Version()) {
			matched[u.Family()] = step
		}
	}
	if len(matched) == 0 {
		return nil, usage.Errorf("only latest versions match, and they are updated in place; run 'etl snapshot %s'", strings.Join(patterns, " "))
	}
	var steps, rewired []*dag.Step
	left := 0
	for _, step := range graph.Steps {
		u := step.URI
		follows := u.Output() != "" && slices.ContainsFunc(step.Deps, func(dep *dag.Step) bool { return b.copied[dep] }) &&
			(u.Version() == dag.Latest || matched[u.Family()] == nil && b.newest(step) == step)
		switch {
		case follows && !usages:
			left++
		case follows && (u.Version() == dag.Latest || u.Version() == version):
			rewired = append(rewired, step)
		case follows || u.Source() != "" && matched[u.Family()] == step:
			b.copied[step], steps = true, append(steps, step)
		}
	}
	declared, err := b.copyAll(graph, steps)
	if err != nil {
		return nil, err
	}
	for _, step := range rewired {
		if err := b.rewire(graph, step); err != nil {
			return nil, err
		}
	}
	if left > 0 {
		b.note("Steps that still use the old version: %d. --include-usages moves them too.", left)
	}
	return b.Plan, b.verify(graph.Files[0], declared...)
}

// copyAll copies steps, and declares each copy in the file that declares its original.
func (b *bump) copyAll(graph *dag.Graph, steps []*dag.Step) (declared []dag.URI, err error) {
	entries, files := map[string]string{}, map[string]dagFile{}
	for _, step := range steps {
		if err := b.copy(step); err != nil {
			return nil, err
		}
		if step.URI.Kind() == dag.Snapshot {
			continue
		}
		if files[step.File].Editor == nil {
			if files[step.File], err = b.openDAG(step.File); err != nil {
				return nil, err
			}
		}
		u := step.URI.WithVersion(b.version)
		declared = append(declared, u)
		entries[step.File] += files[step.File].entry(step, u, func(dep *dag.Step) dag.URI {
			to := b.next(step, dep)
			if to != dep.URI && !b.copied[dep] {
				b.note("%s depends on %s, the newest version, in place of %s.", u, to, dep.URI.Version())
			}
			return to
		})
	}
	for _, file := range graph.Files {
		if entries[file] != "" && err == nil {
			err = b.editDAG(file, func(f dagFile) { f.add("steps", "\n"+entries[file]) })
		}
	}
	return declared, err
}

// newest returns the last dated version of a step, or the step itself if it is latest.
func (b *bump) newest(step *dag.Step) *dag.Step {
	for _, other := range slices.Backward(b.versions[step.URI.Family()]) {
		if other == step || other.URI.Version() != dag.Latest {
			return other
		}
	}
	return step
}

// next is what the copy of step depends on in place of dep.
func (b *bump) next(step, dep *dag.Step) dag.URI {
	if b.copied[dep] {
		return dep.URI.WithVersion(b.version)
	}
	// A step that names several versions, or its own earlier one, means those.
	if dep.URI.Source() == "" || slices.ContainsFunc(append([]*dag.Step{step}, step.Deps...), func(s *dag.Step) bool {
		return s != dep && s.URI.Family() == dep.URI.Family()
	}) {
		return dep.URI
	}
	if newest := b.newest(dep); !b.copied[newest] {
		return newest.URI
	}
	return dep.URI.WithVersion(b.version)
}

func (b *bump) copy(step *dag.Step) error {
	u, to := step.URI, step.URI.WithVersion(b.version)
	if last := b.newest(step).URI; dag.CompareVersions(b.version, last.Version()) <= 0 {
		return usage.Errorf("%s exists already, so the new version must come after %s; give one with --version", last, last.Version())
	}
	from, into := path.Dir(u.Source()), path.Dir(to.Source())
	entries, err := fs.ReadDir(b.ws.Sources, from)
	if err != nil {
		return fmt.Errorf("%s has no files to copy: %w", u, err)
	}
	_, notSQL := fs.Stat(b.ws.Sources, u.Source()+".sql")
	for _, entry := range entries {
		name := entry.Name()
		own := strings.HasPrefix(name, u.Name()+".") && (path.Ext(name) != ".dvc" || name == path.Base(u.Source()))
		shared := notSQL != nil && strings.HasPrefix(name, "shared.")
		if !own && !shared || entry.IsDir() || strings.HasSuffix(name, "~") || b.file(into+"/"+name) != nil {
			continue
		}
		if _, err := fs.Stat(b.ws.Sources, into+"/"+name); err == nil && !own {
			continue // an earlier bump brought it
		}
		info, err := fs.Stat(b.ws.Sources, from+"/"+name)
		if err != nil {
			return err
		}
		text, err := fs.ReadFile(b.ws.Sources, from+"/"+name)
		switch {
		case err != nil:
		case path.Ext(name) == ".dvc":
			text, err = b.unpin(from+"/"+name, text)
			b.note("Check the address and dates in %s, then pin it with 'etl snapshot %s'.", into+"/"+name, stem(to.Path()))
		case path.Ext(name) == ".sql":
			text = renameInputs(text, step, func(dep *dag.Step) dag.URI { return b.next(step, dep) })
		}
		if err != nil {
			return err
		}
		b.Files = append(b.Files, File{Path: into + "/" + name, Text: text, Mode: 0o666 | info.Mode()&0o111})
	}
	return nil
}

// unpin keeps the old version's bytes from passing as the new one's.
func (b *bump) unpin(file string, text []byte) ([]byte, error) {
	d, err := snapshot.Parse(file, text)
	if err == nil {
		d, err = d.WithoutPin()
	}
	if err != nil {
		return nil, usage.Mark(err)
	}
	e := yamlfile.Edit(file, d.Text)
	if _, about := yamlfile.Lookup(e.Root, "meta"); d.Meta.Version != "" {
		e.Set(about, "version", strconv.Quote(b.version))
	}
	return e.Bytes()
}

// renameInputs follows the DAG in SQL that names an input in full.
func renameInputs(sql []byte, step *dag.Step, next func(dep *dag.Step) dag.URI) []byte {
	text, form, err := textfile.Decode("", sql)
	for _, dep := range step.Deps {
		text = bytes.ReplaceAll(text, []byte(dep.URI.Path()+`"`), []byte(next(dep).Path()+`"`))
	}
	if err == nil {
		return form.Encode(string(text))
	}
	return sql // the step reports what is wrong with it
}

func (b *bump) rewire(graph *dag.Graph, step *dag.Step) error {
	next := func(dep *dag.Step) dag.URI {
		if b.copied[dep] {
			return dep.URI.WithVersion(b.version)
		}
		return dep.URI
	}
	code := step.URI.Source() + ".sql"
	if sql, err := fs.ReadFile(b, code); err == nil && !bytes.Equal(sql, renameInputs(sql, step, next)) {
		b.edit(code, renameInputs(sql, step, next))
	}
	for _, dep := range step.Deps {
		if !b.copied[dep] {
			continue
		}
		if err := b.editDAG(step.File, func(f dagFile) { f.rewire(step.URI, dep.URI, next(dep)) }); err != nil {
			return err
		}
		after, err := dag.Load(b, graph.Files[0])
		if err != nil || after.Step(step.URI) == nil || !slices.Contains(after.Step(step.URI).Deps, after.Step(next(dep))) {
			return badLayout(yamlfile.Errorf(step.File, step.Line, "%s cannot be rewired", step.URI))
		}
		b.note("%s now depends on %s.", step.URI, next(dep))
	}
	return nil
}

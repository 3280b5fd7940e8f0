package scaffold

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/executor/sqlstep"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/textfile"
	"github.com/etl/etl/internal/platform/usage"
	"github.com/etl/etl/internal/platform/yamlfile"
)

// copyFiles plans the files of a step's copy.
func (b *bump) copyFiles(step *dag.Step) error {
	u := step.URI
	if last := step.Newest(b.versions).URI; dag.CompareVersions(b.version, last.Version()) <= 0 {
		return usage.Errorf("%s exists already, so the new version must come after %s; give one with --version", last, last.Version())
	}
	files, err := b.finder.List(u)
	if err != nil {
		return err
	}
	if len(files.Own) == 0 {
		return fmt.Errorf("%s has no files to copy in %s", u, path.Dir(u.Source()))
	}
	for _, from := range b.carried(u, files) {
		if err := b.copyFile(from, inVersion(from, u, b.version), slices.Contains(files.Shared, from)); err != nil {
			return err
		}
	}
	for _, name := range namingInputs(u, files) {
		if f := b.file(inVersion(name, u, b.version)); f != nil {
			f.Text = renameInputs(f.Text, step, func(dep *dag.Step) dag.URI { return b.depOfCopy(step, dep) })
		}
	}
	if descriptor := b.file(b.moved(step).Source()); descriptor != nil {
		descriptor.Text, err = b.unpin(u, descriptor.Text)
		b.note("Check the address and dates in %s, then pin it with 'etl snapshot %s'.", descriptor.Path, withoutExtension(b.moved(step)))
	}
	return err
}

// carried returns the files that a step's next version needs copies of. A step of owid/etl also sees
// modules of other folders, and the data files of the steps beside it. Those stay where they are.
func (b *bump) carried(u dag.URI, files build.Listing) []string {
	if files.Library == nil {
		return slices.Concat(files.Own, files.Shared)
	}
	folder := path.Dir(u.OwidSource()) + "/"
	stays := func(name string) bool {
		rest, inFolder := strings.CutPrefix(name, folder)
		owner, _, _ := strings.Cut(rest, ".")
		code := folder + owner + ".py"
		_, err := fs.Stat(b, code)
		return !inFolder || err == nil && !slices.Contains(files.Shared, code)
	}
	return slices.Concat(files.Own, slices.DeleteFunc(slices.Clone(files.Shared), stays))
}

// inVersion gives the path that one of u's files has in another version's folder.
func inVersion(file string, u dag.URI, version string) string {
	folder := path.Dir(u.Path())
	return strings.Replace(file, "/"+folder+"/", "/"+path.Dir(folder)+"/"+version+"/", 1)
}

// namingInputs returns the files in which a step may name an input by its whole path: its SQL, and its tests.
func namingInputs(u dag.URI, files build.Listing) []string {
	return append([]string{u.Source() + "." + build.SQL}, files.Tests[:min(1, len(files.Tests))]...)
}

// copyFile plans one copy. Steps from several folders can meet in the new one, where they must agree on the files that they share.
func (b *bump) copyFile(from, to string, shared bool) error {
	if b.origins[to] == from {
		return nil
	}
	info, err := fs.Stat(b.ws.Sources, from)
	if err != nil {
		return err
	}
	text, err := fs.ReadFile(b.ws.Sources, from)
	if err != nil {
		return err
	}
	present, err := fs.ReadFile(b, to)
	switch planned := b.origins[to] != ""; {
	case err != nil || !shared && !planned:
		b.origins[to] = from
		b.Files = append(b.Files, File{Path: to, Text: text, Mode: 0o666 | info.Mode()&0o111})
	case !bytes.Equal(present, text):
		return usage.Errorf("%s and %s differ, and the new version's folder can hold only one, so nothing was written; "+
			"make them the same, or bump each folder to a --version of its own", from, cmp.Or(b.origins[to], to))
	}
	return nil
}

// verifyFiles makes sure that no step would gain a file from another that it meets in the new version's folder.
func (b *bump) verifyFiles(copies []*dag.Step) error {
	planned := build.NewFinder(b.ws.WithSources(b), nil)
	verify := func(old, u dag.URI) error {
		before, oldErr := b.finder.List(old)
		after, err := planned.List(u)
		for _, file := range b.carried(u, after) {
			original := inVersion(file, u, old.Version())
			if !slices.Contains(before.Own, original) && !slices.Contains(before.Shared, original) {
				return usage.Errorf("%s would gain a file that it does not have now, %s, so nothing was written; "+
					"bump each folder to a --version of its own", old, cmp.Or(b.origins[file], file))
			}
		}
		return cmp.Or(oldErr, err)
	}
	for _, step := range copies {
		if err := verify(step.URI, b.moved(step)); err != nil {
			return err
		}
	}
	for _, step := range b.graph.Steps {
		if step.URI.Source() != "" && step.URI.Version() == b.version {
			if err := verify(step.URI, step.URI); err != nil {
				return err
			}
		}
	}
	return nil
}

// unpin turns a descriptor into the new version's, which has no pin, so that the old bytes cannot pass as new.
func (b *bump) unpin(old dag.URI, text []byte) ([]byte, error) {
	d, err := snapshot.Parse(old.Source(), text)
	if err == nil {
		d, err = d.WithoutPin()
	}
	// The DAG may not name the copy yet, and then only its descriptor can say that it is private.
	if err == nil && old.Private() {
		d, err = d.AsPrivate()
	}
	if err != nil {
		return nil, usage.Mark(err)
	}
	e := yamlfile.Edit(d.Path, d.Text)
	if d.Meta.Version != "" {
		_, about := yamlfile.Lookup(e.Root, "meta")
		e.Set(about, "version", strconv.Quote(b.version))
	}
	return e.Bytes()
}

// rewireFiles edits the SQL and the tests of a rewired step.
func (b *bump) rewireFiles(step *dag.Step) error {
	files, err := b.finder.List(step.URI)
	for _, name := range namingInputs(step.URI, files) {
		err = cmp.Or(err, b.rewireFile(step, name))
	}
	return err
}

// rewireFile edits one file, unless a link makes it another step's too.
func (b *bump) rewireFile(step *dag.Step, name string) error {
	text, _ := fs.ReadFile(b, name) // A script has no SQL.
	renamed := renameInputs(text, step, b.moved)
	if bytes.Equal(text, renamed) {
		return nil
	}
	info, err := fs.Stat(b.ws.Sources, name)
	if err != nil {
		return err
	}
	for _, other := range b.graph.Steps {
		otherInfo, err := fs.Stat(b.ws.Sources, other.URI.Source()+strings.TrimPrefix(name, step.URI.Source()))
		if err == nil && other != step && os.SameFile(info, otherInfo) {
			return usage.Errorf("%s must be edited, but a link makes it the code of %s too, so nothing was written; "+
				"replace the link with a copy", name, other.URI)
		}
	}
	b.edit(name, renamed)
	return nil
}

// renameInputs follows the DAG in a file that names an input in full: in quotes or, in a test, before a dot.
func renameInputs(raw []byte, step *dag.Step, next func(dep *dag.Step) dag.URI) []byte {
	text, form, err := textfile.Decode("", raw)
	if err != nil {
		return raw // The step reports what is wrong with it.
	}
	var pairs []string
	for _, dep := range step.Deps {
		_, before := sqlstep.Input{From: dep.URI}.Schemas()
		_, after := sqlstep.Input{From: next(dep)}.Schemas()
		pairs = append(pairs, before+`"`, after+`"`, before+".", after+".")
	}
	return form.Encode(strings.NewReplacer(pairs...).Replace(string(text)))
}

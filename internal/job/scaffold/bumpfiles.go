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

	"github.com/etl/etl/internal/build"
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
	if files.Library != nil {
		return fmt.Errorf("%s is a step of owid/etl's library, whose own 'etl update' makes its next version", u)
	}
	if len(files.Own) == 0 {
		return fmt.Errorf("%s has no files to copy in %s", u, path.Dir(u.Source()))
	}
	for _, from := range slices.Concat(files.Own, files.Shared) {
		if err := b.copyFile(from, slices.Contains(files.Shared, from)); err != nil {
			return err
		}
	}
	if sql := b.file(b.newPath(u.Source() + ".sql")); sql != nil {
		sql.Text = renameInputs(sql.Text, step, func(dep *dag.Step) dag.URI { return b.depOfCopy(step, dep) })
	}
	if descriptor := b.file(b.newPath(u.Source())); descriptor != nil {
		descriptor.Text, err = b.unpin(u, descriptor.Text)
		b.note("Check the address and dates in %s, then pin it with 'etl snapshot %s'.", descriptor.Path, withoutExtension(b.moved(step)))
	}
	return err
}

// newPath is where the copy of a file goes.
func (b *bump) newPath(file string) string {
	return path.Join(path.Dir(path.Dir(file)), b.version, path.Base(file))
}

// copyFile plans one copy. Steps from several folders can meet in the new one, where they must agree on the files that they share.
func (b *bump) copyFile(from string, shared bool) error {
	to := b.newPath(from)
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
		for _, file := range slices.Concat(after.Own, after.Shared) {
			original := path.Dir(old.Source()) + "/" + path.Base(file)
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

// rewireSQL edits the SQL of a rewired step, unless a link makes that file another step's too.
func (b *bump) rewireSQL(step *dag.Step) error {
	code := step.URI.Source() + ".sql"
	sql, _ := fs.ReadFile(b, code) // a script has none
	renamed := renameInputs(sql, step, b.moved)
	if bytes.Equal(sql, renamed) {
		return nil
	}
	info, err := fs.Stat(b.ws.Sources, code)
	if err != nil {
		return err
	}
	for _, other := range b.graph.Steps {
		otherInfo, err := fs.Stat(b.ws.Sources, other.URI.Source()+".sql")
		if err == nil && other != step && os.SameFile(info, otherInfo) {
			return usage.Errorf("%s must be edited, but a link makes it the code of %s too, so nothing was written; "+
				"replace the link with a copy", code, other.URI)
		}
	}
	b.edit(code, renamed)
	return nil
}

// renameInputs follows the DAG in SQL that names an input in full.
func renameInputs(sql []byte, step *dag.Step, next func(dep *dag.Step) dag.URI) []byte {
	text, form, err := textfile.Decode("", sql)
	if err != nil {
		return sql // the step reports what is wrong with it
	}
	for _, dep := range step.Deps {
		text = bytes.ReplaceAll(text, []byte(dep.URI.Path()+`"`), []byte(next(dep).Path()+`"`))
	}
	return form.Encode(string(text))
}

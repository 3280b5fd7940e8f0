package tabular

import (
	"archive/zip"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/etl/etl/internal/model/readopts"
	"github.com/etl/etl/internal/platform/suggest"
	"github.com/etl/etl/internal/platform/unpack"
)

// encryptedFlag marks a member of a zip that has a password.
const encryptedFlag = 1

// part is a plain file of one format: a snapshot, or what was unpacked from it.
type part struct {
	path   string
	label  string
	member string
	format *format
	isPage bool // of an API
	isText bool // The file has been turned into UTF-8, or found to be so.
}

// parts unpacks what a layout reads.
func (o *opener) parts(ctx context.Context, l readopts.Layout) ([]part, error) {
	p, name := part{path: o.Path, label: o.Label}, o.Name+"."+o.Ext
	if strings.EqualFold(path.Ext(name), ".zip") {
		return o.members(ctx, l)
	}
	if l.Member != "" {
		return nil, fmt.Errorf("%s: read.member is set, but the file's name does not end in .zip", o.Label)
	}
	if pages, err := o.pages(ctx, name, l); pages != nil || err != nil {
		return pages, err
	}
	p, err := o.identify(ctx, p, name, l)
	return []part{p}, err
}

// identify finds a part's format, takes it out of gzip, and checks that the layout suits it.
func (o *opener) identify(ctx context.Context, p part, name string, l readopts.Layout) (part, error) {
	p.format = cmp.Or(formatOf(l.Format), formatOf(name))
	if p.format == nil && !strings.EqualFold(path.Ext(name), ".gz") {
		return p, fmt.Errorf("%s: %w. If it is %s, say so as in read: {format: csv}; otherwise read it in a script step",
			p.label, ErrNotTabular, formatIDs())
	}
	head, err := readHead(p.path, 4)
	if err == nil && strings.HasPrefix(head, "\x1F\x8B") {
		p, err = o.gunzip(ctx, p)
	}
	if err != nil {
		return p, err
	}
	if p.format == nil {
		return p, fmt.Errorf("%s: %w, as far as its name tells; say what it holds, as in read: {format: csv}", p.label, ErrNotTabular)
	}
	if p.format.actual != nil {
		if head, err = readHead(p.path, 4); err != nil {
			return p, err
		}
		p.format = formatOf(p.format.actual(head))
	}
	// To ignore a key would be to read something other than what was asked for.
	for _, key := range l.Keys() {
		if !p.format.takes(key) {
			return p, fmt.Errorf("%s: read.%s does not apply to %s; remove it", p.label, key, p.format.name)
		}
	}
	if head == "PK\x03\x04" && !p.format.isZip {
		return p, fmt.Errorf("%s: this is a zip or a workbook, not %s; end its name in .zip or .xlsx", p.label, p.format.name)
	}
	return p, nil
}

// gunzip unpacks a part. If its format is unknown, the name that gzip kept may tell.
func (o *opener) gunzip(ctx context.Context, p part) (part, error) {
	f, err := os.Open(p.path)
	if err != nil {
		return p, err
	}
	defer f.Close()
	z, err := gzip.NewReader(f)
	if err != nil {
		return p, damaged(p.label, "gzip", err)
	}
	if isAlwaysRead(z.Name) {
		p.format = cmp.Or(p.format, formatOf(z.Name))
	}
	p.path, err = o.saveUnpacked(ctx, z, p.label, "gzip")
	return p, err
}

func (o *opener) members(ctx context.Context, l readopts.Layout) ([]part, error) {
	archive, err := zip.OpenReader(o.Path)
	if err != nil {
		return nil, damaged(o.Label, "zip", err)
	}
	defer archive.Close()
	files := map[string]*zip.File{}
	for _, f := range archive.File {
		name := strings.ReplaceAll(f.Name, `\`, "/")
		if isClutter(name) {
			continue
		}
		if files[name] != nil {
			return nil, fmt.Errorf("%s: two members are named %s; pack it again with one", o.Label, name)
		}
		files[name] = f
	}
	names := slices.Sorted(maps.Keys(files))
	if l.Member == "" {
		known := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return formatOf(name) == nil })
		if slices.ContainsFunc(known, isAlwaysRead) { // A readme.txt is no rival to a CSV file.
			known = slices.DeleteFunc(known, func(name string) bool { return !isAlwaysRead(name) })
		}
		if len(known) > 0 {
			names = known
		} else if l.Format == "" || len(names) == 0 {
			return nil, fmt.Errorf("%s: %w: it holds %s. "+
				"Name a table in it with read.member and read.format, or read it in a script step",
				o.Label, ErrNotTabular, list(names))
		}
	}
	if names, err = choose(o.Label, "member", l.Member, names); err != nil {
		return nil, err
	}
	var parts []part
	for _, name := range names {
		p := part{label: o.Label + ", member " + name, member: name}
		if p.path, err = o.extract(ctx, files[name], p.label); err != nil {
			return nil, err
		}
		if p, err = o.identify(ctx, p, name, l); err != nil {
			return nil, err
		}
		parts = append(parts, p)
	}
	return parts, nil
}

// isClutter reports whether a member of a zip is a folder, or something that an operating system left in it.
func isClutter(name string) bool {
	return strings.HasSuffix(name, "/") || strings.HasPrefix(name, "__MACOSX/") || strings.HasPrefix(path.Base(name), ".")
}

// memberNames lists the files in a zip, or none if it does not open.
func memberNames(file string) (names []string) {
	archive, err := zip.OpenReader(file)
	if err != nil {
		return nil
	}
	defer archive.Close()
	for _, f := range archive.File {
		names = append(names, strings.ReplaceAll(f.Name, `\`, "/"))
	}
	return slices.DeleteFunc(names, isClutter)
}

// extract unpacks a member once, however many tables read it.
func (o *opener) extract(ctx context.Context, f *zip.File, label string) (string, error) {
	if done, ok := o.extracted[f.Name]; ok {
		return done, nil
	}
	if err := o.checkUnpacked(int64(min(f.UncompressedSize64, 1<<60))); err != nil {
		return "", err
	}
	if f.Flags&encryptedFlag != 0 {
		return "", fmt.Errorf("%s: it has a password; pack it again without one", label)
	}
	r, err := f.Open()
	if err != nil {
		return "", damaged(label, "zip", err)
	}
	defer r.Close()
	o.extracted[f.Name], err = o.saveUnpacked(ctx, r, label, "zip")
	return o.extracted[f.Name], err
}

// saveUnpacked copies what r unpacks to a file under scratch, and returns its path.
func (o *opener) saveUnpacked(ctx context.Context, r io.Reader, label, kind string) (string, error) {
	return o.save(func(w io.Writer) error {
		for ctx.Err() == nil {
			n, err := io.CopyN(w, r, 8<<20)
			if err := o.checkUnpacked(n); err != nil {
				return err
			}
			o.unpacked += n
			switch {
			case errors.Is(err, io.EOF):
				return nil
			case errors.As(err, new(*os.PathError)):
				return err
			case err != nil:
				return damaged(label, kind, err)
			}
		}
		return ctx.Err()
	})
}

// checkUnpacked fails if this many more bytes would be too much for the file.
func (o *opener) checkUnpacked(more int64) error {
	if err := unpack.Check(o.size, o.unpacked+more, 1); err != nil {
		return fmt.Errorf("%s: %w; if that is right, pin the unpacked file", o.Label, err)
	}
	return nil
}

func damaged(label, kind string, err error) error {
	return fmt.Errorf("%s: not a whole %s file (%w); get it from its producer again", label, kind, err)
}

func isGlob(pattern string) bool { return strings.ContainsAny(pattern, "*?") }

// choose returns the sheets or members that a key selects. With no pattern there must be just one.
func choose(label, key, pattern string, names []string) ([]string, error) {
	if pattern == "" && len(names) != 1 {
		var choices []change
		for _, name := range names {
			choices = append(choices, func(l *readopts.Layout) { *map[string]*string{"sheet": &l.Sheet, "member": &l.Member}[key] = name })
		}
		return nil, withChoices(fmt.Errorf("%s: it has %d %ss: %s. "+
			"Name one with read.%[3]s, stack those that match a glob, or list several under read.tables",
			label, len(names), key, list(names)), choices...)
	}
	if pattern == "" {
		return names, nil
	}
	if slices.Contains(names, pattern) {
		return []string{pattern}, nil
	}
	// Only * and ? are special: real names are full of brackets.
	glob := strings.NewReplacer(`\`, `\\`, "[", `\[`).Replace(tidy(pattern))
	matches := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		whole, _ := path.Match(glob, tidy(name))
		base, _ := path.Match(glob, path.Base(tidy(name)))
		return !whole && !base
	})
	switch {
	case len(matches) == 0:
		return nil, fmt.Errorf("%s: no %s matches %q; it has %s%s", label, key, pattern, list(names), suggest.Hint(pattern, names))
	case len(matches) > 1 && !isGlob(pattern):
		return nil, fmt.Errorf("%s: read.%s matches %s; give the whole name", label, key, list(matches))
	case len(matches) > maxMatches:
		return nil, fmt.Errorf("%s: read.%s matches more than the limit of %d; narrow it", label, key, maxMatches)
	}
	return matches, nil
}

func list(names []string) string {
	const most = 20
	var quoted []string
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, fmt.Sprintf("%q", name))
	}
	if len(names) > most {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(names)-most))
	}
	return cmp.Or(strings.Join(quoted, ", "), "nothing")
}

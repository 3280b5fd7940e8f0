package snapshot

import (
	"path"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/etl/etl/internal/platform/files"
	"github.com/etl/etl/internal/platform/store"
	"github.com/etl/etl/internal/platform/yamlfile"
)

// Pin fixes a snapshot's bytes.
type Pin struct {
	store.Blob  `yaml:",inline"`
	Path        string `yaml:"path" doc:"Ignored: the descriptor's own name counts."`
	Hash        string `yaml:"hash" doc:"Ignored; DVC writes it."`
	ContentHash string `yaml:"content_hash" doc:"For SDMX: the observations and the codes that they use, in no order."`
	SourceHash  string `yaml:"source_hash" doc:"The query that was pulled."`
	Sample      bool   `yaml:"sample" doc:"The data is made up."`
}

// Pin returns the descriptor's pin, or nil.
func (d *Descriptor) Pin() *Pin {
	if len(d.Outs) == 0 {
		return nil
	}
	return &d.Outs[0]
}

// WithPin returns the descriptor with a new pin and, unless accessed is empty,
// that date in meta.origin.date_accessed. Every other byte stays as it was.
func (d *Descriptor) WithPin(pin Pin, accessed string) (*Descriptor, error) {
	e := yamlfile.Edit(d.Path, d.Text)
	if d.Pin() == nil {
		e.DeleteTop("outs")
		e.Append("outs:\n  - md5: 0\n    size: 0\n    path: " + scalar(path.Base(d.URI.Path())) + "\n")
	}
	sample := ""
	if pin.Sample {
		sample = "true"
	}
	for _, field := range [][2]string{
		{"md5", scalar(pin.MD5)}, {"size", strconv.FormatInt(pin.Size, 10)},
		{"content_hash", scalar(pin.ContentHash)}, {"source_hash", scalar(pin.SourceHash)}, {"sample", sample},
	} {
		_, outs := yamlfile.Lookup(e.Root, "outs")
		switch {
		case outs == nil || len(outs.Content) == 0: // reported below
		case field[1] == "":
			e.Delete(yamlfile.Resolve(outs.Content[0]), field[0])
		default:
			e.Set(yamlfile.Resolve(outs.Content[0]), field[0], field[1])
		}
	}
	if _, origin := yamlfile.Lookup(e.Root, "meta", "origin"); origin != nil && len(origin.Content) > 0 &&
		accessed != "" && accessed != d.Meta.Origin.DateAccessed {
		setDate(e, origin, "date_accessed", accessed)
	}

	pinned, err := d.edited(e)
	if err == nil && pinned.Pin() != nil {
		pin.Path, pin.Hash = pinned.Pin().Path, pinned.Pin().Hash
		if *pinned.Pin() == pin {
			return pinned, nil
		}
	}
	return nil, yamlfile.Errorf(d.Path, 0, "cannot place a pin in this layout; write meta and outs as plain top-level keys, one to a line")
}

// Pulled is WithPin for data that was pulled today. Where that replaces an earlier release
// of a latest snapshot, date_published moves too; one that was only a year stays a year.
func (d *Descriptor) Pulled(pin Pin, today string) (*Descriptor, error) {
	pinned, err := d.WithPin(pin, today)
	if err != nil || d.Pin() == nil {
		return pinned, err
	}
	year, _, _ := strings.Cut(today, "-")
	if len(d.Meta.Origin.DatePublished) == len(year) {
		return pinned.WithPublished(year)
	}
	return pinned.WithPublished(today)
}

// WithPublished returns a latest snapshot's descriptor with another meta.origin.date_published.
// It adds none, and leaves that of a dated version to its author.
func (d *Descriptor) WithPublished(date string) (*Descriptor, error) {
	e := yamlfile.Edit(d.Path, d.Text)
	_, origin := yamlfile.Lookup(e.Root, "meta", "origin")
	old := d.Meta.Origin.DatePublished
	if origin == nil || old == "" || date == "" || date == old || d.URI.Version() != "latest" {
		return d, nil
	}
	setDate(e, origin, "date_published", date)
	return d.edited(e)
}

// setDate keeps the quotes that the old date had.
func setDate(e *yamlfile.Editor, origin *yaml.Node, key, date string) {
	quote := ""
	if _, old := yamlfile.Lookup(origin, key); old != nil {
		quote = map[yaml.Style]string{yaml.SingleQuotedStyle: "'", yaml.DoubleQuotedStyle: `"`}[old.Style]
	}
	e.Set(origin, key, quote+date+quote)
}

// AsPrivate returns the descriptor with is_public: false, so that its bytes stay private whatever becomes of the DAG.
func (d *Descriptor) AsPrivate() (*Descriptor, error) {
	if d.URI.Private() {
		return d, nil
	}
	e := yamlfile.Edit(d.Path, d.Text)
	if _, about := yamlfile.Lookup(e.Root, "meta"); about != nil && len(about.Content) > 0 {
		e.Set(about, "is_public", "false")
	}
	marked, err := d.edited(e)
	if err != nil || !marked.URI.Private() {
		return nil, yamlfile.Errorf(d.Path, 0, "is private, and must say so; write is_public: false under meta")
	}
	return marked, nil
}

// WithoutPin returns the descriptor with no outs.
func (d *Descriptor) WithoutPin() (*Descriptor, error) {
	e := yamlfile.Edit(d.Path, d.Text)
	e.DeleteTop("outs")
	return d.edited(e)
}

func (d *Descriptor) edited(e *yamlfile.Editor) (*Descriptor, error) {
	text, err := e.Bytes()
	if err != nil {
		return nil, err
	}
	return Parse(d.Path, text)
}

// scalar quotes text only where YAML would read it as something else, such as a hash of digits.
func scalar(text string) string {
	if text == "" {
		return ""
	}
	out, _ := yaml.Marshal(text) // a string always encodes
	return strings.TrimSpace(string(out))
}

// Save writes the descriptor to file, whole or not at all. Keep its blob first.
func (d *Descriptor) Save(file string) error {
	return files.Write(file, d.Text)
}

package dataset

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/etl/etl/internal/model/meta"
	"github.com/etl/etl/internal/platform/csvcell"
	"github.com/etl/etl/internal/platform/jsonfile"
	"github.com/etl/etl/internal/platform/sqltype"
	"github.com/etl/etl/internal/platform/store"
)

// These types are version 1 of the Frictionless Data Package. The keys sample, unit and citation are etl's own.
type (
	dataPackage struct {
		Profile     string     `json:"profile"`
		Name        string     `json:"name"`
		Title       string     `json:"title,omitempty"`
		Description string     `json:"description,omitempty"`
		Sample      bool       `json:"sample,omitempty"`
		Licenses    []link     `json:"licenses,omitempty"`
		Resources   []resource `json:"resources"`
	}
	resource struct {
		Name        string `json:"name"`
		Path        string `json:"path"`
		Title       string `json:"title,omitempty"`
		Description string `json:"description,omitempty"`
		Format      string `json:"format"`
		Encoding    string `json:"encoding,omitempty"`
		Hash        string `json:"hash"`
		Sources     []link `json:"sources,omitempty"`
		Schema      struct {
			Fields     []field  `json:"fields"`
			PrimaryKey []string `json:"primaryKey,omitempty"`
		} `json:"schema"`
	}
	field struct {
		Name        string `json:"name"`
		Type        string `json:"type"`
		Format      string `json:"format,omitempty"`
		Title       string `json:"title,omitempty"`
		Description string `json:"description,omitempty"`
		Unit        string `json:"unit,omitempty"`
	}
	// link is a licence or a source.
	link struct {
		Name     string `json:"name,omitempty"`
		Title    string `json:"title,omitempty"`
		Path     string `json:"path,omitempty"`
		Citation string `json:"citation,omitempty"`
	}
)

// DataPackage returns the datapackage.json of an export's files, which are named <table>.<format>.
func (m *Manifest) DataPackage(files []File) []byte {
	p := dataPackage{Profile: "data-package", Name: identifier(m.URI.Name()), Title: m.Meta.Title, Sample: m.Sample}
	p.Description = strings.Join(meta.Union(m.Warnings(), m.Meta.Description), "\n\n")
	for _, l := range m.Meta.Licenses {
		licence := link{Title: l.Name, Path: address(l.URL)}
		if licence.Path == "" { // A licence needs an address or an identifier.
			licence.Name = identifier(cmp.Or(l.Name, l.URL))
		}
		p.Licenses = append(p.Licenses, licence)
	}
	for _, f := range files {
		r := m.Table(strings.TrimSuffix(f.Name, path.Ext(f.Name))).resource(f)
		if slices.ContainsFunc(p.Resources, func(other resource) bool { return other.Name == r.Name }) {
			r.Name += "-" + store.Sum([]byte(f.Name)).MD5[:8]
		}
		p.Resources = append(p.Resources, r)
	}
	return jsonfile.Text(p)
}

func (t *Table) resource(f File) resource {
	r := resource{
		Name: identifier(f.Name), Path: f.Name, Title: t.Title, Description: t.Description,
		Format: path.Ext(f.Name)[1:], Hash: f.MD5,
	}
	header := func(name string) string { return name }
	if r.Format == "csv" {
		r.Encoding = "utf-8"
		header = func(name string) string { return string(csvcell.Escape([]byte(name))) }
	}
	for _, c := range t.Columns {
		label := c.Label()
		described := field{Name: header(c.Name), Type: fieldType(c.Type), Title: label.Title, Description: label.Description, Unit: label.Unit}
		if described.Type == "datetime" {
			described.Format = "any" // The default would want a T between the date and the time.
		}
		r.Schema.Fields = append(r.Schema.Fields, described)
	}
	for _, name := range t.PrimaryKey {
		r.Schema.PrimaryKey = append(r.Schema.PrimaryKey, header(name))
	}
	for _, o := range t.Origins() {
		title := strings.Join(meta.Union(nil, o.Producer, o.Title), ": ")
		r.Sources = append(r.Sources, link{Title: cmp.Or(title, "Untitled"), Path: address(o.URLMain), Citation: o.CitationFull})
	}
	return r
}

func fieldType(sqlType string) string {
	switch {
	case sqltype.IsInteger(sqlType):
		return "integer"
	case sqltype.IsNumber(sqlType):
		return "number"
	case sqlType == "BOOLEAN" || sqlType == "DATE":
		return strings.ToLower(sqlType)
	case sqlType == "VARCHAR":
		return "string"
	case sqltype.IsTimestamp(sqlType):
		return "datetime"
	}
	return "any"
}

// identifier keeps to the characters that a name may have.
func identifier(text string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune("abcdefghijklmnopqrstuvwxyz0123456789._", r) {
			return r
		}
		return '-'
	}, strings.ToLower(text))
}

// address returns "" for text that the standard does not allow as a URL.
func address(text string) string {
	if !strings.HasPrefix(text, "http") || strings.Contains(text, "..") {
		return ""
	}
	return strings.TrimSpace(text)
}

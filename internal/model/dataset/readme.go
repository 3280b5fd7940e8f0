package dataset

import (
	_ "embed"
	"slices"
	"strings"
	"text/template"

	"github.com/etl/etl/internal/model/meta"
)

//go:embed readme.md.tmpl
var readmeTemplate string

// Readme describes the tables, as CSV files, and their sources in Markdown.
func (m *Manifest) Readme() string {
	escaper := strings.NewReplacer(`\`, `\\`, "|", `\|`, "<", "&lt;", "[", `\[`, "`", "\\`", "*", `\*`)
	origins := m.Origins()
	functions := template.FuncMap{
		"plain":  func(text string) string { return escaper.Replace(strings.Join(strings.Fields(text), " ")) },
		"number": func(o meta.Origin) int { return 1 + slices.Index(origins, o) },
		// One column holds every value of a dimension, so its name stands for them.
		"filled": func(c meta.Column) meta.Column { return c.Filled(func(name string) string { return "(" + name + ")" }) },
	}
	var out strings.Builder
	_ = template.Must(template.New("readme").Funcs(functions).Parse(readmeTemplate)).Execute(&out, m) // It suits every manifest.
	return out.String()
}

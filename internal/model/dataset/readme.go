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

// Readme describes the tables, as files of these formats, and their sources in Markdown.
func (m *Manifest) Readme(formats []string) string {
	escaper := strings.NewReplacer(`\`, `\\`, "|", `\|`, "<", "&lt;", "[", `\[`, "`", "\\`", "*", `\*`)
	origins := m.Origins()
	functions := template.FuncMap{
		"plain":  func(text string) string { return escaper.Replace(strings.Join(strings.Fields(text), " ")) },
		"number": func(o meta.Origin) int { return 1 + slices.Index(origins, o) },
		"files":  func(table string) string { return table + "." + strings.Join(formats, ", "+table+".") },
		"hasCSV": func() bool { return slices.Contains(formats, "csv") },
	}
	var out strings.Builder
	_ = template.Must(template.New("readme").Funcs(functions).Parse(readmeTemplate)).Execute(&out, m) // It suits every manifest.
	return out.String()
}

package dataset

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Readme describes the tables, as CSV files, and their sources in Markdown.
func (m *Manifest) Readme() string {
	var out strings.Builder
	escaper := strings.NewReplacer(`\`, `\\`, "|", `\|`, "<", "&lt;", "[", `\[`, "`", "\\`", "*", `\*`)
	plain := func(text string) string { return escaper.Replace(strings.Join(strings.Fields(text), " ")) }
	paragraph := func(text string) {
		if text != "" {
			out.WriteString(text + "\n\n")
		}
	}
	paragraph("# " + plain(cmp.Or(m.Meta.Title, m.URI.Name())))
	if m.Sample {
		paragraph("**Sample data: these numbers are made up. Do not cite or publish them.**")
	}
	if !m.Meta.Redistributable() {
		paragraph("**The terms of a source do not allow this data to be passed on.**")
	}
	paragraph(plain(m.Meta.Description))

	origins := m.Origins()
	for _, t := range m.Tables {
		paragraph("## " + plain(t.Name) + ".csv")
		paragraph(fmt.Sprintf("Rows: %d. Text that a spreadsheet would take for a formula starts with an added apostrophe.", t.Rows))
		out.WriteString("| Column | Title | Unit | Sources |\n|---|---|---|---|\n")
		for _, c := range t.Columns {
			var sources []string
			for _, origin := range c.Meta.Origins {
				sources = append(sources, strconv.Itoa(1+slices.Index(origins, origin)))
			}
			// One column holds every value of a dimension, so its name stands for them.
			described := c.Meta.Filled(func(dimension string) string { return "(" + dimension + ")" })
			unit := *cmp.Or(described.Unit, new(""))
			fmt.Fprintf(&out, "| %s | %s | %s | %s |\n", plain(c.Name), plain(described.Title), plain(unit), strings.Join(sources, ", "))
		}
		out.WriteString("\n")
	}
	paragraph("## Sources")
	for i, o := range origins {
		fmt.Fprintf(&out, "%d. %s: %s\n", i+1, plain(o.Producer), plain(o.Title))
		for _, fact := range [][2]string{
			{"Citation", o.CitationFull}, {"Address", o.URLMain}, {"Accessed", o.DateAccessed},
			{"Licence", o.License.Name + " " + o.License.URL},
		} {
			if text := plain(fact[1]); text != "" {
				fmt.Fprintf(&out, "   - %s: %s\n", fact[0], text)
			}
		}
	}
	return out.String()
}

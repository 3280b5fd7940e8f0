package scaffold

import (
	"embed"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"go.yaml.in/yaml/v3"

	"github.com/etl/etl/internal/platform/jsonfile"
)

//go:embed templates
var templates embed.FS

// render fills in a template. Only templates of SQL need ident, which quotes a name.
func render[T any](name string, data T, ident func(string) string) (string, error) {
	all := template.Must(template.New("").Funcs(template.FuncMap{
		"ident": ident, "scalar": scalar, "quoted": jsonfile.Quote, "list": list, "plain": plain, "readOption": readOption,
		"names": names, "join": strings.Join, "concat": slices.Concat[[]field],
	}).ParseFS(templates, "templates/*"))
	var text strings.Builder
	err := all.ExecuteTemplate(&text, name, data)
	return text.String(), err
}

// scalar writes text as one line of YAML.
func scalar(text string) string {
	plain, _ := yaml.Marshal([]string{text}) // a string always encodes
	if string(plain) == "- "+text+"\n" && !strings.ContainsAny(text, "[]{},") {
		return text
	}
	return jsonfile.Quote(text)
}

func list(items []string) string {
	written := make([]string, len(items))
	for i, item := range items {
		written[i] = scalar(item)
	}
	return "[" + strings.Join(written, ", ") + "]"
}

// readOption turns key=value into a line of YAML. Anything else is one already.
func readOption(option string) string {
	switch key, value, found := strings.Cut(option, "="); {
	case !found || strings.Contains(key, ":"):
		return option
	case regexp.MustCompile(`^(\d+|\[.*\]|\{.*\})$`).MatchString(value):
		return key + ": " + value
	case key == "missing":
		return key + ": " + list([]string{value})
	default:
		return key + ": " + scalar(value)
	}
}

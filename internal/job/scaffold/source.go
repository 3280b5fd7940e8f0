package scaffold

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/sdmxquery"
	"github.com/etl/etl/internal/platform/download"
	"github.com/etl/etl/internal/platform/workspace"
	"github.com/etl/etl/internal/sdmx/rest"
	"github.com/etl/etl/internal/tabular"
)

// source is where a new dataset comes from.
type source struct {
	ext      string
	url      string
	provider *rest.Client // nil unless it is SDMX
	query    sdmxquery.Query
}

func (r Request) source(providers map[string]workspace.Provider) (s source, err error) {
	address := r.URL
	if strings.Contains(r.SDMX, "://") {
		address = r.SDMX
	}
	if s.provider, s.query, err = rest.ParseURL(address, providers); err != nil {
		return s, err
	}
	switch id, flow, _ := strings.Cut(r.SDMX, "/"); {
	case s.provider != nil:
	case r.SDMX != "" && address == r.SDMX:
		return s, fmt.Errorf("%s is no data address of a known provider; add the provider to etl.yml, or give PROVIDER/FLOW",
			download.Shown(address))
	case r.SDMX != "" && flow == "":
		return s, fmt.Errorf("--sdmx takes PROVIDER/FLOW, such as ESTAT/une_rt_a; 'etl sdmx flows %s WORD' finds a flow", id)
	case r.SDMX != "":
		s.query = sdmxquery.Query{Dataflow: flow}.Split()
		if s.provider, err = rest.Open(id, providers, workspace.Provider{}, nil); err != nil {
			return s, err
		}
	case r.Key != "":
		return s, errors.New("--key is for SDMX queries")
	case r.File != "":
		if info, err := os.Stat(r.File); err != nil {
			return s, fmt.Errorf("--file: %w", err)
		} else if info.IsDir() {
			return s, fmt.Errorf("--file: %s is a folder; give one file, or a zip of several", r.File)
		}
		return source{ext: extension(filepath.Base(r.File))}, nil
	default:
		return downloadSource(r.URL)
	}
	s.ext = "sdmx"
	if r.Key != "" {
		s.query.Key, err = sdmxquery.ParseKey(r.Key)
	}
	return s, cmp.Or(err, s.query.Check())
}

func downloadSource(address string) (source, error) {
	u, err := url.Parse(regexp.MustCompile(`\$\{\w+\}`).ReplaceAllString(address, "x"))
	if err != nil || u.Host == "" {
		return source{}, errors.New("--url takes an address that starts with https://; for a file on this machine use --file")
	}
	// The descriptor is committed, and its origin is published.
	secretParameter := regexp.MustCompile(`(?i)(^|&)[\w-]*(api[_-]?key|token|secret|password|signature)=`)
	hasSecret := u.User != nil || secretParameter.MatchString(u.RawQuery)
	if hasSecret && !strings.Contains(address, "${") {
		return source{}, errors.New("that address holds a secret, which would be committed; " +
			"write ${NAME} in its place, in single quotes, and set NAME in the environment")
	}
	ext := extension(path.Base(u.Path))
	format := strings.ToLower(u.Query().Get("format"))
	packed := ext == "zip" || ext == "gz"
	if !packed && slices.Contains(tabular.Extensions(), format) {
		ext = format
	}
	if slices.Contains([]string{"php", "asp", "aspx", "ashx", "jsp"}, ext) {
		ext = ""
	}
	return source{ext: ext, url: address}, nil
}

// extension is what a file's name says of its format, or "".
func extension(name string) string {
	known := strings.Join(tabular.Extensions(), "|")
	m := regexp.MustCompile(`\.((?:(?:txt|` + known + `)\.gz)|[a-z][a-z0-9]*)$`).FindStringSubmatch(strings.ToLower(name))
	if m == nil {
		return ""
	}
	return m[1]
}

// scalar writes text as one line of YAML.
func scalar(text string) string {
	plain, _ := yaml.Marshal([]string{text}) // a string always encodes
	if string(plain) == "- "+text+"\n" && !strings.ContainsAny(text, "[]{},") {
		return text
	}
	return quoted(text)
}

func quoted(text string) string {
	var out strings.Builder
	enc := json.NewEncoder(&out)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(text) // a string always encodes
	return strings.TrimSpace(out.String())
}

func list(items []string) string {
	written := make([]string, len(items))
	for i, item := range items {
		written[i] = scalar(item)
	}
	return "[" + strings.Join(written, ", ") + "]"
}

// descriptor writes the snapshot's descriptor, without a pin.
func (r Request) descriptor(u dag.URI, s source, title string) string {
	producer, page := strings.ToUpper(u.Namespace()), ""
	if s.provider != nil {
		producer, page = s.provider.Name, s.provider.Website
	} else if len(producer) > 4 {
		producer = words(u.Namespace())
	}
	text := "meta:\n"
	if r.Private {
		text += "  is_public: false\n"
	}
	text += "  # Every chart and download cites this. 'etl check' lists what is still empty.\n  origin:\n"
	field := func(key, value string) {
		text += strings.TrimRight("    "+key+": "+value, " ") + "\n"
	}
	field("producer", scalar(cmp.Or(r.Producer, producer)))
	field("title", scalar(title))
	field("citation_full", "")
	field("url_main", page)
	if s.url != "" && !strings.Contains(s.url, "${") {
		field("url_download", scalar(s.url))
	}
	field("date_published", "")
	field("date_accessed", "")
	field("license", `{name: "", url: ""}`)
	switch q := s.query; {
	case s.provider != nil:
		text += "source:\n  sdmx:\n"
		for _, f := range [][2]string{
			{"provider", s.provider.ID}, {"dataflow", q.Dataflow}, {"agency", q.Agency}, {"version", q.Version}, {"key", q.Key.Text},
		} {
			if f[1] != "" {
				field(f[0], scalar(f[1]))
			}
		}
		if len(q.Key.Codes) > 0 {
			field("key", "")
		}
		for _, dimension := range slices.Sorted(maps.Keys(q.Key.Codes)) {
			field("  "+scalar(dimension), list(q.Key.Codes[dimension]))
		}
		if len(q.Params) > 0 {
			field("params", "")
		}
		for _, name := range slices.Sorted(maps.Keys(q.Params)) {
			field("  "+scalar(name), scalar(q.Params[name]))
		}
	case strings.Contains(s.url, "${"):
		text += "source:\n  url: " + scalar(s.url) + "\n"
	}
	if len(r.Read) > 0 {
		text += "read:\n"
	}
	for _, option := range r.Read {
		if key, value, found := strings.Cut(option, "="); found && !strings.Contains(key, ":") {
			switch {
			case regexp.MustCompile(`^(\d+|\[.*\]|\{.*\})$`).MatchString(value):
			case key == "missing":
				value = list([]string{value})
			default:
				value = scalar(value)
			}
			option = key + ": " + value
		}
		text += "  " + option + "\n"
	}
	if u.Version() == dag.Latest && r.File == "" {
		text += "autoupdate: {name: " + scalar(strings.ReplaceAll(u.Namespace()+"-"+u.Name(), "_", "-")) + "}\n"
	}
	return text
}

// words turns a short name into a first guess at a title.
func words(name string) string {
	text := []rune(strings.Join(strings.FieldsFunc(name, func(r rune) bool { return r == '_' || r == '-' }), " "))
	if len(text) == 0 {
		return name
	}
	return strings.ToUpper(string(text[:1])) + string(text[1:])
}

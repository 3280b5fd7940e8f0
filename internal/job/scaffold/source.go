package scaffold

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/sdmxquery"
	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/download"
	"github.com/etl/etl/internal/platform/weblink"
	"github.com/etl/etl/internal/platform/workspace"
	"github.com/etl/etl/internal/sdmx/rest"
	"github.com/etl/etl/internal/tabular"
)

// source is where a new dataset comes from.
type source struct {
	ext      string
	URL      string
	Secret   bool         // the URL takes a part from the environment
	Provider *rest.Client // nil unless it is SDMX
	Query    sdmxquery.Query
}

func (r Request) source(providers map[string]workspace.Provider) (s source, err error) {
	address := r.URL
	if strings.Contains(r.SDMX, "://") {
		address = r.SDMX
	}
	if s.Provider, s.Query, err = rest.ParseURL(address, providers); err != nil {
		return s, err
	}
	switch id, flow, _ := strings.Cut(r.SDMX, "/"); {
	case s.Provider != nil:
	case r.SDMX != "" && address == r.SDMX:
		return s, fmt.Errorf("%s is no data address of a known provider; add the provider to etl.yml, or give PROVIDER/FLOW",
			download.Shown(address))
	case r.SDMX != "" && flow == "":
		return s, fmt.Errorf("--sdmx takes PROVIDER/FLOW, such as ESTAT/une_rt_a; 'etl sdmx flows %s WORD' finds a flow", id)
	case r.SDMX != "":
		s.Query = sdmxquery.Query{Dataflow: flow}.Split()
		if s.Provider, err = rest.Open(id, providers, workspace.Provider{}, nil); err != nil {
			return s, err
		}
	case r.Key != "" || len(r.Params) > 0:
		return s, errors.New("--key and --param are for SDMX queries")
	case r.File != "":
		if info, err := os.Stat(r.File); err != nil {
			return s, fmt.Errorf("--file: %w", err)
		} else if info.IsDir() {
			return s, fmt.Errorf("--file: %s is a folder; give one file, or a zip of several", r.File)
		}
		return source{ext: extension(filepath.Base(r.File))}, nil
	default:
		s, err = downloadSource(r.URL)
		if r.Link != "" {
			s.ext = extension(strings.TrimSuffix(r.Link, "$")) // The address is that of a web page.
		} else if r.Body != "" && !slices.Contains(tabular.Extensions(), s.ext) {
			s.ext = "json"
		}
		return s, err
	}
	s.ext = "sdmx"
	if r.Key != "" {
		s.Query.Key, err = sdmxquery.ParseKey(r.Key)
	}
	return s, cmp.Or(err, s.Query.AddParams(r.Params), s.Query.Check())
}

func downloadSource(address string) (source, error) {
	u, err := url.Parse(regexp.MustCompile(`\$\{\w+\}`).ReplaceAllString(address, "x"))
	if err != nil || u.Host == "" {
		return source{}, errors.New("--url takes an address that starts with https://; for a file on this machine use --file")
	}
	// The descriptor is committed, and its origin is published.
	hasSecret := weblink.HoldsSecret(u)
	fromEnvironment := strings.Contains(address, "${")
	if hasSecret && !fromEnvironment {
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
	return source{ext: ext, URL: address, Secret: fromEnvironment}, nil
}

// extension is what a file's name says of its format, or "".
func extension(name string) string {
	known := strings.Join(tabular.Extensions(), "|")
	return strings.TrimPrefix(regexp.MustCompile(`\.((txt|`+known+`)\.gz|[a-z][a-z0-9]*)$`).FindString(strings.ToLower(name)), ".")
}

// descriptor returns the snapshot's descriptor, without a pin.
func (r Request) descriptor(u dag.URI, s source) (*snapshot.Descriptor, error) {
	producer := strings.ToUpper(u.Namespace())
	if s.Provider != nil {
		producer = s.Provider.Name
	} else if len(producer) > 4 {
		producer = asTitle(u.Namespace())
	}
	r.Producer, r.Title = cmp.Or(r.Producer, producer), cmp.Or(r.Title, asTitle(u.Name()))
	job := ""
	if u.Version() == dag.Latest && r.File == "" {
		job = strings.ReplaceAll(u.Namespace()+"-"+u.Name(), "_", "-")
	}
	text, err := render("descriptor.dvc.tmpl", struct {
		Request
		From source
		Job  string
	}{r, s, job}, nil)
	if err != nil {
		return nil, err
	}
	if text, err = r.withRequestKeys(text); err != nil {
		return nil, err
	}
	return snapshot.Parse(u.Source(), []byte(text))
}

// asTitle turns a short name into a first guess at a title.
func asTitle(name string) string {
	text := []rune(strings.Join(strings.FieldsFunc(name, func(r rune) bool { return r == '_' || r == '-' }), " "))
	if len(text) == 0 {
		return name
	}
	return strings.ToUpper(string(text[:1])) + string(text[1:])
}

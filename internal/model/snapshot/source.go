package snapshot

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/etl/etl/internal/model/sdmxquery"
	"github.com/etl/etl/internal/platform/download"
)

// Source says how a snapshot is pulled.
type Source struct {
	SDMX             *SDMXSource       `yaml:"sdmx" doc:"A query to an SDMX provider. The snapshot's extension must be .sdmx."`
	URL              string            `yaml:"url" doc:"An address to download. ${NAME} is a secret from the environment."`
	Headers          map[string]string `yaml:"headers" doc:"Headers of the request for url or origin.url_download. ${NAME} is a secret from the environment."`
	Pages            *Pages            `yaml:"pages" doc:"How the API gives its next page. All pages are pinned together, and read as one table."`
	Link             string            `yaml:"link" doc:"A regular expression. The address is then a web page, and the file is its one link that matches."`
	Body             Body              `yaml:"body" doc:"Sent by POST, as JSON. ${NAME} is a secret from the environment."`
	AllowPartial     bool              `yaml:"allow_partial" doc:"Accept a reply that says it is only a part of the data."`
	AllowFewerRows   bool              `yaml:"allow_fewer_rows" doc:"Accept a pull that lost over 10% of its rows."`
	AllowLostColumns bool              `yaml:"allow_lost_columns" doc:"Accept a pull that lost a column or a table."`
	AllowUnreadable  bool              `yaml:"allow_unreadable" doc:"Pin the file without reading it as tables, for a script step."`
}

// SDMXSource is a query and whom to ask.
type SDMXSource struct {
	Provider        string `yaml:"provider" doc:"An id from 'etl sdmx providers'."`
	sdmxquery.Query `yaml:",inline"`
}

func (s Source) check(ext string) error {
	switch {
	case s.SDMX == nil:
		return nil
	case s.URL != "":
		return errors.New("has both sdmx and url; keep one. A provider's address goes under providers in etl.yml")
	case len(s.Headers) > 0:
		return errors.New("has headers beside sdmx; a provider's headers go under providers in etl.yml")
	case ext != "sdmx":
		return fmt.Errorf("is an SDMX query, so the descriptor's name must end in .sdmx.dvc, not .%s.dvc", ext)
	case s.SDMX.Provider == "":
		return errors.New("names no provider; 'etl sdmx providers' lists them")
	}
	if _, delta := s.SDMX.Params["updatedAfter"]; delta {
		return errors.New("has updatedAfter, which gives only changes, and a snapshot must be whole; remove it")
	}
	if err := s.SDMX.Check(); err != nil {
		return fmt.Errorf("is not a valid query: %w", err)
	}
	return nil
}

// Address is the URL to download, or "". A script beside the descriptor comes
// before origin.url_download, but not before source.url.
func (d *Descriptor) Address() string {
	address := strings.TrimSpace(d.Origin().URLDownload)
	// In owid/etl's descriptors it is sometimes a file name or a note.
	if !strings.Contains(address, "://") && !strings.HasPrefix(address, "${") {
		address = ""
	}
	return cmp.Or(d.Source.URL, address)
}

// SourceHash identifies the query, without a provider's base address or any
// secret. It is empty where the descriptor holds none. Pins store it, so what
// goes into it must not change.
func (d *Descriptor) SourceHash() string {
	var lines []string
	switch s := d.Source; {
	case s.SDMX != nil:
		lines = []string{"sdmx " + strings.ToUpper(s.SDMX.Provider) + " " + s.SDMX.String()}
	case d.Address() != "":
		lines = []string{"url " + download.Shown(d.Address())}
		for name, value := range s.Headers {
			name = strings.ToLower(name)
			if !strings.Contains(value, "${") && !slices.Contains([]string{"authorization", "cookie", "user-agent"}, name) {
				lines = append(lines, "header "+name+": "+value)
			}
		}
		if s.Pages != nil {
			lines = append(lines, "pages "+s.Pages.String())
		}
		if s.Link != "" {
			lines = append(lines, "link "+s.Link)
		}
		if s.Body != "" {
			lines = append(lines, "body "+string(s.Body))
		}
	default:
		return ""
	}
	slices.Sort(lines)
	sum := sha256.Sum256([]byte(strings.Join(lines, "\n")))
	return hex.EncodeToString(sum[:16])
}

// OtherQuery reports whether the pin was pulled with a query that has since been edited.
func (d *Descriptor) OtherQuery() bool {
	pin := d.Pin()
	return pin != nil && pin.SourceHash != "" && d.SourceHash() != "" && pin.SourceHash != d.SourceHash()
}

// Frozen reports whether d is a dated version pinned to real data, which only --force changes.
func (d *Descriptor) Frozen() bool {
	return d.URI.Version() != "latest" && d.Pin() != nil && !d.Pin().Sample
}

// NeedsPull reports whether the pin cannot be built from, and why.
func (d *Descriptor) NeedsPull() (why string, needed bool) {
	switch {
	case d.Pin() == nil:
		return "not pinned yet", true
	case d.OtherQuery():
		return "its source changed since it was pinned", true
	}
	return "", false
}

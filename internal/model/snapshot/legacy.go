package snapshot

import (
	"cmp"

	"github.com/etl/etl/internal/model/meta"
)

// Legacy holds the keys that owid/etl's descriptors had before origin.
type Legacy struct {
	LegacySource      `yaml:",inline"`
	Source            LegacySource `yaml:"source"`
	SourceName        string       `yaml:"source_name"`
	SourcePublishedBy string       `yaml:"source_published_by"`
	LicenseName       string       `yaml:"license_name"`
	LicenseURL        string       `yaml:"license_url"`
}

// LegacySource is found both under meta.source and directly under meta.
type LegacySource struct {
	Name            string `yaml:"name"`
	Description     string `yaml:"description"`
	URL             string `yaml:"url"`
	SourceDataURL   string `yaml:"source_data_url"`
	OwidDataURL     string `yaml:"owid_data_url"`
	DateAccessed    string `yaml:"date_accessed"`
	PublicationDate string `yaml:"publication_date"`
	PublicationYear string `yaml:"publication_year"`
	PublishedBy     string `yaml:"published_by"`
}

func (l Legacy) origin() meta.Origin {
	s := l.Source
	return meta.Origin{
		Producer:      cmp.Or(s.Name, l.SourceName),
		Title:         l.Name,
		Description:   cmp.Or(l.Description, s.Description),
		CitationFull:  cmp.Or(s.PublishedBy, l.SourcePublishedBy),
		URLMain:       cmp.Or(s.URL, l.URL),
		URLDownload:   cmp.Or(s.SourceDataURL, l.SourceDataURL),
		DateAccessed:  cmp.Or(s.DateAccessed, l.DateAccessed),
		DatePublished: cmp.Or(s.PublicationDate, l.PublicationDate, s.PublicationYear, l.PublicationYear),
	}
}

// Package meta is the metadata of datasets, tables and columns, with owid/etl's field names.
package meta

import (
	"slices"

	"github.com/etl/etl/internal/platform/weblink"
)

// Origin is where data came from.
type Origin struct {
	Producer            string  `yaml:"producer" json:"producer,omitempty" doc:"Who made the data."`
	Title               string  `yaml:"title" json:"title,omitempty" doc:"The producer's name for it."`
	Description         string  `yaml:"description" json:"description,omitempty"`
	TitleSnapshot       string  `yaml:"title_snapshot" json:"title_snapshot,omitempty" doc:"The name of this file, if it is part of a larger product."`
	DescriptionSnapshot string  `yaml:"description_snapshot" json:"description_snapshot,omitempty"`
	CitationFull        string  `yaml:"citation_full" json:"citation_full,omitempty" doc:"How the producer asks to be cited."`
	Attribution         string  `yaml:"attribution" json:"attribution,omitempty"`
	AttributionShort    string  `yaml:"attribution_short" json:"attribution_short,omitempty"`
	VersionProducer     string  `yaml:"version_producer" json:"version_producer,omitempty"`
	URLMain             string  `yaml:"url_main" json:"url_main,omitempty" doc:"The page about the data."`
	URLDownload         string  `yaml:"url_download" json:"url_download,omitempty" doc:"Where the file is pulled from, unless source or a script says otherwise."`
	DateAccessed        string  `yaml:"date_accessed" json:"date_accessed,omitempty" doc:"Written by etl when the pin changes."`
	DatePublished       string  `yaml:"date_published" json:"date_published,omitempty" doc:"Moved on by etl when a latest snapshot gets a new release."`
	License             License `yaml:"license" json:"license,omitzero"`
}

// License gives the terms of use.
type License struct {
	Name string `yaml:"name" json:"name,omitempty"`
	URL  string `yaml:"url" json:"url,omitempty"`
}

// Publishable returns the origin with nothing in its addresses that may be a secret.
func (o Origin) Publishable() Origin {
	o.URLMain, o.URLDownload = weblink.Publishable(o.URLMain), weblink.Publishable(o.URLDownload)
	o.License = o.License.Publishable()
	return o
}

// Publishable returns the licence with nothing in its address that may be a secret.
func (l License) Publishable() License {
	l.URL = weblink.Publishable(l.URL)
	return l
}

// Union appends to list, without changing it, those of more that it lacks.
func Union[T comparable](list []T, more ...T) []T {
	list = slices.Clip(list)
	var zero T
	for _, item := range more {
		if item != zero && !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

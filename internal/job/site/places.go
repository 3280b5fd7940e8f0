package site

import (
	"context"
	"slices"

	"github.com/etl/etl/internal/executor/sqlstep/regions"
	"github.com/etl/etl/internal/platform/duck"
)

// place is what the picker, the map and the ranking know of a region. places.js reads it.
type place struct {
	Name    string   `json:"name"`
	Country bool     `json:"country"`
	Alpha3  string   `json:"alpha3"`
	Codes   []string `json:"codes"`
	Aliases []string `json:"aliases"`
}

// holdsPlaces reports whether the table is a list of regions as the SQL helpers read it, and may be published.
func (job *tableJob) holdsPlaces() bool {
	lacks := func(name string) bool { return job.t.Column(name) == nil }
	notList := func(name string) bool { return lacks(name) || job.t.Column(name).Type != "VARCHAR[]" }
	return job.t.Name == regions.RegionsTable && !job.e.Withheld &&
		!slices.ContainsFunc([]string{"name", "region_type", "code", "iso_alpha2", "iso_alpha3", "continent"}, lacks) &&
		!slices.ContainsFunc([]string{"aliases", "member_of", "successors"}, notList)
}

func (job *tableJob) readPlaces(ctx context.Context, conn *duck.Conn) error {
	atlas, err := regions.LoadAtlas(ctx, conn, duck.ReadParquet(job.path))
	for _, r := range atlas.Regions {
		job.Places = append(job.Places, place{r.Name, r.Type == "country", r.Alpha3, r.Codes, r.Aliases})
	}
	return err
}

// places writes the newest version of the regions, or null where the workspace has none.
func (w *writer) places() error {
	var newest []place
	version := ""
	for _, e := range w.datasets() {
		for i := range e.Tables {
			places := w.data[&e.Tables[i]].Places
			if places != nil && e.URI.Version() >= version {
				newest, version = places, e.URI.Version()
			}
		}
	}
	return w.out.put("places.json", toJSON(newest))
}

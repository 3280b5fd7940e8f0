package site

import (
	"context"
	"slices"

	"github.com/etl/etl/internal/executor/sqlstep/regions"
	"github.com/etl/etl/internal/platform/duck"
)

const placesFile = "places.json"

// place is what the picker, the map and the ranking know of a region. places.js reads it.
type place struct {
	Name    string   `json:"name"`
	Country bool     `json:"country"`
	Alpha3  string   `json:"alpha3"`
	Codes   []string `json:"codes"`
	Aliases []string `json:"aliases"`
}

// holdsPlaces reports whether the table is a list of regions as the SQL helpers read it, and may be published.
func (t *table) holdsPlaces() bool {
	lacks := func(name string) bool { return t.t.Column(name) == nil }
	notList := func(name string) bool { return lacks(name) || t.t.Column(name).Type != "VARCHAR[]" }
	return t.t.Name == regions.RegionsTable && !t.e.Withheld &&
		!slices.ContainsFunc([]string{"name", "region_type", "code", "iso_alpha2", "iso_alpha3", "continent"}, lacks) &&
		!slices.ContainsFunc([]string{"aliases", "member_of", "successors"}, notList)
}

func (t *table) readPlaces(ctx context.Context, conn *duck.Conn, path string) error {
	atlas, err := regions.LoadAtlas(ctx, conn, duck.ReadParquet(path))
	t.Places = nil
	for _, r := range atlas.Regions {
		t.Places = append(t.Places, place{r.Name, r.Type == "country", r.Alpha3, r.Codes, r.Aliases})
	}
	return err
}

// places holds the newest version of the regions, or null where the workspace has none.
func (w *writer) places() file {
	var newest []place
	version := ""
	for _, t := range w.tables {
		if t.Places != nil && t.e.URI.Version() >= version {
			newest, version = t.Places, t.e.URI.Version()
		}
	}
	return file{placesFile, func() ([]byte, error) { return toJSON(newest), nil }}
}

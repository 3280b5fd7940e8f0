package site

import "strings"

// hit is a line of the search index.
type hit struct {
	Title   string `json:"title"`
	Page    string `json:"page"`
	Dataset int    `json:"dataset"` // the line of its dataset, which for a dataset is its own
	Detail  string `json:"detail"`
	Words   string `json:"words"`
	Updated string `json:"updated,omitempty"`
	Due     string `json:"due,omitempty"`
	Stale   bool   `json:"stale,omitempty"`
	Sample  bool   `json:"sample,omitempty"`
}

func searchIndex(views []*datasetView) []hit {
	hits := []hit{}
	for _, v := range views {
		own := len(hits)
		words := []string{v.URI.Path(), credit(v.Sources)}
		for _, o := range v.Sources {
			words = append(words, o.AttributionShort)
		}
		words = append(words, shorten(v.Meta.Description, 300))
		hits = append(hits, hit{v.Name(), link("", v.Page()), own, v.URI.Path(), strings.Join(words, " "),
			longDate(v.Updated), v.Due, v.OutOfDate, v.Sample})
		for _, ind := range v.Indicators {
			hits = append(hits, hit{Title: ind.Meta.Title, Page: link("", ind.Page), Dataset: own,
				Detail: shorten(ind.Meta.DescriptionShort, 200), Words: ind.Column + " " + ind.Unit()})
		}
	}
	return hits
}

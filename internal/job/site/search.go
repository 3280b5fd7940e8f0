package site

import (
	"slices"
	"strings"
)

const searchFile = "search.json"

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
	Failed  bool   `json:"failed,omitempty"`
	Partly  bool   `json:"partly,omitempty"` // only some of its inputs are samples
	Sample  bool   `json:"sample,omitempty"`

	Column   string   `json:"column,omitempty"`
	About    string   `json:"about,omitempty"`    // its long descriptions
	Ditto    bool     `json:"ditto,omitempty"`    // About is that of the line before, as it mostly is among breakdowns
	Entities []string `json:"entities,omitempty"` // of a dataset's indicators
}

// search takes the views of all that are listed.
func (w *writer) search(views []*datasetView) file {
	return file{searchFile, func() ([]byte, error) { return toJSON(searchIndex(views, w.markdown)), nil }}
}

func searchIndex(views []*datasetView, text *markdown) []hit {
	hits := []hit{}
	for _, v := range views {
		own := len(hits)
		words := []string{v.URI.Path(), credit(v.Sources)}
		for _, o := range v.Sources {
			words = append(words, o.AttributionShort)
		}
		line := hit{
			Title: v.Name(), Page: link("", v.Page()), Dataset: own, Detail: v.URI.Path(), Words: strings.Join(words, " "),
			Updated: longDate(v.Updated), Due: v.Due, Stale: v.OutOfDate, Sample: v.Sample,
			Failed: len(v.Failures) > 0, Partly: v.PartlySample(),
		}
		line.About, line.Entities = contentsOf(v)
		line.About = text.plain(line.About) // The addresses of links are no words, and may hold a key.
		hits = append(hits, line)
		previous := ""
		for _, ind := range v.Indicators {
			m := ind.Meta
			line := hit{Title: m.Title, Page: link("", ind.Page), Dataset: own, Detail: shorten(text.plain(m.DescriptionShort), 200),
				Column: ind.Column, Words: ind.Column + " " + ind.Unit()}
			texts := []string{m.DescriptionShort, m.Description, m.DescriptionFromProducer, m.DescriptionProcessing}
			about := strings.Join(append(texts, m.DescriptionKey...), "\n\n")
			line.Ditto = about == previous
			if !line.Ditto {
				line.About = text.plain(about)
			}
			hits, previous = append(hits, line), about
		}
	}
	return hits
}

// contentsOf gives a dataset's description with its columns, and its entities.
// Columns that are indicators have lines of their own, and would make each of the others match too.
func contentsOf(v *datasetView) (about string, entities []string) {
	texts := []string{v.Meta.Description}
	charted := map[string]bool{}
	for _, ind := range v.Indicators {
		charted[ind.Column] = true
	}
	for _, t := range v.Tables {
		entities = append(entities, t.Data.Entities...)
		for _, c := range t.Columns {
			if !charted[c.Name] {
				texts = append(texts, c.Name, c.Meta.Title, c.Meta.DescriptionShort)
			}
		}
	}
	slices.Sort(entities)
	return strings.Join(texts, "\n\n"), slices.Compact(entities)
}

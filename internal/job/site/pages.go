package site

import (
	"bytes"
	"cmp"
	"context"
	"html/template"
	"slices"
	"strings"
	"sync"

	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/model/indicator"
	"github.com/etl/etl/internal/model/meta"
	"github.com/etl/etl/internal/platform/parallel"
)

// These keep a long page light, and spare 'etl serve' from reading every value to show it.
const (
	mostFeatured = 20  // datasets with a card on the home page
	mostOnCard   = 4   // indicators on such a card
	mostSparks   = 200 // indicators with a small line and a count of entities on their dataset's page
)

const homeFile = "index.html"

// page is what every template gets.
type page struct {
	Site    *Catalogue
	Title   string
	About   string
	Root    string // the way up to the site's root
	Version string // of the assets
}

type homePage struct {
	page
	Featured, Charted, Others []*datasetView
}

type datasetPage struct {
	page
	*datasetView
	Picture picture
}

type indicatorPage struct {
	page
	*indicatorView
	Dataset  *datasetView
	Siblings []*indicatorView // of the same column
	Trail    template.HTML
	Chart    chart
}

type datasetView struct {
	*entry
	Updated, Due string
	Overdue      bool
	Sources      []meta.Origin
	Tables       []*tableView
	Indicators   []*indicatorView
}

type tableView struct {
	*dataset.Table
	Data   *table
	SaveAs string // the name of a download, which outlives the page's warnings
}

type indicatorView struct {
	indicator.Indicator
	Outline *outline
	Page    string
	Brief   bool // a list shows only its title and unit
	table   *tableView
}

func (w *writer) view(e *entry) (*datasetView, error) {
	var describer indicator.Describer
	v := &datasetView{entry: e, Updated: e.Updated(), Due: e.Due(), Sources: e.Origins()}
	v.Overdue = v.Due != "" && v.Due < w.today
	for _, t := range w.tablesOf[e] {
		shown := &tableView{t.t, t, t.t.Name}
		if e.Sample {
			shown.SaveAs = "SAMPLE-" + t.t.Name
		}
		v.Tables = append(v.Tables, shown)
		dir := t.dir()
		for i, o := range t.Indicators {
			ind, err := describer.Describe(e.Manifest, t.t, o.Selector)
			if err != nil {
				return nil, err
			}
			v.Indicators = append(v.Indicators, &indicatorView{
				Indicator: ind, Outline: &t.Indicators[i], Page: dir + o.Name() + ".html",
				Brief: len(v.Indicators) >= mostSparks, table: shown,
			})
		}
	}
	return v, nil
}

// views describes datasets in the order given.
func (w *writer) views(ctx context.Context, datasets []*entry) ([]*datasetView, error) {
	views := make([]*datasetView, len(datasets))
	return views, parallel.For(ctx, parallel.Cores(), len(views), func(_ context.Context, i int) (err error) {
		views[i], err = w.view(datasets[i])
		return err
	})
}

// listed gives the datasets as the home page and the search list them: those with charts first, and then by name.
func (c *Catalogue) listed() (all, featured []*entry) {
	byName := c.datasets()
	slices.SortStableFunc(byName, func(a, b *entry) int { return cmp.Compare(strings.ToLower(a.Name()), strings.ToLower(b.Name())) })
	charted := slices.DeleteFunc(slices.Clone(byName), func(e *entry) bool { return !e.Charted() })
	return slices.Concat(charted, slices.DeleteFunc(byName, (*entry).Charted)), charted[:min(len(charted), mostFeatured)]
}

// OnCard lists the indicators that the home page shows.
func (v *datasetView) OnCard() []*indicatorView {
	return v.Indicators[:min(len(v.Indicators), mostOnCard)]
}

// span is the first and the last time that has a value, as years or ISO dates.
type span struct{ First, Last string }

// Covers is the time that the dataset's indicators cover together, or nil if it has none.
func (v *datasetView) Covers() (all *span) {
	for _, ind := range v.Indicators {
		if ind.Outline.Values == 0 {
			continue
		}
		own := span{ind.Label(ind.Outline.First), ind.Label(ind.Outline.Last)}
		all = cmp.Or(all, &own)
		all.First = slices.MinFunc([]string{all.First, own.First}, byTime)
		all.Last = slices.MaxFunc([]string{all.Last, own.Last}, byTime)
	}
	return all
}

// home takes the views of all that are listed.
func (w *writer) home(views []*datasetView) file {
	home := homePage{page: w.page(homeFile, "", "Search and download datasets, and chart their indicators.")}
	for _, v := range views {
		switch {
		case !v.Charted():
			home.Others = append(home.Others, v)
		case len(home.Featured) < mostFeatured:
			home.Featured = append(home.Featured, v)
		default:
			home.Charted = append(home.Charted, v)
		}
	}
	return file{homeFile, func() ([]byte, error) { return w.render("home.html", home) }}
}

func (w *writer) page(name, title, about string) page {
	return page{w.Catalogue, title, shorten(w.markdown.plain(about), 200), strings.Repeat("../", strings.Count(name, "/")), w.version}
}

func (w *writer) render(templateName string, data any) ([]byte, error) {
	html := bytes.NewBuffer(make([]byte, 0, 16<<10)) // Most pages fit.
	err := w.templates.ExecuteTemplate(html, templateName, data)
	return html.Bytes(), err
}

func (w *writer) datasetPage(v *datasetView) file {
	return file{v.Page(), func() ([]byte, error) {
		return w.render("dataset.html", datasetPage{w.page(v.Page(), v.Name(), v.Meta.Description), v, draw(v.entry)})
	}}
}

// indicatorPages has a file for each of the dataset's indicators, in their order.
func (w *writer) indicatorPages(v *datasetView) (pages []file) {
	const mostSiblings = 100 // every page of a column would list all the others
	for rest := v.Indicators; len(rest) > 0; {
		first, n := rest[0], 0
		for n < len(rest) && rest[n].table == first.table && rest[n].Column == first.Column {
			n++
		}
		var siblings []*indicatorView
		if n > 1 && n <= mostSiblings {
			siblings = rest[:n]
		}
		sharedTrail := sync.OnceValues(func() (template.HTML, error) { return w.renderTrail(v, first) })
		for _, ind := range rest[:n] {
			pages = append(pages, file{ind.Page, func() ([]byte, error) {
				trail, err := sharedTrail()
				if err != nil {
					return nil, err
				}
				return w.render("indicator.html", indicatorPage{
					page: w.page(ind.Page, ind.Meta.Title, ind.Meta.DescriptionShort), indicatorView: ind,
					Dataset: v, Siblings: siblings, Trail: trail, Chart: chartOf(v, ind),
				})
			}})
		}
		rest = rest[n:]
	}
	return pages
}

// renderTrail renders the trail that all the indicators of a column share.
func (w *writer) renderTrail(v *datasetView, ind *indicatorView) (template.HTML, error) {
	var html strings.Builder
	err := w.templates.ExecuteTemplate(&html, "trail", struct {
		Root    string
		Dataset *datasetView
		Trail   []*stop
	}{w.page(ind.Page, "", "").Root, v, w.trail(v.entry, ind.table.Name, ind.Column)})
	return template.HTML(html.String()), err
}

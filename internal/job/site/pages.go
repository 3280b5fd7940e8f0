package site

import (
	"bytes"
	"cmp"
	"context"
	"html/template"
	"slices"
	"strings"

	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/model/indicator"
	"github.com/etl/etl/internal/model/meta"
	"github.com/etl/etl/internal/platform/parallel"
)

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
	Charted, Others []*datasetView
	Indicators      int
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
	Table    *tableView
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
	Data   *tableData
	SaveAs string // the name of a download, which outlives the page's warnings
}

type indicatorView struct {
	indicator.Indicator
	Outline outline
	Page    string
	table   *tableView
}

func (w *writer) view(e *entry) (*datasetView, error) {
	var describer indicator.Describer
	v := &datasetView{entry: e, Updated: e.Updated(), Due: e.Due(), Sources: e.Origins()}
	v.Overdue = v.Due != "" && v.Due < w.today
	for i := range e.Tables {
		t := &tableView{&e.Tables[i], w.data[&e.Tables[i]], e.Tables[i].Name}
		if e.Sample {
			t.SaveAs = "SAMPLE-" + t.Name
		}
		v.Tables = append(v.Tables, t)
		for _, o := range t.Data.Indicators {
			// Its page is one folder down from the dataset's, so no name can clash with index.html.
			page := tableDir(e, t.Table) + o.Name() + ".html"
			ind, err := describer.Describe(e.Manifest, t.Table, o.Selector)
			if err != nil {
				return nil, err
			}
			v.Indicators = append(v.Indicators, &indicatorView{ind, o, page, t})
		}
	}
	return v, nil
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

func (w *writer) pages(ctx context.Context) (Summary, error) {
	var views []*datasetView
	for _, e := range w.datasets() {
		v, err := w.view(e)
		if err != nil {
			return Summary{}, err
		}
		views = append(views, v)
	}
	slices.SortStableFunc(views, func(a, b *datasetView) int { return cmp.Compare(strings.ToLower(a.Name()), strings.ToLower(b.Name())) })

	summary := Summary{Datasets: len(views)}
	home := homePage{page: w.page("index.html", "", "Search and download datasets, and chart their indicators.")}
	for _, v := range views {
		summary.Indicators, summary.Sample = summary.Indicators+len(v.Indicators), summary.Sample || v.Sample
		if v.Charted() {
			home.Charted = append(home.Charted, v)
		} else {
			home.Others = append(home.Others, v)
		}
	}
	home.Indicators = summary.Indicators
	if err := parallel.Each(ctx, parallel.Cores(), views, w.dataset); err != nil {
		return summary, err
	}
	if err := w.render("home.html", "index.html", home); err != nil {
		return summary, err
	}
	return summary, w.out.put("search.json", toJSON(searchIndex(slices.Concat(home.Charted, home.Others), w.markdown)))
}

func (w *writer) page(name, title, about string) page {
	return page{w.Catalogue, title, shorten(w.markdown.plain(about), 200), strings.Repeat("../", strings.Count(name, "/")), w.version}
}

func (w *writer) render(templateName, name string, data any) error {
	var html bytes.Buffer
	if err := w.templates.ExecuteTemplate(&html, templateName, data); err != nil {
		return err
	}
	return w.out.put(name, html.Bytes())
}

func (w *writer) dataset(ctx context.Context, v *datasetView) error {
	const mostSiblings = 100 // every page of a column would list all the others
	for rest := v.Indicators; len(rest) > 0 && ctx.Err() == nil; {
		first, n := rest[0], 0
		for n < len(rest) && rest[n].table == first.table && rest[n].Column == first.Column {
			n++
		}
		trail, err := w.renderTrail(v, first)
		if err != nil {
			return err
		}
		for _, ind := range rest[:n] {
			p := indicatorPage{
				page: w.page(ind.Page, ind.Meta.Title, ind.Meta.DescriptionShort), indicatorView: ind, Dataset: v, Table: ind.table,
				Trail: trail, Chart: chartOf(v, ind),
			}
			if n > 1 && n <= mostSiblings {
				p.Siblings = rest[:n]
			}
			if err := w.render("indicator.html", ind.Page, p); err != nil {
				return err
			}
		}
		rest = rest[n:]
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return w.render("dataset.html", v.Page(), datasetPage{w.page(v.Page(), v.Name(), v.Meta.Description), v, draw(v.entry)})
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

package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/etl/etl/internal/testkit"
	"github.com/etl/etl/internal/testkit/browser"
)

const (
	covidPages = "datasets/grapher/covid/latest/cases_deaths/cases_deaths/"
	ratesPages = "datasets/grapher/demo/latest/rates/"
	settled    = `document.getElementById("figure")?.ariaBusy === "false"`
)

// saved clicks on a button, and gives the name and the type of the file that it saves.
func saved(button string) string {
	return `new Promise(done => {
		let type;
		URL.createObjectURL = file => { type = file.type; return "" };
		HTMLAnchorElement.prototype.click = function () { done(this.download + " " + type) };
		byId("` + button + `").click() })`
}

// enter fills a field in, as its own picker would.
func enter(b *browser.Browser, id, value string) {
	b.Text(fmt.Sprintf(`Object.assign(byId(%q), {value: %q}).dispatchEvent(new Event("change"))`, id, value))
	b.Wait(settled)
}

func TestBrowserMapsRanksAndFinds(t *testing.T) {
	t.Parallel()
	b := openBrowser(t)
	dir := shipped(t)
	etl(t, dir, "run", covid)
	home := publishSite(t, dir)
	query := func(sql string) []string {
		return strings.Split(strings.TrimSpace(etl(t, dir, "query", "--format", "csv", sql).stdout), "\n")[1:]
	}

	for words, want := range map[string]string{
		"covid deaths per milion":              "deaths_per_million",
		"number of covid deaths per million":   "deaths_per_million",
		"please show weekly death":             "weekly_deaths.html",
		"total_cases":                          "/total_cases.html",
		"total cases in Germany and in the UK": "/total_cases.html?entity=Germany&entity=United+Kingdom",
		"iso_alpha3":                           "/regions/index.html",
	} {
		b.Visit(home + "?q=" + words)
		b.Wait(`byId("found").textContent`)
		if first := b.Text(`document.querySelector("#results a")?.href`); !strings.Contains(first, want) {
			t.Errorf("%q finds %s first, not %s", words, first, want)
		}
	}

	b.Visit(home + covidPages + "total_cases.html?entity=")
	b.Wait(settled)
	b.Click("#find")
	b.Type("UK" + browser.Enter + "us" + browser.Enter + "deu" + browser.Enter)
	b.Wait(drawnLabels + ` === "United Kingdom|United States|Germany"`)
	sameLines(t, b.Text(saved("download")), "SAMPLE-total-confirmed-cases.csv text/csv")
	sameLines(t, b.Text(`performance.getEntriesByType("resource").some(r => r.name.includes("shapes"))`), "false")

	day := query(`SELECT max(date) - 40 FROM grapher.cases_deaths`)[0]
	earlier := query(`SELECT max(date) - 90 FROM grapher.cases_deaths`)[0]
	b.Click("#show-map")
	b.Wait(settled)
	enter(b, "to-field", day)
	b.Text(`byId("map").focus()`)
	for range 5 {
		if !strings.HasPrefix(b.Text(`byId("map-value").textContent`), "Germany") {
			b.Type("g")
		}
	}
	value := query(`SELECT total_cases FROM grapher.cases_deaths WHERE country = 'Germany' AND date = '` + day + `'`)[0]
	if got := b.Text(`document.querySelector("#map-value data").value`); !samePoint(","+got, ","+value) {
		t.Errorf("the map has %s for Germany, and the table %s", got, value)
	}
	const fill = `document.querySelector('#map [data-name="%s"]').getAttribute("fill") === "#d9dce1"`
	sameLines(t, b.Text(fmt.Sprintf("["+fill+","+fill+"]", "Germany", "Mongolia")), "false,true")
	sameLines(t, b.Text(saved("image")), "SAMPLE-total-confirmed-cases.png image/png")

	b.Click("#show-ranking")
	b.Wait(settled)
	const countries = `[...document.querySelector("#ranking tbody").rows].slice(1, 9)
		.map(row => row.cells[0].textContent + "," + row.cells[%d].textContent.replace(/[,+]/g, "")).join("\n")`
	ranked := func(value string) string {
		return strings.Join(query(`SELECT country, (`+value+`)::BIGINT AS value FROM grapher.cases_deaths
			WHERE country IN (SELECT name FROM garden.regions WHERE region_type = 'country')
			GROUP BY country ORDER BY value DESC, country LIMIT 8`), "\n")
	}
	at := func(day string) string { return "max(total_cases) FILTER (date = '" + day + "')" }
	sameLines(t, b.Text(fmt.Sprintf(countries, 1)), ranked(at(day)))
	sameLines(t, b.Text(`document.querySelector("#ranking tbody:last-child").rows[1].cells[0].textContent`), "World")
	b.Click("#compare")
	enter(b, "from-field", earlier)
	b.Click("#sort-change")
	b.Visit(b.Text("location.href"))
	b.Wait(settled)
	sameLines(t, b.Text(fmt.Sprintf(countries, 3)), ranked(at(day)+" - "+at(earlier)))

	b.Resize(360, 740)
	for _, view := range []string{"map", "ranking", "table", "chart"} {
		b.Visit(home + covidPages + "total_cases.html?view=" + view)
		b.Wait(settled)
		sameLines(t, view+" "+b.Text("document.documentElement.scrollWidth"), view+" 360")
	}
	b.Text(`byId("plot").focus()`)
	b.Type(browser.Left)
	sameLines(t, b.Text(`byId("tip").getBoundingClientRect().top >= byId("plot").getBoundingClientRect().bottom`), "true")
	b.Click("#show-table")
	b.Text(`byId("table").scrollLeft = 200`)
	const left = `.getBoundingClientRect().left`
	sameLines(t, b.Text(`[byId("table").scrollLeft > 0, document.querySelector("#table tbody th")`+left+` >= byId("table")`+left+`]`), "true,true")
	b.Visit(home + covidPages + "../index.html")
	b.Text(`document.querySelector(".columns").closest("details").open = true`)
	sameLines(t, b.Text(`document.querySelector(".columns small").getBoundingClientRect().right <= 360`), "true")
}

// ratesWorkspace has no regions dataset. Its daily rates skip weekends, and 232 days of 2021.
func ratesWorkspace(t *testing.T) string {
	dir := t.TempDir()
	testkit.WriteFiles(t, dir, map[string]string{
		"dag/main.yml": "steps:\n  data://grapher/demo/latest/rates:\n",
		"steps/grapher/demo/latest/rates.sql": `
CREATE TABLE daily AS SELECT country, DATE '2020-01-01' + n::INTEGER AS date, round(1.1256 + sin(n / 50) / 20, 4) AS rate
FROM range(1000) AS days(n), (VALUES ('United Kingdom'), ('Ukraine')) AS countries(country)
WHERE isodow(date) < 6 AND date NOT BETWEEN '2021-01-05' AND '2021-08-23';
CREATE TABLE quarterly AS SELECT country, sector, (DATE '2024-01-01' + to_months(3 * n::INTEGER))::DATE AS date, n * k - 4.5 AS growth,
  year(date) || '-Q' || quarter(date) AS period, if(n > 7, 'Forecast value', NULL) AS status
FROM range(11) AS quarters(n), (VALUES ('Chad', 1), ('Peru', 2)) AS countries(country, k), (VALUES ('farms'), ('mines')) AS sectors(sector);
CREATE TABLE wide AS SELECT 'Place ' || place AS country, year::INTEGER AS year, sqrt(place + year) AS size
FROM range(230) AS places(place), range(1700, 2000) AS years(year);`,
		"steps/grapher/demo/latest/rates.meta.yml": `
dataset: {title: Made-up rates}
definitions:
  common: {unit: "", origins: [{producer: Bank, title: Rates, date_accessed: 2020-03-01}]}
tables:
  daily: {primary_key: [country, date], variables: {rate: {title: Exchange rate}}}
  wide: {primary_key: [country, year], variables: {size: {title: Size}}}
  quarterly:
    primary_key: [country, date, sector]
    variables: {growth: {title: Growth}, period: {role: period}, status: {role: status}}
`,
	})
	etl(t, dir, "run")
	return dir
}

func TestBrowserShowsGapsPeriodsAndStatuses(t *testing.T) {
	t.Parallel()
	b := openBrowser(t)
	pages := publishSite(t, ratesWorkspace(t)) + ratesPages

	b.Visit(pages + "daily/rate.html?entity=")
	b.Wait(settled)
	b.Click("#find")
	b.Type("uk" + browser.Enter)
	b.Wait(drawnLabels + ` === "United Kingdom"`)
	// inked tells whether the line's blue is anywhere above a day.
	const inked = `(day => (chart => chart.ctx.getImageData(chart.valToPos(Date.parse(day) / 1000, "x", true), 0, 1, chart.bbox.height).data
		.some((red, i, pixel) => i % 4 === 0 && pixel[i + 2] - red > 100))(` + drawn + `))`
	sameLines(t, b.Text(`["2020-06-07", "2021-05-01", "2022-01-01"].map(`+inked+`)`), "true,false,true")
	sameLines(t, b.Text(drawn+".scales.y.min > 1"), "true")
	enter(b, "to-field", "2020-01-01")
	b.Click("#show-table")
	b.Wait(settled)
	sameLines(t, b.Text(`document.querySelector("#table tbody").innerText.trim()`), "1 Jan 2020\t1.1256")

	// Each case is a series of steps, and the sizes of those that are gaps.
	const gaps = `import(document.querySelector("[type=module]").src.replace("chart.js", "gaps.js")).then(({ gapsIn }) => {
		let time = 0;
		const times = [0, %s].map(step => time += step);
		return [...gapsIn(times, %t, %q)].map(after => after - times[times.indexOf(after) - 1]) })`
	for _, c := range []struct {
		steps           string
		daily           bool
		frequency, want string
	}{
		{"1,1,1,1,1,14,14,14,14", true, "", ""},
		{"7,7,232,7", true, "", "232"},
		{"7,7,7,7,7,232,200,180,7,7,7,7,7", true, "", "232,200,180"},
		{"31,28,31,61,30", true, "", "61"},
		{"92,181,92", true, "quarterly", "181"},
		{"10,10,10,10,1,1,1,1,1,1,3,1,1,1", false, "", "3"},
		{"5", false, "", ""},
	} {
		sameLines(t, c.steps+": "+b.Text(fmt.Sprintf(gaps, c.steps, c.daily, c.frequency)), c.steps+": "+c.want)
	}

	b.Visit(pages + "quarterly/growth__sector_farms.html?entity=Peru")
	b.Wait(drawn)
	enter(b, "from-field", "2025-10-01")
	b.Click(`[data-breakdown]:not([aria-current])`)
	b.Wait(`location.pathname.includes("mines") && ` + drawnLabels + ` === "Peru"`)
	b.Text(`byId("plot").focus()`)
	b.Type(browser.Left)
	sameLines(t, b.Text(`byId("readout").textContent`), "Q3 2026: Peru 15.5 (Forecast value)")
	sameLines(t, b.Text(`byId("message").textContent`), "Dashes and hollow points mark: Forecast value.")
	want := []string{`"Peru",2025-10-01,9.5,"2025-Q4",""`, `"Peru",2026-01-01,11.5,"2026-Q1","Forecast value"`}
	if got := strings.Split(b.Text(save), "\n")[1:3]; !slices.Equal(got, want) {
		t.Errorf("the download starts with %q", got)
	}

	b.Visit(pages + "wide/size.html?view=table")
	b.Wait(settled)
	b.Click("#all")
	b.Wait(`document.querySelectorAll("#table thead th").length === 231`)
	b.Click("#earlier")
	sameLines(t, b.Text(`[document.querySelector("#table tbody th").textContent, byId("rows").textContent, byId("show-map").hidden]`),
		"1991,Rows 9 to 16 of 300,true")
}

func TestBrowserDownloadsOnlyWhatHasLoaded(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	etl(t, ratesWorkspace(t), "site", folder)
	var broken atomic.Bool
	arrive := make(chan struct{})
	isPart := regexp.MustCompile(`\.\d+\.json$`).MatchString
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if isPart(r.URL.Path) {
			select {
			case <-arrive:
			case <-r.Context().Done():
			}
			if broken.Load() {
				return // An empty answer is no JSON.
			}
		}
		http.FileServer(http.Dir(folder)).ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	b := openBrowser(t)

	b.Visit(server.URL + "/" + ratesPages + "wide/size.html?entity=Place+0")
	b.Wait(`byId("figure").ariaBusy === "true"`)
	sameLines(t, b.Text(`byId("download").disabled`), "true")
	close(arrive)
	b.Wait(`!byId("download").disabled`)

	broken.Store(true)
	b.Click("#find")
	b.Type("Place 50" + browser.Enter)
	b.Wait(`byId("message").textContent.includes("could not be loaded")`)
	sameLines(t, b.Text(`[byId("download").disabled, byId("image").disabled]`), "true,true")

	broken.Store(false)
	b.Click("#log")
	b.Wait(`!byId("download").disabled`)
	if rows := strings.Count(b.Text(save), "\n"); rows != 601 {
		t.Errorf("two entities' 300 years make %d lines", rows)
	}
}

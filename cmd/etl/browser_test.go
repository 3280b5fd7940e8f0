package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/etl/etl/internal/testkit"
	"github.com/etl/etl/internal/testkit/browser"
)

// openBrowser fails the test on any exception, failed load or request for another host.
func openBrowser(t *testing.T) *browser.Browser {
	b := browser.Open(testkit.Program(t, "chromium"), func(err error) { t.Fatal(err) })
	t.Cleanup(func() {
		if problems := b.Problems(); len(problems) > 0 {
			t.Errorf("the browser reports:\n%s", strings.Join(problems, "\n"))
		}
		b.Close()
	})
	b.Resize(1280, 900)
	return b
}

// publishSite writes the site and serves it as a plain web host would, below the root.
func publishSite(t *testing.T, dir string) string {
	host := t.TempDir()
	etl(t, dir, "site", filepath.Join(host, "some", "path"))
	server := httptest.NewServer(http.FileServer(http.Dir(host)))
	t.Cleanup(server.Close)
	return server.URL + "/some/path/"
}

const (
	drawn       = `document.getElementById("plot")?.plot?.chart`
	drawnLabels = drawn + `?.series.slice(1).map(s => s.label).join("|")`
	// save clicks on Download, and gives the file's text.
	save = `new Promise(done => {
		URL.createObjectURL = file => { done(file.text()); return "" };
		HTMLAnchorElement.prototype.click = () => {};
		byId("download").click() })`
)

func TestBrowserChartsWhatQueryFinds(t *testing.T) {
	t.Parallel()
	b := openBrowser(t)
	dir := shipped(t)
	etl(t, dir, "run", covid)
	home := publishSite(t, dir)

	b.Visit(home)
	b.Click("#query")
	b.Type("total cases per million")
	b.Wait(`byId("found").textContent.includes("per million”")`)
	b.Type(browser.Enter)
	b.Wait(`document.activeElement.matches("#results a")`)
	b.Type(browser.Enter)
	b.Wait(drawn)
	sameLines(t, b.Text(`document.querySelector("h1").textContent`), "Total confirmed cases per million people")
	sameLines(t, b.Text(`document.querySelector("figure .sample").checkVisibility()`), "true")
	hides(t, b, "main", "Up to date")
	sameLines(t, b.Text(`document.querySelectorAll("#sources .source").length > 1`), "true")

	b.Click("#clear")
	b.Click("#find")
	b.Type("germ" + browser.Enter + "franc" + browser.Down + " ")
	b.Wait(drawnLabels + ` === "Germany|France"`)

	// Every plotted value is the table's, to the last bit.
	rows := etl(t, dir, "query", "--format", "csv", `SELECT date, total_cases_per_million FROM grapher.cases_deaths
		WHERE country = 'Germany' AND total_cases_per_million IS NOT NULL ORDER BY date`).stdout
	want := strings.Fields(rows)[1:]
	got := strings.Fields(b.Text(drawn + `.data[0].map((x, i) => new Date(x * 1000).toISOString().slice(0, 10) + "," + ` + drawn + `.data[1][i]).join(" ")`))
	if len(got) != len(want) || len(want) < 100 {
		t.Fatalf("%d values are plotted, and the table has %d", len(got), len(want))
	}
	for i := range want {
		if !samePoint(got[i], want[i]) {
			t.Fatalf("the chart has %s, and the table %s", got[i], want[i])
		}
	}

	const tip = `new Date(byId("tip").firstChild.textContent + " UTC").toISOString().slice(0, 10) + "," +
		[...byId("tip").children].find(row => row.textContent.startsWith("Germany")).lastChild.value`
	box := strings.Fields(b.Text(`(r => [r.x + r.width / 2, r.y + 50].join(" "))(` + drawn + `.over.getBoundingClientRect())`))
	x, _ := strconv.ParseFloat(box[0], 64)
	y, _ := strconv.ParseFloat(box[1], 64)
	b.Hover(x, y)
	b.Wait(`!byId("tip").hidden`)
	at, _ := strconv.Atoi(b.Text(drawn + ".cursor.idx"))
	if !samePoint(b.Text(tip), want[at]) || at < len(want)/3 || at > len(want)*2/3 {
		t.Errorf("under the pointer is %s; value %d is %s", b.Text(tip), at, want[at])
	}
	b.Text(`byId("plot").focus()`)
	b.Type(browser.Left + browser.Left)
	if !samePoint(b.Text(tip), want[at-2]) || !strings.Contains(b.Text(`byId("readout").textContent`), "Germany") {
		t.Errorf("two days earlier is %s, not %s", want[at-2], b.Text(tip))
	}

	// The address brings the same chart back.
	b.Click("#log")
	shared := b.Text("location.href")
	day, _, _ := strings.Cut(want[at], ",")
	b.Visit(home)
	b.Visit(shared + "&entity=Atlantis&from=" + day)
	b.Wait(drawnLabels + ` === "Germany|France"`)
	sameLines(t, b.Text(`[`+drawn+`.scales.y.distr, `+drawn+`.data[0].length, byId("message").textContent]`), fmt.Sprintf("3,%d,No data for Atlantis.", len(want)-at))
	if line := strings.Fields(b.Text(save))[1]; !samePoint(strings.TrimPrefix(line, `"Germany",`), want[at]) {
		t.Errorf("the download starts with %s, not %s", line, want[at])
	}

	b.Resize(360, 740)
	for _, page := range []string{home, home + "?q=cases", home + "datasets/grapher/covid/latest/cases_deaths/", shared} {
		b.Visit(page)
		b.Wait(`location.search === "" || document.querySelector("#results a, canvas")`)
		if width := b.Text("document.documentElement.scrollWidth"); width != "360" {
			t.Errorf("on a phone, %s is %s pixels wide", page, width)
		}
	}
}

// samePoint compares two of "time,number".
func samePoint(a, b string) bool {
	whenA, textA, _ := strings.Cut(a, ",")
	whenB, textB, _ := strings.Cut(b, ",")
	x, errA := strconv.ParseFloat(textA, 64)
	y, errB := strconv.ParseFloat(textB, 64)
	return whenA == whenB && errA == nil && errB == nil && x == y
}

func TestBrowserKeepsTextAsText(t *testing.T) {
	t.Parallel()
	const markup = `</script></title>"><img src=x onerror=alert(1)><b>`
	b := openBrowser(t)
	dir := t.TempDir()
	files := healthWorkspace()
	files["etl.yml"] = "site_title: '" + markup + "'"
	files[healthSQL] = strings.NewReplacer("Chad", markup, "'low'", "'=1+1'", "'male'", "'../"+markup+"'").Replace(files[healthSQL])
	files[healthMeta] = strings.NewReplacer(
		"title: Health", "title: '"+markup+"', description: '"+markup+"'", "unit: people", "unit: '"+markup+"'\n    short_unit: '"+markup+"'",
		"producer: Ministry", "producer: '"+markup+"', url_main: 'javascript:alert(1)'", "name: CC0", "name: CC0, url: 'javascript:alert(1)'",
	).Replace(files[healthMeta])
	testkit.WriteFiles(t, dir, files)
	etl(t, dir, "run")
	home := publishSite(t, dir)

	b.Visit(home + "?q=img")
	b.Wait(`document.querySelectorAll("#results a").length === 6`)
	for _, page := range append(strings.Fields(b.Text(`[...document.querySelectorAll("#results a")].map(a => a.href).join(" ")`)), home+"?q=img") {
		b.Visit(page)
		b.Wait(`!byId("plot") && !byId("query") || document.querySelector("canvas, #table td, #results a")`)
		sameLines(t, b.Text(`[document.querySelectorAll("img, b, [href^=javascript]").length, document.querySelector(".brand").textContent]`), "1,"+markup)
	}

	const pages = "datasets/grapher/demo/latest/health/"
	b.Visit(home + pages + "annual/risk__sex_female.html")
	b.Wait(`document.querySelector("#table td")`)
	sameLines(t, b.Text(`[...byId("table").querySelectorAll("th, td")].map(cell => cell.textContent).join("|")`), "Year|"+markup+"|2000|=1+1")
	if text := b.Text(save); !strings.HasSuffix(text, `,2000,"'=1+1"`+"\n") {
		t.Errorf("the chart's CSV is %q", text)
	}
	if text := b.Text(`fetch("../annual.csv").then(r => r.text())`); !strings.Contains(text, "'=1+1") {
		t.Errorf("the table's CSV is %q", text)
	}

	// A single year is drawn between its neighbours.
	b.Visit(home + pages + "annual/deaths__sex_female.html?to=2000")
	b.Wait(drawn)
	sameLines(t, b.Text(`[`+drawn+`.scales.x.min, `+drawn+`.scales.x.max]`), "1999,2001")

	// A number too long for a double keeps its digits, and a day before 1970 its date.
	b.Visit(home + pages + "daily/cases.html?view=table")
	b.Wait(`document.querySelector("#table td")`)
	sameLines(t, b.Text(`byId("table").querySelector("tbody tr:last-child").textContent`), "31 Dec 19699007199254740993")
}

// TestBrowserScreenshots saves each kind of page, for a person to look at, in
// the folder that ETL_SCREENSHOTS names. Its indicator.png is the one in docs/images.
func TestBrowserScreenshots(t *testing.T) {
	folder := os.Getenv("ETL_SCREENSHOTS")
	if folder == "" {
		t.Skip("ETL_SCREENSHOTS is not set")
	}
	b := openBrowser(t)
	dir := shipped(t)
	etl(t, dir, "run", covid)
	home := serveCatalogue(t, dir)
	const pages = "datasets/grapher/covid/latest/cases_deaths/"
	for name, page := range map[string]string{
		"home": "", "search": "?q=weekly+deaths", "dataset": pages, "indicator": pages + "cases_deaths/new_cases_per_million_7_day_avg_right.html",
		"map": covidPages + "total_cases_per_million.html?view=map", "ranking": covidPages + "total_cases_per_million.html?view=ranking",
	} {
		for device, width := range map[string]int64{"desktop": 1200, "phone": 390} {
			b.Resize(width, 835)
			b.Visit(home + page)
			b.Wait(`!byId("plot") && !location.search || document.querySelector("canvas, #results a, #map path, #ranking td")`)
			b.Text(`document.querySelector(".columns")?.closest("details").toggleAttribute("open", true)`)
			if name == "indicator" && device == "desktop" {
				b.Hover(270, 500)
				b.Wait(`!byId("tip").hidden`)
				testkit.WriteFiles(t, folder, map[string]string{"indicator.png": string(b.Screenshot())})
			}
			height, _ := strconv.ParseInt(b.Text("document.documentElement.scrollHeight"), 10, 64)
			b.Resize(width, height)
			testkit.WriteFiles(t, folder, map[string]string{name + "-" + device + ".png": string(b.Screenshot())})
		}
	}
}

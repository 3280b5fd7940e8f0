package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/etl/etl/internal/testkit"
	"github.com/etl/etl/internal/testkit/browser"
)

const (
	birthsGarden    = "steps/garden/office/latest/births"
	birthsDataset   = "datasets/grapher/office/latest/births/"
	birthsIndicator = birthsDataset + "births/rate__job_nurse.html"
	birthsSnapshot  = "snapshots/office/latest/births.csv"
	peopleSnapshot  = "snapshots/office/2024-01-01/people.csv"
)

// birthsWorkspace builds a rate from two snapshots of one producer. Both were pinned today, but births end seven months ago.
func birthsWorkspace(t *testing.T) string {
	dir := t.TempDir()
	testkit.WriteFiles(t, dir, map[string]string{
		"dag/main.yml": `
steps:
  data://grapher/office/latest/births:
    - data://garden/office/latest/births:
      - snapshot://office/latest/births.csv
      - snapshot://office/2024-01-01/people.csv
`,
		birthsSnapshot + ".dvc": `
meta:
  origin: {producer: Office, title: Births, date_published: 2024-05-01, citation_full: 'Office (2024), Births by day, table 1.'}
source: {url: 'http://user:sesame@127.0.0.1:9/sesame/births.csv?key=sesame'}
autoupdate: {name: births}
`,
		peopleSnapshot + ".dvc": `
meta:
  origin: {producer: Office, title: People, date_published: 2024-01-01, citation_full: 'Office (2024), The census, table 9.'}
`,
		birthsGarden + ".sql": "SELECT country, date, 'nurse' AS job, births / people AS rate\n" +
			"FROM snapshot.births JOIN snapshot.people USING (country) WHERE people > 0",
		birthsGarden + ".meta.yml": `
dataset:
  title: Birth rates
  update_period_days: 7
  description: >-
    A **rate**, see [the notes](https://notes.example/).
    <b>Bold</b> ![a map](https://maps.example/a.png) [Run](javascript:f())
tables:
  births:
    primary_key: [country, date, job]
    checks: [{name: rates are small, range: {column: rate, max: 1}}]
    variables:
      rate:
        title: Births per << job >>
        unit: per person
        description_key: [Late *registrations* are missing.]
        description_processing: We divide by the census.
`,
		"steps/grapher/office/latest/births.sql": "FROM garden.births",
		"people.csv":                             "country,people\nChad,100\n",
	})
	pinBirths(t, dir, 210, 10)
	etl(t, dir, "snapshot", "office/2024-01-01/people", "--path-to-file", "people.csv")
	return dir
}

func daysAgo(days int) time.Time { return time.Now().UTC().AddDate(0, 0, -days) }

func pinBirths(t *testing.T, dir string, age, rows int) {
	text := strings.Replace(daily("Chad", age, rows), "year,value", "date,births", 1)
	testkit.WriteFiles(t, dir, map[string]string{"births.csv": text})
	etl(t, dir, "snapshot", "office/latest/births", "--path-to-file", "births.csv")
}

// leave closes the page, which may still be loading its icon when the test's servers stop.
func leave(b *browser.Browser) { b.Visit("about:blank") }

func textOf(b *browser.Browser, selector string) string {
	return b.Text(fmt.Sprintf(`[...document.querySelectorAll(%q)].map(e => e.textContent).join(" ").replace(/\s+/g, " ")`, selector))
}

func shows(t *testing.T, b *browser.Browser, selector string, texts ...string) {
	t.Helper()
	got := textOf(b, selector)
	for _, text := range texts {
		if !strings.Contains(got, text) {
			t.Errorf("%s of %s lacks %q: %s", selector, b.Text("location.pathname"), text, got)
		}
	}
}

func hides(t *testing.T, b *browser.Browser, selector, text string) {
	t.Helper()
	if got := textOf(b, selector); strings.Contains(got, text) {
		t.Errorf("%s of %s has %q: %s", selector, b.Text("location.pathname"), text, got)
	}
}

// photograph checks that the page fits a phone, and saves it at both widths if ETL_SCREENSHOTS names a folder.
func photograph(t *testing.T, b *browser.Browser, name string) {
	t.Helper()
	for _, width := range []int64{390, 1200} {
		b.Resize(width, 810)
		b.Wait(fmt.Sprint("document.documentElement.scrollWidth === ", width))
		if folder := os.Getenv("ETL_SCREENSHOTS"); folder != "" {
			height, _ := strconv.ParseInt(b.Text("document.documentElement.scrollHeight"), 10, 64)
			b.Resize(width, height)
			testkit.WriteFiles(t, folder, map[string]string{fmt.Sprintf("%s-%d.png", name, width): string(b.Screenshot())})
		}
	}
}

func TestBrowserSaysWhereDataIsFromAndHowOld(t *testing.T) {
	t.Parallel()
	const long = "2 January 2006"
	b, dir := openBrowser(t), birthsWorkspace(t)
	defer leave(b)
	etl(t, dir, "run")
	home := publishSite(t, dir) // There is neither git nor a store.

	b.Visit(home)
	shows(t, b, ".feature", "update overdue", "Covers "+daysAgo(219).Format(long)+" to "+daysAgo(210).Format(long))
	shows(t, b, ".feature", "A rate, see the notes.")
	b.Visit(home + birthsDataset)
	shows(t, b, ".overdue", "Births ends at "+daysAgo(210).Format(long))
	shows(t, b, "#caveats em", "registrations")
	shows(t, b, ".columns", "Births per (job)")
	shows(t, b, ".lead", "<b>Bold</b> a map Run")
	sameLines(t, b.Text(`[...document.querySelectorAll(".lead > p:first-child *")].map(e => e.href ?? e.tagName)`),
		"STRONG,https://notes.example/")
	photograph(t, b, "overdue")

	b.Visit(home + birthsIndicator)
	b.Wait(drawn)
	shows(t, b, "#citation", "Office (2024), Births by day, table 1.", "Office (2024), The census, table 9.")
	shows(t, b, ".trail li:nth-child(2)", "cleaned, combined and calculated", "We divide by the census.", "WHERE people > 0")
	hides(t, b, ".trail li:first-child", "We divide")
	b.Click(".trail li:nth-child(2) summary")
	photograph(t, b, "trail")

	testkit.Git(t, dir, "init", "-q", "-b", "main")
	for _, age := range []int{209, 1} {
		testkit.Git(t, dir, "add", "dag", "steps", "snapshots")
		pinBirths(t, dir, age, 220-age)
		testkit.Git(t, dir, "commit", "-qam", "Update")
	}
	etl(t, dir, "run")
	home = publishSite(t, dir)
	b.Visit(home + birthsDataset)
	shows(t, b, "h1 + .status", "Up to date")
	b.Click(`.box a[href$="births.csv.html"]`)
	b.Wait(`document.getElementById("releases")`)
	sameLines(t, b.Text(`[...document.querySelector("#releases tbody tr").cells].slice(1, 6).map(c => c.textContent)`),
		"208,0,0,219,"+daysAgo(1).Format(time.DateOnly))
	shows(t, b, ".facts", "127.0.0.1", "Last change"+daysAgo(0).Format(long))
	if strings.Contains(b.Text("document.documentElement.outerHTML"), "sesame") {
		t.Error("the snapshot's page has a secret of its address")
	}
	photograph(t, b, "snapshot")
}

func TestBrowserNamesTheSampleInput(t *testing.T) {
	t.Parallel()
	b, dir := openBrowser(t), birthsWorkspace(t)
	defer leave(b)
	editSource(t, dir, peopleSnapshot+".dvc", "- md5:", "- sample: true\n    md5:")
	etl(t, dir, "run")
	home := publishSite(t, dir)
	b.Visit(home + birthsDataset)
	shows(t, b, ".made-up", "Made up: People.")
	shows(t, b, ".box.sample", "SAMPLE DATA", "office/people")
	hides(t, b, ".box.sample", "births")
	b.Visit(home + birthsIndicator)
	b.Wait(drawn)
	shows(t, b, "#citation", "Partly sample data (People), not to be cited.")
}

func TestBrowserShowsFailedBuilds(t *testing.T) {
	t.Parallel()
	b, dir := openBrowser(t), birthsWorkspace(t)
	defer leave(b)
	served := serveCatalogue(t, dir)
	failed := "The step garden/office/latest/births failed on " + daysAgo(0).Format("2 January 2006 at ")
	breakRun := func(file, good, bad string) {
		editSource(t, dir, file, good, bad)
		if out := call(command(dir, "run")); out.code != 1 {
			t.Fatalf("the run did not fail: %+v", out)
		}
	}
	breakRun(birthsGarden+".sql", "people > 0", "poeple > 0")
	b.Visit(served)
	shows(t, b, "#failures", failed, "poeple")
	photograph(t, b, "first-failure")

	editSource(t, dir, birthsGarden+".sql", "poeple", "people")
	etl(t, dir, "run")
	editSource(t, dir, birthsGarden+".sql", "> 0", "> 1")
	b.Visit(served + "datasets/garden/office/latest/births/")
	shows(t, b, "main", "needs a rebuild", "Its SQL has changed since this build")
	hides(t, b, "main", "failed")

	breakRun(birthsGarden+".meta.yml", "max: 1", "max: 0")
	b.Visit(served + birthsIndicator)
	b.Wait(drawn)
	shows(t, b, ".failed", failed, "rates are small")
	b.Visit(served + "?q=nurse")
	b.Wait(`document.querySelector("#results a")`)
	shows(t, b, "#results", "Last build failed")
	b.Visit(publishSite(t, dir) + birthsDataset)
	shows(t, b, "main", "Last build failed", failed)
	hides(t, b, "main", "Checks passed")
	hides(t, b, ".failed", "rates are small")

	editSource(t, dir, "dag/main.yml", "steps:", "stops:")
	b.Visit(served + birthsDataset)
	shows(t, b, ".broken", "last good pages", "dag/main.yml")
	shows(t, b, "h1", "Birth rates")
	photograph(t, b, "broken")
}

func TestBrowserShowsPublicJobs(t *testing.T) {
	t.Parallel()
	b, d := openBrowser(t), deploy(t, 3)
	defer leave(b)
	d.meanwhile(func(c checkout) {
		c.edit("dag/main.yml", "snapshot://demo/latest/d1", "snapshot-private://demo/latest/d1")
	})
	c := d.clone().with("ETL_PRIVATE_STORE=" + t.TempDir())
	d.serve("d0", daily("A", 1, 20))
	d.serve("d2", "")
	c.exits(1, "pushed", "autoupdate", "--no-build")
	c.exits(0, "", "run", "demo/latest/d2")
	host := t.TempDir()
	c.exits(0, "", "site", host)
	b.Visit(hostFolder(t, host) + "status.html")
	shows(t, b, "#jobs li:first-child", "d0", "Working", "Last success")
	shows(t, b, "#jobs li:last-child", "d2", "Failing")
	hides(t, b, "main", "d1")
	hides(t, b, "main", "404")
	photograph(t, b, "status")

	// A record that cannot be read costs only the list of jobs.
	editRecords(t, string(d.store), func(string) string { return "damaged" })
	c.exits(0, "lack the state of the update jobs", "site", host)
	b.Visit(hostFolder(t, host) + "status.html")
	shows(t, b, "main", "could not be read", "Covers 2000 to 2009")
}

func hostFolder(t *testing.T, folder string) string {
	server := httptest.NewServer(http.FileServer(http.Dir(folder)))
	t.Cleanup(server.Close)
	return server.URL + "/"
}

func TestServeGivesNothingOldOrRestricted(t *testing.T) {
	t.Parallel()
	dir := birthsWorkspace(t)
	etl(t, dir, "run")
	served := serveCatalogue(t, dir)
	expect := func(name string, status int, text string) {
		t.Helper()
		response, err := http.Get(served + name)
		noError(t, err)
		defer response.Body.Close()
		if body, _ := io.ReadAll(response.Body); response.StatusCode != status || !strings.Contains(string(body), text) {
			t.Errorf("/%s: got %s, want %d and %q:\n%.300s", name, response.Status, status, text, body)
		}
	}
	const csv = birthsDataset + "births.csv"
	editSource(t, dir, birthsGarden+".sql", "nurse", "baker")
	etl(t, dir, "run")
	expect(csv, 200, "baker")

	type edit struct{ file, old, new string }
	restrict := edit{birthsGarden + ".meta.yml", "dataset:", "dataset:\n  non_redistributable: true"}
	breakDAG := edit{"dag/main.yml", "steps:", "steps: ["}
	for _, test := range []struct {
		edits          []edit
		page, download int
	}{
		{[]edit{restrict}, 200, 404},
		{[]edit{breakDAG}, 200, 503},
		{[]edit{{"etl.yml", "", "site_title: ["}}, 200, 503},
		{[]edit{{peopleSnapshot + ".dvc", "meta:", "meta: ["}}, 200, 503},
		{[]edit{breakDAG, restrict}, 503, 503},
		{[]edit{breakDAG, {"dag/main.yml", "data://garden", "data-private://garden"}}, 503, 503},
		{[]edit{breakDAG, {peopleSnapshot + ".dvc", "meta:", "meta:\n  is_public: false"}}, 503, 503},
		{[]edit{{peopleSnapshot + ".dvc", "meta:", "meta: [\n  is_public: false"}}, 404, 404},
	} {
		t.Log(test.edits)
		before := map[string]string{}
		for _, e := range test.edits {
			text, _ := os.ReadFile(filepath.Join(dir, e.file)) // etl.yml is new.
			if _, saved := before[e.file]; !saved {
				before[e.file] = string(text)
			}
			testkit.WriteFiles(t, dir, map[string]string{e.file: strings.Replace(string(text), e.old, e.new, 1)})
		}
		expect(csv, test.download, "")
		expect(birthsDataset, test.page, "")
		testkit.WriteFiles(t, dir, before)
		expect(csv, 200, "baker")
	}
}

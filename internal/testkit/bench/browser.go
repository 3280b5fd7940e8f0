package main

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"time"

	"github.com/etl/etl/internal/testkit"
	"github.com/etl/etl/internal/testkit/browser"
)

// browserSuite times what a reader waits for, by the page's own clock.
func browserSuite(b *bench) {
	b.covidWorkspace()
	b.once(b.etl, "run", covidStep)
	b.once(b.etl, "site", "pages/covid")
	query := b.writeIndicators("many")
	b.once(b.etl, "-C", "many", "run")
	b.once(b.etl, "-C", "many", "site", b.path("pages/many"))

	site := httptest.NewServer(http.FileServer(http.Dir(b.path("pages"))))
	defer site.Close()
	tab := browser.Open(testkit.Program(&host{}, "chromium"), must)
	defer tab.Close()
	tab.Resize(1280, 900)
	// respond runs a script, and stops the clock once done holds and the page is laid out.
	respond := func(script, done string) timing {
		elapsed, err := time.ParseDuration(tab.Text(`(async () => {
			const start = performance.now(); ` + script + `;
			do await new Promise(next => setTimeout(next)); while (!(` + done + `));
			document.body.getBoundingClientRect();
			return (performance.now() - start).toFixed(1) + "ms" })()`))
		must(err)
		return timing{wall: elapsed}
	}
	const settled = `byId("figure").ariaBusy === "false"`
	click := func(id string) timing { return respond(`byId("`+id+`").click()`, settled) }
	tab.Visit(site.URL + "/covid/datasets/grapher/" + covidStep + "/cases_deaths/new_cases_per_million_7_day_avg_right.html")
	tab.Wait(settled)
	b.report(row{work: "Browser: the first ranking of WHO's entities, fetching all their values", got: click("show-ranking")})
	click("show-table")
	click("all")
	for _, view := range []string{"ranking", "table", "map"} {
		got := b.median(func() timing { return click("show-" + view) })
		b.report(row{work: "Browser: the " + view + " of all WHO's entities", got: got, limit: 200 * ms})
	}

	search := func(words string) timing {
		script := fmt.Sprintf(`byId("found").textContent = ""; byId("query").value = %q; byId("query").dispatchEvent(new Event("input"))`, words)
		return respond(script, `byId("found").textContent.includes("result")`)
	}
	tab.Visit(site.URL + "/many/")
	b.report(row{work: "Browser: fetching and indexing 10,000 indicators, once for each visit", got: search("rate")})
	b.report(row{work: "Browser: a search of them, with a typo", got: b.median(func() timing { return search(query) }), limit: 200 * ms})

	var largest int64
	must(filepath.Walk(b.path("pages"), func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			largest = max(largest, info.Size())
		}
		return err
	}))
	verdict := map[bool]string{true: "yes", false: "**no**"}[largest <= 100e6]
	fmt.Printf("| The largest file of those two sites | %d MB | | | | 100 MB | %s |\n", largest/1e6, verdict)
}

// writeIndicators makes a workspace of 10,000 indicators, each with its own title and 40 words of description,
// out of 20,000 made-up words. It returns a query with a typo that finds some of them.
func (b *bench) writeIndicators(dir string) string {
	random := rand.New(rand.NewPCG(b.seed, 0))
	vocabulary := make([]string, 20000)
	for i := range vocabulary {
		for range 4 {
			vocabulary[i] += string("bcdfgklmnprstv"[random.IntN(14)]) + string("aeiou"[random.IntN(5)])
		}
	}
	common := rand.NewZipf(random, 1.1, 1, uint64(len(vocabulary)-1))
	phrase := func(length int) string {
		words := make([]string, length)
		for i := range words {
			words[i] = vocabulary[common.Uint64()]
		}
		return strings.Join(words, " ")
	}
	var rows strings.Builder
	rows.WriteString("country,year,topic,name,about,rate\n")
	for i := range 10000 {
		fmt.Fprintf(&rows, "Chad,2000,t%d,%s,%s,1\n", i, phrase(5), phrase(40))
	}
	b.pin(dir, "demo/latest/many.csv", rows.String())
	b.write(dir+"/dag/main.yml", "steps:\n  data://grapher/demo/latest/many:\n    - snapshot://demo/latest/many.csv\n")
	b.write(dir+"/steps/grapher/demo/latest/many.sql", "FROM snapshot.many\n")
	b.write(dir+"/steps/grapher/demo/latest/many.meta.yml", `
dataset: {title: Many}
tables:
  many:
    primary_key: [country, year, topic]
    variables:
      rate: {title: "Rate of << name >>", unit: "", description_key: ["<< about >>"]}
      name: {role: label}
      about: {role: label}
`)
	return "number of " + vocabulary[3][1:] + " rates " + vocabulary[20]
}

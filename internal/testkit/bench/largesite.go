package main

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"time"
)

// siteShape is a grapher table of made-up numbers, whose key is country, year and its dimensions.
type siteShape struct {
	work, sql, dimensions string
	titles                string        // YAML, for the columns besides value
	indicator             string        // the name of one
	scale                 time.Duration // multiplies the targets
}

// largeSiteSuite times the site of one large grapher table under a memory limit.
func largeSiteSuite(b *bench) {
	byItem := func(items int) string {
		return fmt.Sprintf(`SELECT 'Country ' || c AS country, y::INT AS year, 'i' || i AS item, 'e' || e AS element,
			(hash(c, i, e, y) %% 10000000) / 100 AS value
			FROM range(200) a(c), range(%d) b(i), range(10) d(e), range(2015, 2025) f(y)`, items)
	}
	const first = "value__element_e0__item_i0"
	shapes := []siteShape{
		{"20,000,000 rows as 10,000 indicators", byItem(1000), ", item, element", "", first, 1},
		{"3,000,000 rows of 3,000 districts as 60 indicators", `SELECT 'District ' || c AS country, y::INT AS year, 'a' || a AS age,
			(hash(c, y, a) % 9000)::INT AS value, value / 7 AS rate, if(value % 5 = 0, 'rough', NULL) AS quality
			FROM range(3000) d(c), range(1975, 2025) e(y), range(20) f(a)`, ", age",
			", rate: {title: Rate}, quality: {title: Quality}", "rate__age_a7", 1},
	}
	if !b.quick {
		shapes = append(shapes, siteShape{"200,000,000 rows as 100,000 indicators", byItem(10_000), ", item, element", "", first, 10})
	}
	for _, shape := range shapes {
		b.env = nil
		b.writeSiteShape(shape)
		b.once(b.etl, "run")
		b.env = []string{"ETL_MEMORY_LIMIT=500MB"}
		home, chart := b.firstPages(".", "datasets/grapher/n/1/t/t/"+shape.indicator+".html")
		b.report(row{work: "`site` of " + shape.work + ", under a 500 MB limit", limit: 20 * time.Second * shape.scale, megabytes: 800,
			got: b.measure(func() { b.remove("public") }, b.etl, "site", "public")})
		b.report(row{work: "The same, unchanged", got: b.measure(nil, b.etl, "site", "public"), limit: 300 * ms * shape.scale})
		b.report(row{work: "`serve` of the same, from its start to the home page", got: home, limit: time.Second * shape.scale})
		b.report(row{work: "Then an indicator's page", got: chart, limit: time.Second * shape.scale})
		b.remove("public", "data", ".etl")
	}
}

func (b *bench) writeSiteShape(shape siteShape) {
	b.write("dag/main.yml", "steps:\n  data://grapher/n/1/t:\n")
	b.write("steps/grapher/n/1/t.sql", shape.sql)
	b.write("steps/grapher/n/1/t.meta.yml", fmt.Sprintf(`dataset: {title: Made-up data}
definitions: {common: {unit: things, origins: [{producer: Generator, title: Made-up data}]}}
tables: {t: {primary_key: [country, year%s], variables: {value: {title: Value}%s}}}
`, shape.dimensions, shape.titles))
}

// firstPages starts a server, and times the home page from that start, and then another page.
func (b *bench) firstPages(workspace, other string) (home, next timing) {
	cmd := exec.Command(b.etl, "serve", "--port", "0")
	cmd.Dir = b.path(workspace)
	cmd.Env = append(cmd.Environ(), b.env...)
	stdout, err := cmd.StdoutPipe()
	must(err)
	start := time.Now()
	must(cmd.Start())
	defer func() {
		must(cmd.Process.Signal(os.Interrupt))
		must(cmd.Wait())
	}()
	address, err := bufio.NewReader(stdout).ReadString('\n')
	must(err)
	get := func(name string, since time.Time) timing {
		response, err := http.Get(strings.TrimSpace(address) + name)
		must(err)
		defer response.Body.Close()
		page, err := io.ReadAll(response.Body)
		must(err)
		return timing{wall: time.Since(since), stdout: string(page)}.saying("</html>")
	}
	home = get("", start)
	return home, get(other, time.Now())
}

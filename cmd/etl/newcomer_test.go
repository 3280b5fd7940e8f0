package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/testkit"
)

// The path of docs/scheduled-updates.md, with a loopback server for the producers.
func TestFromSamplesToAFreshCloneOfNewData(t *testing.T) {
	t.Parallel()
	const job, pipeline = "covid-cases-deaths", "covid/latest/cases_deaths"
	d := deploy(t, 0)
	env := testkit.StartMinIO(t, "bucket").Env
	c := checkout{deployment: d, dir: shipped(t), env: env}
	pinned, err := snapshot.OnSamples(os.DirFS(c.dir))
	d.ok(err)
	var who string
	for path, descriptor := range pinned {
		data := c.read(snapshot.SampleMirror + "/" + descriptor.Pin().Key())
		name := filepath.Base(path)
		if address := regexp.MustCompile(`url_download: .*`).FindString(c.read(path)); address != "" {
			c.edit(path, address, "url_download: "+d.producer+"/"+name)
		}
		d.serve(name, data+"\n")
		if name == "cases_deaths.csv.dvc" {
			who = data
		}
	}
	// For now WHO lacks its last day.
	lines := strings.SplitAfter(who, "\n")
	newest, _, _ := strings.Cut(slices.Max(lines[1:]), ",")
	d.serve("cases_deaths.csv.dvc", strings.Join(slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, newest) }), ""))
	const question = "SELECT max(date) AS newest FROM garden.cases_deaths"

	c.write(".gitignore", "/data/\n/.etl/\n")
	push := func() { c.git("add", "-A"); c.git("commit", "-qm", "Edit"); c.git("push", "-qu", "origin", "HEAD") }
	d.bare = t.TempDir()
	d.url = d.bare
	d.remote("init", "-q", "--bare", "-b", "main")
	c.git("init", "-q", "-b", "main")
	c.git("remote", "add", "origin", d.bare)
	push()
	c.exits(0, "SAMPLE DATA", "run", pipeline)
	c.exits(2, "no store is configured\npopulation.csv.dvc\nincome_groups.json.dvc", "autoupdate", job)

	c.exits(0, "", "run", "--refresh", pipeline)
	if strings.Contains(c.exits(0, "", "query", question).stdout, newest) {
		t.Fatal("the producer should not have the last day yet")
	}
	c.write("etl.yml", c.read("etl.yml")+"store: s3://bucket/snapshots\n")
	push()
	d.serve("cases_deaths.csv.dvc", who+"\n")
	c.exits(0, job+": pushed\nup to "+newest, "autoupdate", job)

	pulls, fresh := d.pulls(), d.clone().with(env...).with("ETL_MIRRORS=")
	if out := fresh.exits(0, "", "run", pipeline); strings.Contains(out.stderr, "SAMPLE") || d.pulls() != pulls {
		t.Errorf("the clone did not build from the store alone:\n%s", out.stderr)
	}
	fresh.exits(0, newest, "query", question)
	c.exits(0, "Nothing to do", "run", pipeline) // the job's own build is that of the pushed pin
}

package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/etl/etl/internal/job/status"
	"github.com/etl/etl/internal/testkit"
)

// neverOverdue makes no data of a deployment overdue, though its years are long past.
func (d *deployment) neverOverdue(names ...string) {
	d.meanwhile(func(c checkout) {
		for _, name := range names {
			c.edit("steps/garden/demo/latest/"+name+".meta.yml", "tables:", "dataset: {update_period_days: 0}\ntables:")
		}
	})
}

// states checks etl status against a list such as "d0 ok, d1 failing".
func (c checkout) states(want string, args ...string) []status.Job {
	c.t.Helper()
	code := 0
	if regexp.MustCompile("held|failing|overdue").MatchString(want) {
		code = 3
	}
	out := c.exits(code, "", append([]string{"status", "--json"}, args...)...)
	var report struct{ Jobs []status.Job }
	c.ok(json.Unmarshal([]byte(out.stdout), &report))
	var got []string
	for _, job := range report.Jobs {
		got = append(got, job.Name+" "+string(job.State))
	}
	if strings.Join(got, ", ") != want {
		c.t.Fatalf("want %s, got:\n%s", want, out.stdout)
	}
	return report.Jobs
}

// editRecords calls edit with the text of each file of the record of runs in a store, and saves what it returns.
func editRecords(t *testing.T, folder string, edit func(text string) string) {
	_ = filepath.WalkDir(filepath.Join(folder, "etl-status"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			noError(t, os.WriteFile(path, []byte(edit(string(readFile(t, path)))), 0o666))
		}
		return nil
	})
}

func recordsIn(t *testing.T, folder string) (all string) {
	editRecords(t, folder, func(text string) string { all += text; return text })
	return all
}

// daysPass moves the time of every run on record into the past.
func (d *deployment) daysPass(days int) {
	editRecords(d.t, string(d.store), func(text string) string {
		return regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:]+Z`).ReplaceAllStringFunc(text, func(stamp string) string {
			if strings.HasSuffix(stamp, "T00:00:00Z") { // It is the start of a period.
				return stamp
			}
			then, _ := time.Parse(time.RFC3339, stamp)
			return then.AddDate(0, 0, -days).Format(time.RFC3339)
		})
	})
}

// chat is a webhook.
type chat struct {
	sync.Mutex
	env   string
	down  bool
	posts []string
}

func startChat(t *testing.T) *chat {
	c := &chat{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c.Lock()
		defer c.Unlock()
		var message struct{ Text string }
		if c.down || json.NewDecoder(r.Body).Decode(&message) != nil {
			http.Error(w, "cannot serve "+r.URL.Path, http.StatusBadGateway)
			return
		}
		c.posts = append(c.posts, message.Text)
	}))
	t.Cleanup(server.Close)
	c.env = "ALERT_WEBHOOK=" + server.URL + "/hush-hush"
	return c
}

func (c *chat) setDown(down bool) {
	c.Lock()
	defer c.Unlock()
	c.down = down
}

// heard checks the posts since it was last called.
func (c *chat) heard(t *testing.T, want ...string) {
	t.Helper()
	c.Lock()
	defer c.Unlock()
	got := c.posts
	c.posts = nil
	if len(got) != len(want) {
		t.Fatalf("got the posts %q, want %q", got, want)
	}
	for i := range want {
		if !strings.Contains(got[i], want[i]) {
			t.Errorf("got the post %q, want %q", got[i], want[i])
		}
	}
}

func TestStatusFollowsRunsAndEachChangeIsPostedOnce(t *testing.T) {
	t.Parallel()
	d, chat := deploy(t, 2), startChat(t)
	d.neverOverdue("d0", "d1")
	d.meanwhile(func(c checkout) { c.write("etl.yml", c.read("etl.yml")+"notify: ${ALERT_WEBHOOK}\n") })
	c, reader := d.clone().with(chat.env), d.colleague
	c.exits(0, "", "autoupdate", "--dry-run")
	reader.states("d0 never-run, d1 never-run")

	d.serve("d0", series("d0", 11))
	c.exits(0, "", "autoupdate")
	job := reader.states("d0 ok, d1 ok")[0]
	if job.Newest != "2010" || job.Snapshots[0].Oldest != "2000" || job.LastSuccess == nil || time.Since(*job.LastChange) > time.Hour {
		t.Errorf("got %+v", job)
	}
	chat.heard(t)

	d.serve("d1", "")
	chat.setDown(true)
	out := c.exits(1, "nobody was told that d1 is failing", "autoupdate")
	chat.setDown(false)
	c.exits(1, "", "autoupdate")
	d.clone().with(chat.env).exits(1, "", "autoupdate", "d1")
	chat.heard(t, "job d1 is failing")
	reader.exits(3, "failing (3 runs)\n404", "status", "d1")
	if strings.Contains(out.stdout+out.stderr+recordsIn(t, string(d.store)), "hush") {
		t.Error("the address was shown or stored")
	}

	d.serve("d1", series("d1", 10))
	c.exits(0, "", "autoupdate")
	chat.heard(t, "job d1 is ok")
	c.exits(0, "", "gc")
	reader.states("d0 ok, d1 ok")

	// One job's run reports another that has stopped, and a watchdog reports them all.
	d.daysPass(40)
	c.exits(0, "", "autoupdate", "d0")
	chat.heard(t, "job d1 is overdue: it has not run since")
	d.daysPass(40)
	for range 2 {
		c.states("d0 overdue, d1 overdue", "--notify")
	}
	chat.heard(t, "job d0 is overdue")

	d.meanwhile(func(c checkout) { c.edit(dvc("d1"), "{name: d1}", "{name: d1, paused: rebasing}") })
	c.exits(3, "d1: rebasing", "status")

	editRecords(t, string(d.store), func(text string) string { return strings.Replace(text, `"version": 1`, `"version": 2`, 1) })
	c.exits(1, "written by a newer etl", "status")
}

// daily is data that ends some days ago.
func daily(label string, daysAgo, rows int) string {
	text := "country,year,value\n"
	for i := range rows {
		text += fmt.Sprintf("%s,%s,7\n", label, time.Now().UTC().AddDate(0, 0, -daysAgo-i).Format(time.DateOnly))
	}
	return text
}

func TestOverdueFollowsEachSnapshotsNewestPeriod(t *testing.T) {
	t.Parallel()
	d, chat := deploy(t, 2), startChat(t)
	d.meanwhile(func(c checkout) { c.edit(dvc("d1"), "{name: d1}", "{name: d0}") })
	c := d.clone().with("ETL_NOTIFY=" + strings.TrimPrefix(chat.env, "ALERT_WEBHOOK="))
	update := func(first, second string) {
		d.serve("d0", first)
		d.serve("d1", second)
		c.exits(0, "pushed", "autoupdate", "--no-build")
	}
	update(daily("A", 2, 10), daily("B", 30, 10))
	chat.heard(t, "d0 is overdue: demo/latest/d1.csv ends at")
	d.daysPass(1)
	update(daily("A", 1, 11), daily("A new label", 30, 10))
	if snapshots := c.states("d0 overdue")[0].Snapshots; snapshots[0].State != status.OK {
		t.Errorf("got %+v", snapshots)
	}
	c.edit("steps/garden/demo/latest/d1.meta.yml", "tables:", "dataset: {update_period_days: 30}\ntables:")
	c.states("d0 ok")
	c.git("checkout", "steps")

	// A feed that moves on is alive, however far behind it is.
	update(daily("A", 1, 11), daily("A new label", 29, 11))
	chat.heard(t, "d0 is ok")
}

func TestRecordsKeepApartAndKeepSecrets(t *testing.T) {
	t.Parallel()
	d, other, private := deploy(t, 3), deploy(t, 1), t.TempDir()
	d.neverOverdue("d0", "d1", "d2")
	d.meanwhile(func(c checkout) {
		c.edit("dag/main.yml", "snapshot://demo/latest/d1", "snapshot-private://demo/latest/d1")
		c.edit("dag/main.yml", "data://garden/demo/latest/d2", "data-private://garden/demo/latest/d2")
		c.edit(dvc("d0"), "source: {url: "+d.producer+"/d0}\n", "")
		c.write("snapshots/demo/latest/d0.sh", "echo token-from-a-file $API_TOKEN; exit 1\n")
	})
	c := d.clone().with("ETL_PRIVATE_STORE="+private, "API_TOKEN=open-sesame")
	d.serve("d1", "")
	d.serve("d2", series("d2", 11)+"d2,2000,7\n")
	c.exits(1, "token-from-a-file", "autoupdate")
	c.states("d0 failing, d1 failing, d2 failing")
	if public := recordsIn(t, string(d.store)); regexp.MustCompile(`token-from|sesame|/d1|404|garden`).MatchString(public) {
		t.Errorf("the public store has:\n%s", public)
	}
	if !strings.Contains(recordsIn(t, private), "404") {
		t.Error("the private store lacks the error")
	}
	d.clone().exits(0, "no private_store", "status", "d1")

	other.clone().with("ETL_STORE=" + string(d.store)).states("d0 never-run")
	d.serve("d2", series("d2", 11))
	c.exits(0, "", "autoupdate", "--branch", "next", "d2")
	c.states("d2 failing", "d2")
	c.states("d2 ok", "d2", "--branch", "next")
}

func TestAHeldJobIsNotHeldOnceItIsDecided(t *testing.T) {
	t.Parallel()
	d := deploy(t, 1)
	d.neverOverdue("d0")
	d.meanwhile(func(c checkout) { c.edit(dvc("d0"), "{name: d0}", "{name: d0, review: always}") })
	c, stale := d.clone(), d.clone()
	hold := func(rows int) {
		d.serve("d0", series("d0", rows))
		c.exits(3, "held", "autoupdate")
		stale.exits(3, "d0: a release waits for review at origin/etl/d0\nreview: always", "status")
	}
	hold(11)
	d.remote("update-ref", "refs/heads/main", "refs/heads/etl/d0")
	stale.states("d0 held", "--offline")
	stale.states("d0 ok")
	d.clone("--depth=1").states("d0 ok")

	for i, decision := range []string{"--accept", "--reject"} {
		hold(12 + i)
		c.exits(0, "", "autoupdate", "d0", decision)
		stale.states("d0 ok")
	}
}

func TestScriptedJobsAreOnRecord(t *testing.T) {
	t.Parallel()
	d := deploy(t, 2)
	d.neverOverdue("d0", "d1")
	d.meanwhile(func(c checkout) {
		c.edit(dvc("d0"), "autoupdate: {name: d0}\n", "")
		c.write("scripts/update-by-hand.sh", "files=("+dvc("d0")+")\n")
	})
	c := d.clone()
	d.serve("d0", "")
	d.serve("d1", "")
	c.exits(1, "", "snapshot")
	c.states("by-hand failing, d1 never-run") // Nobody's script pulls d1, so a person did.

	c.edit(dvc("d0"), "title: Sample", "title: Edited")
	c.edit(dvc("d1"), "title: Sample", "title: Edited")
	c.commit(0, "Pushed", dvc("d0"), dvc("d1"))
	c.states("by-hand failing, d1 never-run")
	d.serve("d0", series("d0", 11))
	c.exits(0, "updated", "snapshot", "d0")
	c.states("by-hand failing", "by-hand")
	c.commit(0, "Pushed", "--check", dvc("d0"))
	c.equal("newest", c.states("by-hand ok", "by-hand")[0].Newest, "2010")

	d.daysPass(40)
	c.states("by-hand overdue", "by-hand")
	c.exits(0, "unchanged", "snapshot", "d0")
	c.states("by-hand ok", "by-hand")
}

func TestOneHostsOutageDelaysNoOtherJob(t *testing.T) {
	t.Parallel()
	d := deploy(t, 2)
	// This host answers only once the later job has been pushed.
	stuck := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
			if d.remote("log", "-1", "--format=%s", "main") == "Update d1" {
				fmt.Fprint(w, series("d0", 11))
				return
			}
		}
		w.WriteHeader(http.StatusNotFound)
	}))
	defer stuck.Close()
	d.meanwhile(func(c checkout) {
		c.edit(dvc("d0"), d.producer, stuck.URL)
		c.edit("dag/main.yml", "d0.csv\n", "d0.csv\n    - snapshot://demo/latest/d1.csv\n")
		c.write("steps/garden/demo/latest/d0.sql", "FROM snapshot.d0 UNION ALL FROM snapshot.d1")
	})
	d.serve("d1", series("d1", 11))
	c := d.clone()
	c.exits(0, "d0: pushed\nd1: pushed", "autoupdate")
	c.wantBuilt("garden.d0", 22)
}

func TestETagsSurviveGitCleanForAWeek(t *testing.T) {
	t.Parallel()
	d := deploy(t, 1)
	rows, downloads := 10, 0
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		d.mu.Lock()
		defer d.mu.Unlock()
		w.Header().Set("ETag", `"stuck"`)
		if r.Header.Get("If-None-Match") != "" {
			w.WriteHeader(http.StatusNotModified)
			return
		}
		downloads++
		fmt.Fprint(w, series("d0", rows))
		rows++
	}))
	defer server.Close()
	d.meanwhile(func(c checkout) { c.edit(dvc("d0"), d.producer, server.URL) })
	c := d.clone()
	for range 2 {
		c.exits(0, "d0: unchanged", "autoupdate")
		c.git("clean", "-ffxdq")
	}
	c.edit(".git/etl/pull/demo/latest/d0.csv.json", `"compared":"2`, `"compared":"1`)
	c.exits(0, "d0: pushed", "autoupdate")
	d.mu.Lock()
	defer d.mu.Unlock()
	d.equal("downloads", fmt.Sprint(downloads), "2")
}

func TestRecipesEndWithTheWarehouseAndTheSite(t *testing.T) {
	t.Parallel()
	d := deploy(t, 3)
	d.serve("d2", series("d2", 11))
	d.meanwhile(func(c checkout) {
		c.edit(dvc("d2"), "{name: d2}", "{name: d2, review: always}")
		c.write("dag/main.yml", c.read("dag/main.yml")+"  data://grapher/demo/latest/d1:\n    - data://garden/demo/latest/d1\n")
		c.write("steps/grapher/demo/latest/d1.sql", "FROM garden.d1")
		c.write("steps/grapher/demo/latest/d1.meta.yml", "tables:\n  d1:\n    primary_key: [country, year]\n"+
			"    variables: {value: {title: Sample value, unit: things}}\n")
	})
	shell := func(c checkout, line string) outcome {
		cmd := exec.Command("sh", "-c", line)
		cmd.Dir, cmd.Env = c.dir, c.command().Env
		return call(cmd)
	}
	published := func(c checkout, site string, out outcome) {
		t.Helper()
		if !strings.Contains(out.stdout, "Wrote") || len(testkit.Sums(t, site)) == 0 {
			t.Errorf("no site was written: %+v", out)
		}
		c.exits(0, "Nothing to do", "run", "--grapher", "d1")
		c.wantBuilt("grapher.d1", 11)
	}

	cron, site := d.clone(), t.TempDir()
	line := regexp.MustCompile(`(?m)^17 6 \* \* \* (.*)`).FindSubmatch(readFile(t, "../../docs/scheduled-updates.md"))[1]
	d.serve("d0", "")
	d.serve("d1", series("d1", 11))
	published(cron, site, shell(cron, strings.NewReplacer("/srv/data", cron.dir, "/srv/www", site).Replace(string(line))))
	cron.states("d0 failing, d1 overdue, d2 held")

	d.meanwhile(func(c checkout) { c.write("steps/garden/demo/latest/d0.sql", "SELECT broken") })
	agent := d.clone().with("ETL_BUILDKITE_CONCURRENCY_GROUP=ours/checkout", "ETL_BUILDKITE_TIMEOUT=20m")
	var pipeline struct{ Steps []struct{ Command string } }
	const limits = "concurrency_group: ours/checkout\ntimeout_in_minutes: 20"
	agent.exits(0, limits, "buildkite")
	d.ok(yaml.Unmarshal([]byte(agent.exits(0, limits, "buildkite", "--build").stdout), &pipeline))
	out := shell(agent, strings.ReplaceAll(pipeline.Steps[0].Command, "$$", "$"))
	published(agent, filepath.Join(agent.dir, "public"), out)
	d.equal("exit code", fmt.Sprint(out.code), "1")
	d.equal("pipeline.yml", string(shippedPipeline(t, "pipeline.yml")), etl(t, "../..", "buildkite", "--build").stdout)
}

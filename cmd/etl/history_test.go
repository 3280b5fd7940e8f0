package main

import (
	"archive/zip"
	"compress/gzip"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/etl/etl/internal/platform/store"
	"github.com/etl/etl/internal/testkit"
)

const (
	gdpDescriptor = "snapshots/stats/latest/gdp.csv.dvc"
	gdpSQL        = "steps/garden/stats/latest/gdp.sql"
	gdpDAG        = "steps:\n  data://garden/stats/latest/gdp:\n    - snapshot://stats/latest/gdp.csv\n"
)

// newArchive returns a checkout without a remote, in which garden.gdp copies a snapshot that has no pin yet.
// The snapshot has no source either, so no command could ask a producer.
func newArchive(t *testing.T) checkout {
	c := checkout{deployment: &deployment{t: t, store: store.Folder(t.TempDir())}, dir: t.TempDir()}
	c.url = "file://" + c.dir
	c.git("init", "-q", "--template=", "-b", "main")
	testkit.WriteFiles(t, c.dir, map[string]string{
		".gitignore": "/data/\n/.etl/\n", "etl.yml": "store: " + string(c.store) + "\n", "dag/main.yml": gdpDAG,
		gdpDescriptor: "meta:\n  origin: {producer: Statistics Utopia, title: GDP}\n", gdpSQL: "FROM snapshot.gdp",
	})
	c.commitOn("2000-01-01")
	return c
}

// gitOn runs git at nine in the morning of a day.
func (c checkout) gitOn(day string, args ...string) {
	c.t.Helper()
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Env = c.dir, slices.Concat(os.Environ(), testkit.GitEnv(), []string{"GIT_COMMITTER_DATE=" + day + "T09:00:00Z"})
	if out, err := cmd.CombinedOutput(); err != nil {
		c.t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
}

func (c checkout) commitOn(day string) {
	c.t.Helper()
	c.git("add", "-A")
	c.gitOn(day, "commit", "-qm", "Edit", "--allow-empty")
}

func (c checkout) release(day, text string) store.Blob {
	c.t.Helper()
	blob := keepIn(c.t, c.store, text)
	top, _, _ := strings.Cut(c.read(gdpDescriptor), "outs:")
	c.write(gdpDescriptor, fmt.Sprintf("%souts:\n  - md5: %q\n    size: %d\n", top, blob.MD5, blob.Size))
	c.commitOn(day)
	return blob
}

// answer returns a query's CSV without its header.
func (c checkout) answer(args ...string) string {
	c.t.Helper()
	_, rows, _ := strings.Cut(c.exits(0, "", append([]string{"query", "--format=csv"}, args...)...).stdout, "\n")
	return rows
}

const everyVintage = "SELECT vintage::DATE, * EXCLUDE (vintage) FROM garden.gdp ORDER BY vintage, 2, 3"

func TestHistoryInTheManual(t *testing.T) {
	t.Parallel()
	c := newArchive(t)
	const header = "country,quarter,growth\n"
	c.release("2026-04-30", header+"Utopia,2026-Q1,0.25\n")
	c.release("2026-07-30", header+"Utopia,2026-Q1,0.5\nUtopia,2026-Q2,0.25\n")
	c.release("2026-10-30", header+"Utopia,2026-Q1,0.75\nUtopia,2026-Q2,0.125\nUtopia,2026-Q3,1\n")
	hash := regexp.MustCompile(`\b[0-9a-f]{10}\b`)
	page := string(readFile(t, "../../docs/history.md"))
	examples := regexp.MustCompile("(?s)```console\n\\$ ((?:\"[^\"]*\"|[^\"\n])*)\n(.*?)```").FindAllStringSubmatch(page, -1)
	if len(examples) < 5 {
		t.Fatalf("found only %d examples", len(examples))
	}
	for _, example := range examples {
		cmd := exec.Command("sh", "-c", example[1])
		cmd.Dir, cmd.Env = c.dir, c.command().Env
		out := call(cmd)
		c.equal(example[1], hash.ReplaceAllString(out.stdout+out.stderr, ""), hash.ReplaceAllString(example[2], ""))
	}
	c.exits(0, "2026-08-03 (\n2 -> 3 rows", "diff", "garden/stats/latest/gdp", "--rev", "2026-08-03")
}

// realRelease is one release of a series in the corpus.
type realRelease struct {
	Release     int
	Date, Label string
	rows        []string // entity, period and value, as lines of CSV
}

func realReleases(t *testing.T, name string) []realRelease {
	var index map[string]struct{ Releases []realRelease }
	noError(t, json.Unmarshal(readFile(t, testkit.Corpus(t, "releases", "index.json")), &index))
	file, err := os.Open(testkit.Corpus(t, "releases", name+".csv.gz"))
	noError(t, err)
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	noError(t, err)
	records, err := csv.NewReader(unzipped).ReadAll()
	noError(t, err)
	rows := map[string][]string{}
	for _, r := range records[1:] {
		rows[r[0]] = append(rows[r[0]], strings.Join(r[1:], ",")+"\n")
	}
	releases := index[name].Releases
	for i, r := range releases {
		releases[i].rows = rows[fmt.Sprint(r.Release)]
	}
	return slices.DeleteFunc(releases, func(r realRelease) bool { return r.Label == "bad" || r.Label == "same" })
}

func sortedLines(text string) []string { return slices.Sorted(strings.Lines(text)) }

func TestHistoryOfRealReleases(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"co2-mauna-loa", "exchange-rates", "temperature-anomaly", "population"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			replayReleases(t, realReleases(t, name))
		})
	}
}

// replayReleases commits releases two days apart, with a change of SQL, a merged review branch and a revert among them.
func replayReleases(t *testing.T, releases []realRelease) {
	c := newArchive(t)
	// As text, each value must come back exactly as the producer wrote it.
	c.write(gdpDescriptor, c.read(gdpDescriptor)+"read: {types: {period: text, value: text}}\n")
	c.write("steps/garden/stats/latest/gdp.meta.yml", "tables: {gdp: {primary_key: [entity, period]}}\n")
	days, suffix := 0, ""
	nextDay := func() string {
		days += 2
		return time.Date(2020, 1, days, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
	}
	want := map[string]string{}
	expect := func(day string, r realRelease) {
		var rows strings.Builder
		for _, row := range r.rows {
			rows.WriteString(strings.Replace(row, ",", suffix+",", 1))
		}
		want[day] = rows.String()
	}
	for i, r := range releases {
		text, day := "entity,period,value\n"+strings.Join(r.rows, ""), nextDay()
		if i == 1 {
			c.git("switch", "-qc", "etl/gdp")
			c.release(day, "entity,period,value\nNever on main,2000,1\n")
			c.release(day, text)
			c.git("switch", "-q", "main")
			day = nextDay()
			c.gitOn(day, "merge", "-q", "--no-ff", "-m", "Accept", "etl/gdp")
		} else {
			c.release(day, text)
		}
		expect(day, r)
		if i == 1 {
			day, suffix = nextDay(), "!"
			c.write(gdpSQL, "SELECT * REPLACE (entity || '!' AS entity) FROM snapshot.gdp")
			c.commitOn(day)
			expect(day, r)
		}
	}
	day := nextDay()
	c.gitOn(day, "revert", "--no-edit", "HEAD")
	expect(day, releases[len(releases)-2])
	c.write(gdpSQL, c.read(gdpSQL)+"\n-- A comment makes no release.\n")
	c.commitOn(nextDay())

	clone := c.clone()
	got := map[string][]string{}
	for line := range strings.Lines(clone.answer("--vintages", "SELECT vintage::DATE, entity, period, value FROM garden.gdp")) {
		day, row, _ := strings.Cut(line, ",")
		got[day] = append(got[day], row)
	}
	c.equal("vintages", fmt.Sprint(slices.Sorted(maps.Keys(got))), fmt.Sprint(slices.Sorted(maps.Keys(want))))
	for day, rows := range want {
		if !slices.Equal(slices.Sorted(slices.Values(got[day])), sortedLines(rows)) {
			t.Errorf("the vintage of %s has other rows", day)
		}
		if !slices.Equal(sortedLines(clone.answer("--as-of", day, "FROM garden.gdp")), sortedLines(rows)) {
			t.Errorf("--as-of %s has other rows", day)
		}
	}
	wantLog(clone, append(releases, releases[len(releases)-2]))
	c.equal("the checkout", clone.git("status", "--short", "--ignored"), "!! .etl/")
}

// wantLog checks the counts of etl log against the releases, oldest first.
func wantLog(c checkout, releases []realRelease) {
	type counts struct{ Rows, Added, Revised, Removed int }
	var want []counts
	before := map[string]string{}
	for _, r := range releases {
		n, now := counts{Rows: len(r.rows), Removed: len(before)}, map[string]string{}
		for _, row := range r.rows {
			key := row[:strings.LastIndex(row, ",")]
			now[key] = row
			switch before[key] {
			case "":
				n.Added++
				continue
			case row:
			default:
				n.Revised++
			}
			n.Removed--
		}
		want, before = slices.Insert(want, 0, n), now
	}
	var log struct{ Releases []counts }
	c.ok(json.Unmarshal([]byte(c.exits(0, "", "log", "--json").stdout), &log))
	c.equal("log", fmt.Sprint(log.Releases), fmt.Sprint(want))
}

func TestHistoryOfChangingTables(t *testing.T) {
	t.Parallel()
	c := newArchive(t)
	c.release("2020-01-01", "k,v\na,1\na,1\nb,\n")
	c.release("2020-01-02", "k,v,vintage\na,1.5,x\n")
	c.release("2020-01-03", "k,v\na,1\nb,\n")
	c.exits(0, "vintage_1\nv of gdp has changed its type", "query", "--vintages", everyVintage)
	c.equal("columns", c.answer("--vintages", everyVintage),
		"2020-01-01,a,1.0,\n2020-01-01,a,1.0,\n2020-01-01,b,,\n2020-01-02,a,1.5,x\n2020-01-03,a,1.0,\n2020-01-03,b,,\n")
	c.equal("since", c.answer("--vintages", "--since=2020-01-03", everyVintage), "2020-01-03,a,1\n2020-01-03,b,\n")
	c.equal("snapshot", c.answer("--vintages", "SELECT count(*), count(DISTINCT vintage) FROM snapshot.gdp"), "6,3\n")
	c.equal("snapshot then", c.answer("--as-of=2020-01-02", "FROM snapshot.gdp"), "a,1.5,x\n")

	c.write(gdpSQL, "CREATE TABLE output AS FROM snapshot.gdp")
	c.commitOn("2020-01-04")
	c.git("mv", "steps/garden/stats/latest", "steps/garden/stats/2020-01-05")
	c.edit("dag/main.yml", "garden/stats/latest", "garden/stats/2020-01-05")
	c.release("2020-01-05", "k,v\na,2\n")
	const days = "SELECT DISTINCT day(vintage) FROM %s ORDER BY 1"
	c.equal("new name", c.answer("--vintages", fmt.Sprintf(days, "garden.output")), "4\n5\n")
	c.equal("old name", c.answer("--vintages", fmt.Sprintf(days, `"garden/stats/latest/gdp".gdp`)), "1\n2\n3\n")
	c.equal("one version", c.answer("--vintages", fmt.Sprintf(days, `"garden/stats/2020-01-05/gdp".output`)), "5\n")
	c.exits(2, "no step on main makes", "query", "--vintages", "FROM garden.other")
	c.exits(2, "begins at 2000-01-01", "query", "--as-of=1999-12-31", "FROM garden.gdp")
	c.exits(2, "or a date such as", "query", "--as-of=2020-02-30", "FROM garden.gdp")
	c.exits(2, "--as-of is empty", "query", "--as-of=", "FROM garden.gdp")
	c.exits(2, "use it with --as-of", "query", "--vintages", "FROM with_regions(garden.output, sum := ['v'])")
	c.exits(2, "go with --vintages", "query", "--since=2020-01-01", "FROM garden.gdp")
}

func TestHistoryFollowsEveryFileAndClock(t *testing.T) {
	t.Parallel()
	c := newArchive(t)
	c.write("lib/scale.sql", "CREATE MACRO scaled(x) AS x")
	c.write("steps/macros/keep.txt", "")
	c.ok(os.Symlink("../../lib/scale.sql", filepath.Join(c.dir, "steps/macros/scale.sql")))
	c.write(gdpSQL, "SELECT k, scaled(v) AS v FROM snapshot.gdp")
	c.release("2020-01-05", "k,v\na,1\n")
	c.release("2020-01-05", "k,v\na,2\n")
	c.release("2020-01-01", "k,v\na,3\n")
	c.release("2090-01-01", "k,v\na,4\n")
	c.write("lib/scale.sql", "CREATE MACRO scaled(x) AS 10 * x")
	c.commitOn("2020-01-06")
	c.write("dag/main.yml", gdpDAG+"  data://garden/other/latest/typo: [data://meadow/not/latest/there]\n")
	c.commitOn("2020-01-07")
	c.write("dag/main.yml", "steps: [")
	c.commitOn("2020-01-07")
	c.write("dag/main.yml", gdpDAG)
	c.commitOn("2020-01-08")
	c.equal("vintages", c.answer("--vintages", "SELECT vintage, v FROM garden.gdp ORDER BY 1"), "2020-01-05 09:00:00,1\n"+
		"2020-01-05 09:00:00.000001,2\n2020-01-05 09:00:00.000002,3\n2020-01-05 09:00:00.000003,4\n2020-01-06 09:00:00,40\n")
	c.equal("at a vintage", c.answer("--as-of=2020-01-05 09:00:00.000001", "FROM garden.gdp"), "a,2\n")
	c.equal("at a revision", c.answer("--as-of=HEAD~4", "FROM garden.gdp"), "a,4\n")

	c.git("reset", "-q", "--hard", "HEAD~7")
	c.release("2020-02-01", "k,v\na,5\n")
	c.equal("after a rewrite", c.answer("--vintages", everyVintage), "2020-01-05,a,1\n2020-02-01,a,5\n")
}

func TestHistoryNamesGaps(t *testing.T) {
	t.Parallel()
	c := newArchive(t)
	c.release("2020-01-01", "k,v\na,1\n")
	lost := c.release("2020-01-02", "k,v\na,2\n")
	c.write(gdpSQL, "SELECT k, random() AS v FROM snapshot.gdp")
	c.commitOn("2020-01-03")
	c.write(gdpSQL, "FROM snapshot.gdp")
	c.release("2020-01-04", "k,v\na,1\nb,4\n")
	c.ok(os.Remove(c.store.Path(lost.Key())))

	c.equal("output", c.exits(1, "2020-01-02\n"+lost.MD5+"\n--allow-gaps", "query", "--vintages", everyVintage).stdout, "")
	c.exits(1, lost.MD5, "query", "--as-of=2020-01-02", "FROM garden.gdp")
	c.exits(1, "2020-01-04\n"+lost.MD5, "log")
	c.exits(0, "Warning\n\"error\"", "log", "--allow-gaps", "--json")
	const first, last = "2020-01-01,a,1\n", "2020-01-04,a,1\n2020-01-04,b,4\n"
	c.equal("with gaps", c.answer("--vintages", "--allow-gaps", everyVintage), first+last)
	c.equal("after them", c.answer("--vintages", "--since=2020-01-04", everyVintage), last)

	keepIn(t, c.store, "k,v\na,2\n")
	c.exits(1, "2020-01-03\nrandom", "query", "--vintages", everyVintage)
	c.equal("restored", c.answer("--vintages", "--allow-gaps", everyVintage), first+"2020-01-02,a,2\n"+last)
	c.exits(0, `"revised": 1`, "log", "--json")

	shallow := c.clone("--depth=1")
	shallow.exits(1, "git fetch --unshallow", "query", "--vintages", everyVintage)
	shallow.exits(1, "git fetch --unshallow", "log")
	shallow.exits(2, "git fetch --unshallow", "query", "--as-of=2020-01-01", "FROM garden.gdp")
	shallow.git("fetch", "-q", "--unshallow")
	c.equal("deepened", shallow.answer("--vintages", "--allow-gaps", everyVintage), first+"2020-01-02,a,2\n"+last)
}

func TestHistoryOfPrivateAndSampleData(t *testing.T) {
	t.Parallel()
	cache := t.TempDir()
	c := newArchive(t).with("ETL_CACHE=" + cache)
	c.release("2020-01-01", "k,v\na,1\n")
	c.write(gdpDescriptor, c.read(gdpDescriptor)+"    sample: true\n")
	c.gitOn("2020-01-01", "commit", "-qa", "--amend", "--no-edit")
	c.release("2020-01-02", "k,v\na,2\n")
	c.exits(0, "SAMPLE DATA\nends with the vintage of 2020-01-01", "query", "--vintages", everyVintage)
	c.exits(0, "SAMPLE DATA", "query", "--as-of=2020-01-01", "FROM garden.gdp")
	c.exits(0, "(SAMPLE DATA)", "log")
	c.exits(0, `"revised": 0`, "log", "--since=2020-01-02", "--json")
	c.equal("notes", c.exits(0, "", "query", "--vintages", "--since=2020-01-02", everyVintage).stderr, "")

	commands := [][]string{
		{"log"}, {"query", "--vintages", everyVintage}, {"query", "--vintages", "FROM snapshot.gdp"},
		{"query", "--as-of=2020-01-02", "FROM garden.gdp"},
	}
	needPrivate := func(commands ...[]string) {
		t.Helper()
		for _, args := range commands {
			c.equal("output", c.exits(2, "add --private", args...).stdout, "")
			c.exits(0, "", append(args, "--private")...)
		}
	}
	c.edit("dag/main.yml", "snapshot://", "snapshot-private://")
	needPrivate(commands...)
	c.release("2020-01-03", "k,v\na,3\n")
	call(c.command("diff", "--rev=2020-01-02", "--private"))
	c.write("dag/main.yml", gdpDAG)
	needPrivate(commands...) // The main branch still has it as private.
	c.release("2020-01-04", "k,v\na,4\n")
	needPrivate(append(commands[:3], []string{"query", "--as-of=2020-01-03", "FROM garden.gdp"})...)
	c.equal("public again", c.answer("--vintages", "--since=2020-01-04", everyVintage), "2020-01-04,a,4\n")
	c.equal("the cache", fmt.Sprint(testkit.Sums(t, cache)), "map[]")
}

// Whatever is killed, damaged, removed or run at the same time, a query gives every release.
func TestFaultsWhileReadingHistory(t *testing.T) {
	t.Parallel()
	c := newArchive(t)
	random := rand.New(rand.NewPCG(1, 2))
	want := ""
	for day := 1; day <= 28; day++ {
		date, text := fmt.Sprintf("2020-01-%02d", day), "k,v\n"
		for _, row := range []string{fmt.Sprint("a,", day), fmt.Sprint("b,", random.IntN(2)), "c,1"} {
			text += row + "\n"
			want += date + "," + row + "\n"
		}
		c.release(date, text)
	}
	args := []string{"query", "--format=csv", "--vintages", everyVintage}
	start := time.Now()
	c.answer("--vintages", "--since=2020-01-20", everyVintage)
	took := time.Since(start)
	for range testkit.Rounds(2, 20) {
		killAfter(t, c.command(args...), atOnce, time.Duration(random.Int64N(int64(2*took))))
	}
	var both sync.WaitGroup
	for range 2 {
		both.Go(func() {
			_, rows, _ := strings.Cut(call(c.command(args...)).stdout, "\n")
			c.equal("side by side", rows, want)
		})
	}
	both.Wait()

	kept, err := filepath.Glob(filepath.Join(c.dir, ".etl/state/history/*/*.parquet"))
	if err != nil || len(kept) != 1 {
		t.Fatalf("kept %v (%v), want one file", kept, err)
	}
	c.equal("a row that never changed", c.answer(fmt.Sprintf("SELECT count(*) FROM '%s' WHERE k = 'c'", kept[0])), "1\n")
	c.ok(os.Truncate(kept[0], 10))
	c.equal("after damage", c.answer("--vintages", "--since=2020-01-28", "SELECT count(*) FROM garden.gdp"), "3\n")
	c.exits(0, ".etl/state/history", "gc")
	c.exits(0, "Nothing to remove", "gc")
}

func TestHistoryTakesTablesFromTheCache(t *testing.T) {
	t.Parallel()
	c := newArchive(t).with("ETL_CACHE=" + t.TempDir())
	blob := c.release("2020-01-01", "k,v\na,1\n")
	c.exits(0, "", "run")
	c.release("2020-01-02", "k,v\na,2\n")
	c.ok(os.Remove(c.store.Path(blob.Key())))
	clone := c.clone().with(c.env...)
	c.equal("vintages", clone.answer("--vintages", everyVintage), "2020-01-01,a,1\n2020-01-02,a,2\n")
	clone.exits(0, "", "query", "--vintages", "FROM garden.gdp", "-o", "gdp.xlsx")
	book, err := zip.OpenReader(filepath.Join(clone.dir, "gdp.xlsx"))
	c.ok(err)
	defer book.Close()
	cites := func(f *zip.File) bool {
		text, _ := fs.ReadFile(book, f.Name)
		return strings.Contains(string(text), "Statistics Utopia")
	}
	if !slices.ContainsFunc(book.File, cites) {
		t.Error("the workbook does not cite the producer")
	}
}

func TestHistoryOfAJobAsksNoProducerAndKeepsNoPins(t *testing.T) {
	t.Parallel()
	d := deploy(t, 1)
	job := d.clone()
	d.serve("d0", series("d0", 11))
	job.exits(0, "", "autoupdate")
	asked := d.requests

	mirror := httptest.NewServer(http.FileServer(http.Dir(d.store)))
	defer mirror.Close()
	fresh := d.clone()
	fresh.write("etl.yml", "mirrors: ['"+mirror.URL+"']\n")
	const counts = "SELECT count(*) FROM garden.d0 GROUP BY vintage ORDER BY vintage"
	for _, c := range []checkout{job, fresh} {
		c.equal("vintages", c.answer("--vintages", counts), "10\n11\n")
		c.equal("before", c.answer("--as-of=origin/main~1", "SELECT count(*) FROM snapshot.d0"), "10\n")
		c.exits(0, `"newest": "2010"`, "log", "--json")
	}
	if _, err := os.Stat(filepath.Join(fresh.dir, ".etl", "store")); err == nil || d.requests != asked {
		t.Errorf("old pins were kept, or the producer was asked %d times", d.requests-asked)
	}
}

func TestHistoryOfAScript(t *testing.T) {
	t.Parallel()
	c := newArchive(t)
	c.git("rm", "-q", gdpSQL)
	for _, day := range []string{"2020-01-01", "2020-01-02"} {
		c.write("steps/garden/stats/latest/gdp.sh", `printf 'day\n`+day+`\n' > "$ETL_OUTPUT/days.csv"`)
		c.release(day, "k,v\na,1\n")
	}
	c.equal("vintages", c.answer("--vintages", "SELECT day(vintage), day FROM garden.days ORDER BY 1"), "1,2020-01-01\n2,2020-01-02\n")
}

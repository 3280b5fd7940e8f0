package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/etl/etl/internal/platform/store"
	"github.com/etl/etl/internal/testkit"
)

func (c checkout) glob(pattern ...string) []string {
	c.t.Helper()
	found, err := filepath.Glob(filepath.Join(pattern...))
	c.ok(err)
	return found
}

func TestLogIsSharedThroughTheStore(t *testing.T) {
	t.Parallel()
	private := t.TempDir()
	c := newArchive(t).with("ETL_PRIVATE_STORE=" + private)
	first := c.release("2020-01-01", "k,v\na,1\n")
	c.release("2020-01-02", "k,v\na,2\nb,2\n")
	want := c.exits(0, "", "log").stdout
	shared := c.glob(string(c.store), "etl-log-1", "*")
	c.equal("files", fmt.Sprint(len(shared)), "1")

	c.ok(os.Truncate(shared[0], 20))
	c.equal("after damage", c.clone().exits(0, "", "log").stdout, want)

	// Without the first release's bytes, only the store's counts can give the same lines.
	c.ok(os.Remove(c.store.Path(first.Key())))
	c.equal("a fresh clone", c.clone().exits(0, "", "log").stdout, want)
	reader := c.clone()
	reader.write("etl.yml", "mirrors: ['"+string(c.store)+"']\n")
	c.equal("through a mirror", reader.exits(0, "", "log").stdout, want)

	keepIn(t, c.store, "k,v\na,1\n")
	public := string(readFile(t, shared[0]))
	c.edit("dag/main.yml", "snapshot://", "snapshot-private://")
	c.release("2020-01-03", "k,v\na,3\n")
	c.exits(0, "2020-01-03", "log", "--private")
	c.equal("the public store", string(readFile(t, shared[0])), public)
	c.equal("private files", fmt.Sprint(len(c.glob(private, "etl-log-1", "*"))), "1")
}

func TestHistoryIsMadeAgainByANewEngine(t *testing.T) {
	t.Parallel()
	c := newArchive(t)
	c.release("2020-01-01", "k,v\na,1\n")
	c.release("2020-01-02", "k,v\na,2\n")
	const want = "2020-01-01,a,1\n2020-01-02,a,2\n"
	c.equal("vintages", c.answer("--vintages", everyVintage), want)
	record := c.glob(c.dir, ".etl/state/history/*/record.json")[0]
	rewrite := func(pattern, replacement string) {
		c.ok(os.WriteFile(record, regexp.MustCompile(pattern).ReplaceAll(readFile(t, record), []byte(replacement)), 0o666))
	}

	// A changed record shows whether it is used.
	rewrite("2020-01-02T", "2020-01-03T")
	c.equal("with the same engine", c.answer("--vintages", everyVintage), "2020-01-01,a,1\n2020-01-03,a,2\n")
	rewrite(`"engine": "\w+"`, `"engine": "older"`)
	c.equal("with a new one", c.answer("--vintages", everyVintage), want)
	c.equal("files kept", fmt.Sprint(len(c.glob(filepath.Dir(record), "*.parquet"))), "1")
}

func TestHistoryOfAFastForwardedReview(t *testing.T) {
	t.Parallel()
	d := deploy(t, 1)
	c := d.clone()
	d.serve("d0", scaled(11, 1000))
	c.exits(3, "--no-ff", "autoupdate")
	c.git("fetch", "-q", "origin", "etl/d0")
	c.git("merge", "-q", "--ff-only", "FETCH_HEAD")
	c.git("push", "-q")

	var log struct{ Releases []struct{ Date time.Time } }
	out := c.exits(0, "when it was held", "log", "--json")
	c.ok(json.Unmarshal([]byte(out.stdout), &log))
	held := log.Releases[0].Date
	const count = "SELECT count(*) FROM garden.d0"
	refusal := c.exits(2, "fast-forward", "query", "--as-of", held.Format(time.RFC3339Nano), count).stderr
	advice := regexp.MustCompile(`give (\w+) for that release, or (\S+) for`).FindStringSubmatch(refusal)
	c.equal("that release", c.answer("--as-of", advice[1], count), "11\n")
	c.equal("the one before", c.answer("--as-of", advice[2], count), "10\n")
	tomorrow := held.AddDate(0, 0, 1).Format(time.DateOnly)
	c.equal("now", c.answer("--as-of", tomorrow, count), "11\n")
	c.exits(0, "when it was held", "query", "--vintages", count)

	// A rebase keeps the message, but gives the commit the time of the merge.
	c.gitOn(tomorrow, "commit", "-q", "--amend", "--no-edit")
	c.git("push", "-qf")
	c.equal("notes after a rebase", c.exits(0, "", "log").stderr, "")
}

func TestHistoryOnS3(t *testing.T) {
	testkit.StartMinIO(t, "bucket").Setenv(t)
	const location = "s3://bucket/snapshots"
	d := deploy(t, 1)
	bucket, err := store.OpenS3(location)
	d.ok(err)
	first := store.Sum([]byte(series("d0", 10)))
	d.ok(bucket.Put(t.Context(), first.Key(), strings.NewReader(series("d0", 10)), first.Size))
	d.meanwhile(func(c checkout) { c.write("etl.yml", "store: "+location+"\n") })
	d.serve("d0", series("d0", 13))
	d.clone().exits(0, "d0: pushed", "autoupdate")

	fresh := d.clone()
	fresh.equal("vintages", fresh.answer("--vintages", "SELECT count(*) FROM garden.d0 GROUP BY vintage ORDER BY vintage"), "10\n13\n")
	fresh.equal("before", fresh.answer("--as-of=origin/main~1", "SELECT count(*) FROM garden.d0"), "10\n")
	log := fresh.exits(0, "2009\n2012", "log").stdout

	// Once the first release's bytes are lost, its vintage is a gap, but the bucket still has its counts.
	d.ok(bucket.Delete(t.Context(), first.Key()))
	other := d.clone()
	other.equal("log", other.exits(0, "", "log").stdout, log)
	other.exits(1, "these releases are missing", "query", "--vintages", "FROM garden.d0")
}

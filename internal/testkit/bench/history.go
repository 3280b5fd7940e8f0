package main

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/etl/etl/internal/platform/store"
	"github.com/etl/etl/internal/testkit"
)

const (
	historyReleases = 200
	historyCommits  = 10_000
	historyEntities = 100
)

// historySuite times etl log and queries of the past, on 200 releases of a table among 10,000 commits.
func historySuite(b *bench) {
	b.env = testkit.GitEnv()
	feed := &feed{b: b, random: rand.New(rand.NewPCG(b.seed, 0))}
	feed.grow(400 * historyEntities)
	b.stream("commits", func(w *bufio.Writer) {
		writeCommit(w, 0, historyWorkspace())
		for i := 1; i < historyCommits; i++ {
			// Most commits are other jobs' updates.
			files := map[string]string{fmt.Sprintf("snapshots/n%d/latest/feed.csv.dvc", i%100): descriptorOf(store.Sum(fmt.Append(nil, i)))}
			if i%(historyCommits/historyReleases) == 1 {
				files = feed.release()
			}
			writeCommit(w, i, files)
		}
	})
	b.once("sh", "-ec", "git init -q -b main ws; cd ws; git fast-import --quiet < ../commits; git reset -q --hard")

	query := func(args ...string) []string { return append([]string{"-C", "ws", "query", "--format=csv"}, args...) }
	forget := func() { b.remove("ws/.etl/state") }
	log := []string{"-C", "ws", "log", "gdp", "--json"}
	b.report(row{work: "`etl log` of 200 releases of 50,000 rows among 10,000 commits, the first time in any clone",
		got: b.once(b.etl, log...).saying(`"rows": 60000`)})
	b.report(row{work: "The same in a fresh clone", got: b.measure(forget, b.etl, log...).saying(`"rows": 60000`), limit: 500 * ms})
	b.report(row{work: "The same again", got: b.measure(nil, b.etl, log...).saying(`"rows": 60000`), limit: 500 * ms})
	b.report(row{work: "`etl query --as-of` one of them, with nothing kept",
		got:   b.measure(forget, b.etl, query("--as-of=2020-07-27", "SELECT count(*) FROM garden.gdp")...).saying("50100"),
		limit: time.Second})

	vintages := query("--vintages", "SELECT count(DISTINCT vintage) AS releases, avg(value) FROM garden.gdp")
	b.report(row{work: "`etl query --vintages` over all 10 million rows, the first time",
		got: b.once(b.etl, vintages...).saying("\n200,"), limit: 20 * time.Second})
	b.report(row{work: "The same again", got: b.measure(nil, b.etl, vintages...).saying("\n200,"), limit: 500 * ms})
	for name, text := range feed.release() {
		b.write("ws/"+name, text)
	}
	b.once("git", "-C", "ws", "commit", "-qam", "Update")
	b.report(row{work: "The same after one more release", got: b.once(b.etl, vintages...).saying("\n201,"), limit: time.Second})
}

func historyWorkspace() map[string]string {
	return map[string]string{
		"etl.yml": "store: ../store\n",
		"dag/main.yml": "steps:\n  data://meadow/x/latest/gdp: [snapshot://x/latest/gdp.csv]\n" +
			"  data://garden/x/latest/gdp: [data://meadow/x/latest/gdp]\n",
		"snapshots/x/latest/gdp.csv.dvc":     "meta:\n  origin: {producer: Bench}\n",
		"steps/meadow/x/latest/gdp.sql":      "FROM snapshot.gdp",
		"steps/garden/x/latest/gdp.sql":      "SELECT entity, date, value / 1000 AS value FROM meadow.gdp",
		"steps/garden/x/latest/gdp.meta.yml": "tables: {gdp: {primary_key: [entity, date]}}\n",
	}
}

// feed is a table that gains a month, and revises 200 of its recent numbers, in each release.
type feed struct {
	b      *bench
	random *rand.Rand
	lines  []string
}

func (f *feed) line(i int) string {
	month := time.Date(1970, time.Month(1+i/historyEntities), 1, 0, 0, 0, 0, time.UTC)
	return fmt.Sprintf("Entity %d,%s,%.2f\n", i%historyEntities, month.Format(time.DateOnly), 1e5*f.random.Float64())
}

func (f *feed) grow(rows int) {
	for range rows {
		f.lines = append(f.lines, f.line(len(f.lines)))
	}
}

// release stores the next release, and returns the descriptor that pins it.
func (f *feed) release() map[string]string {
	for range 200 {
		i := len(f.lines) - 1 - f.random.IntN(24*historyEntities)
		f.lines[i] = f.line(i)
	}
	f.grow(historyEntities)
	text := "entity,date,value\n" + strings.Join(f.lines, "")
	pin := store.Sum([]byte(text))
	f.b.write("store/"+pin.Key(), text)
	return map[string]string{"snapshots/x/latest/gdp.csv.dvc": descriptorOf(pin)}
}

func descriptorOf(pin store.Blob) string {
	return fmt.Sprintf("meta:\n  origin: {producer: Bench}\nouts:\n  - md5: %q\n    size: %d\n", pin.MD5, pin.Size)
}

// writeCommit writes a commit for git fast-import, some hours into 2020.
func writeCommit(w *bufio.Writer, hours int, files map[string]string) {
	when := time.Date(2020, 1, 1, hours, 0, 0, 0, time.UTC)
	fmt.Fprintf(w, "commit refs/heads/main\ncommitter etl <etl@localhost> %d +0000\ndata 6\nUpdate\n", when.Unix())
	for name, text := range files {
		fmt.Fprintf(w, "M 100644 inline %s\ndata %d\n%s\n", name, len(text), text)
	}
}

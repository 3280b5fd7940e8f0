package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/etl/etl/internal/platform/store"
	"github.com/etl/etl/internal/testkit"
)

// model is a workspace of two snapshots and four steps, as the values that an author can edit.
type model struct {
	rows, accessed [2]int
	deps           [4][]int // indexes into the snapshots and then the steps
	factor, title  [4]int
	comment, key   [4]bool
	macro          int
}

func (m *model) files() map[string]string {
	files := map[string]string{"steps/macros/m.sql": fmt.Sprintf("CREATE MACRO shift(x) AS x + %d", m.macro)}
	var uris, tables []string
	for i := range m.rows {
		csv := fmt.Sprintf("k,v\n1,%d\n2,5\n3,1\n", m.rows[i])
		blob := store.Sum([]byte(csv))
		files[".etl/store/"+blob.Key()] = csv
		files[fmt.Sprintf("snapshots/n/latest/s%d.csv.dvc", i)] = fmt.Sprintf(
			"meta: {origin: {producer: P%d, date_accessed: 202%d-01-01}}\nouts: [{md5: '%s', size: %d}]\n", i, m.accessed[i], blob.MD5, blob.Size)
		uris, tables = append(uris, fmt.Sprintf("snapshot://n/latest/s%d.csv", i)), append(tables, fmt.Sprintf("snapshot.s%d", i))
	}
	dag := "steps:\n"
	for i, deps := range m.deps {
		var from, listed []string
		for _, dep := range deps {
			from, listed = append(from, "FROM "+tables[dep]), append(listed, uris[dep])
		}
		stem := fmt.Sprintf("garden/n/latest/t%d", i)
		dag += fmt.Sprintf("  data://%s: [%s]\n", stem, strings.Join(listed, ", "))
		sql := []string{"SELECT * FROM (%s) WHERE k < 3 LIMIT 1", "SELECT k, sum(v) AS v FROM (%s) GROUP BY k", "SELECT k, shift(max(v)) AS v FROM (%s) GROUP BY k"}[m.factor[i]]
		files["steps/"+stem+".sql"] = fmt.Sprintf("-- %v\n"+sql, m.comment[i], strings.Join(from, " UNION ALL "))
		files["steps/"+stem+".meta.yml"] = fmt.Sprintf("tables: {t%d: {primary_key: %s, variables: {v: {title: '%s'}}}}\n",
			i, map[bool]string{true: "[v, k]", false: "[]"}[m.key[i]], strings.Repeat("T", m.title[i]))
		uris, tables = append(uris, "data://"+stem), append(tables, fmt.Sprintf("garden.t%d", i))
	}
	files["dag/main.yml"] = dag
	return files
}

func (m *model) edit(t *rapid.T) {
	step, snapshot, value := rapid.IntRange(0, 3).Draw(t, "step"), rapid.IntRange(0, 1).Draw(t, "snapshot"), rapid.IntRange(0, 2).Draw(t, "value")
	switch rapid.SampledFrom([]string{"data", "date", "deps", "sql", "title", "comment", "key", "macro"}).Draw(t, "edit") {
	case "data":
		m.rows[snapshot] = value
	case "date":
		m.accessed[snapshot] = value
	case "deps":
		m.deps[step] = rapid.SliceOfNDistinct(rapid.IntRange(0, step+1), 1, 2, rapid.ID).Draw(t, "deps")
	case "sql":
		m.factor[step] = value
	case "title":
		m.title[step] = value
	case "comment":
		m.comment[step] = !m.comment[step]
	case "key":
		m.key[step] = !m.key[step]
	case "macro":
		m.macro = value
	}
}

func TestIncrementalBuildEqualsCleanBuild(t *testing.T) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": fmt.Sprint(testkit.Rounds(5, 100)), "rapid.nofailfile": "true"} {
		if old := flag.Lookup(name); old.Value.String() == old.DefValue {
			t.Cleanup(func() { _ = flag.Set(name, old.DefValue) })
			_ = flag.Set(name, value)
		}
	}
	rapid.Check(t, func(r *rapid.T) {
		m := &model{deps: [4][]int{{0}, {1, 2}, {2, 3}, {4}}, factor: [4]int{1, 2, 1, 1}}
		dir, written := t.TempDir(), map[string]string{}
		for range 6 {
			for range rapid.IntRange(1, 3).Draw(r, "edits") {
				m.edit(r)
			}
			// Only what changed is saved, most often with its size unchanged and within the second.
			for name, text := range m.files() {
				if written[name] != text {
					written[name] = text
					testkit.WriteFiles(t, dir, map[string]string{name: text})
				}
			}
			args := rapid.SampledFrom([][]string{{}, {}, {"t1"}, {"t0", "--downstream"}, {"--dry-run"}}).Draw(r, "args")
			etl(t, dir, slices.Concat([]string{"run"}, args)...)
			if rapid.IntRange(0, 5).Draw(r, "forget") == 5 {
				os.RemoveAll(filepath.Join(dir, ".etl/state"))
			}
		}
		clean := t.TempDir()
		testkit.WriteFiles(t, clean, m.files())
		etl(t, dir, "run")
		etl(t, clean, "run")
		sameOutputs(r, outputHashes(r, dir), outputHashes(r, clean))
	})
}

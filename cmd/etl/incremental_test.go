package main

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/etl/etl/internal/platform/store"
	"github.com/etl/etl/internal/testkit"
)

// model is a workspace as the values that an author can edit. It has two snapshots and four garden
// steps, then two steps with dimensions, and a grapher step, an export and a script that read both.
type model struct {
	rows, accessed [2]int
	deps           [4][]int // indexes into the snapshots and then the steps
	private        [6]bool  // by the same indexes
	factor, title  [4]int
	comment, key   [4]bool
	macro          int

	swapped       bool // the last three steps list their dependencies the other way round
	emptyKey      bool // the grapher step spells out that it has no key of its own
	privateScript bool
}

// when returns text if the condition holds.
func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

func (m *model) files() map[string]string {
	files := map[string]string{"steps/macros/m.sql": fmt.Sprintf("CREATE MACRO shift(x) AS x + %d", m.macro)}
	var uris, tables []string
	for i := range m.rows {
		csv := fmt.Sprintf("k,v\n1,%d\n2,5\n3,1\n", m.rows[i])
		blob := store.Sum([]byte(csv))
		files[".etl/store/"+blob.Key()] = csv
		files[fmt.Sprintf("snapshots/n/latest/s%d.csv.dvc", i)] = fmt.Sprintf(
			"meta: {origin: {producer: P%d, title: T, date_accessed: 202%d-01-01}}\nouts: [{md5: '%s', size: %d}]\n",
			i, m.accessed[i], blob.MD5, blob.Size)
		uris = append(uris, fmt.Sprintf("snapshot%s://n/latest/s%d.csv", when(m.private[i], "-private"), i))
		tables = append(tables, fmt.Sprintf("snapshot.s%d", i))
	}
	queries := []string{
		"SELECT * FROM (%s) WHERE k < 3 LIMIT 1",
		"SELECT k, sum(v) AS v FROM (%s) GROUP BY k",
		"SELECT k, shift(max(v)) AS v FROM (%s) GROUP BY k",
	}
	dag := "steps:\n"
	for i, deps := range m.deps {
		var from, listed []string
		for _, dep := range deps {
			listed = append(listed, uris[dep])
		}
		// The SQL does not follow the order of the dependencies, so that a swap changes nothing else.
		for _, dep := range slices.Sorted(slices.Values(deps)) {
			from = append(from, "FROM "+tables[dep])
		}
		stem := fmt.Sprintf("garden/n/latest/t%d", i)
		uri := "data" + when(m.private[len(uris)], "-private") + "://" + stem
		dag += fmt.Sprintf("  %s: [%s]\n", uri, strings.Join(listed, ", "))
		files["steps/"+stem+".sql"] = fmt.Sprintf("-- %v\n"+queries[m.factor[i]], m.comment[i], strings.Join(from, " UNION ALL "))
		files["steps/"+stem+".meta.yml"] = fmt.Sprintf("tables: {t%d: {primary_key: [%s], variables: {v: {title: '%s'}}}}\n",
			i, when(m.key[i], "v, k"), strings.Repeat("T", m.title[i]))
		uris = append(uris, uri)
		tables = append(tables, fmt.Sprintf("garden.t%d", i))
	}
	files["dag/main.yml"] = dag + m.addOutputs(files, uris)
	return files
}

// addOutputs adds the files of the steps after the first four, and returns their lines of the DAG.
func (m *model) addOutputs(files map[string]string, uris []string) (dag string) {
	var both []string
	for i, dimension := range []string{"age", "sex"} {
		stem := "garden/n/latest/by_" + dimension
		files["steps/"+stem+".sql"] = fmt.Sprintf(
			"SELECT 'France' AS country, 2000 AS year, k::TEXT AS %s, v AS %[1]s_v FROM snapshot.s%d",
			dimension, i) + when(m.comment[i], "\n-- A comment.")
		files["steps/"+stem+".meta.yml"] = fmt.Sprintf("tables: {by_%s: {primary_key: [country, year, %[1]s]}}", dimension)
		dag += fmt.Sprintf("  data://%s: [%s]\n", stem, uris[i])
		both = append(both, "data://"+stem)
	}
	if m.swapped {
		slices.Reverse(both)
	}
	const join = "SELECT country, year, age, sex, age_v + sex_v AS v FROM garden.by_age JOIN garden.by_sex USING (country, year)"
	files["steps/grapher/n/latest/chart.sql"] = join
	files["steps/grapher/n/latest/chart.meta.yml"] = "dataset: {title: Chart}\ntables: {chart: {" +
		when(m.emptyKey, "primary_key: [], ") + "variables: {v: {title: V, unit: ''}}}}"
	files["steps/export/csv/n/latest/file.sql"] = "SELECT 1 AS one"
	// This script writes down all that it is told about itself and about one input.
	files["steps/garden/n/latest/told.sh"] = `printf 'step,sum\n%s,%s\n' "$ETL_STEP" ` +
		`"$(cksum < "$ETL_INPUT_GARDEN_BY_AGE/index.json")" > "$ETL_OUTPUT/told.csv"`
	script := "data" + when(m.privateScript, "-private") + "://garden/n/latest/told"
	for _, uri := range []string{"data://grapher/n/latest/chart", "export://csv/n/latest/file", script} {
		dag += fmt.Sprintf("  %s: [%s]\n", uri, strings.Join(both, ", "))
	}
	return dag
}

func newModel() *model {
	return &model{deps: [4][]int{{0}, {1, 2}, {2, 3}, {4}}, factor: [4]int{1, 2, 1, 1}}
}

func (m *model) edit(t *rapid.T) {
	step := rapid.IntRange(0, 3).Draw(t, "step")
	snapshot := rapid.IntRange(0, 1).Draw(t, "snapshot")
	value := rapid.IntRange(0, 2).Draw(t, "value")
	edits := map[string]func(){
		"data": func() { m.rows[snapshot] = value },
		"date": func() { m.accessed[snapshot] = value },
		"deps": func() {
			m.deps[step] = rapid.SliceOfNDistinct(rapid.IntRange(0, step+1), 1, 2, rapid.ID).Draw(t, "deps")
		},
		"order":            func() { slices.Reverse(m.deps[step]) },
		"order of outputs": func() { m.swapped = !m.swapped },
		"sql":              func() { m.factor[step] = value },
		"title":            func() { m.title[step] = value },
		"comment":          func() { m.comment[step] = !m.comment[step] },
		"key":              func() { m.key[step] = !m.key[step] },
		"empty key":        func() { m.emptyKey = !m.emptyKey },
		"macro":            func() { m.macro = value },
		"private snapshot": func() { m.private[snapshot] = !m.private[snapshot] },
		"private step":     func() { m.private[2+step] = !m.private[2+step] },
		"private script":   func() { m.privateScript = !m.privateScript },
	}
	edits[rapid.SampledFrom(slices.Sorted(maps.Keys(edits))).Draw(t, "edit")]()
}

// runAll runs with every kind of step but the warehouse's.
func runAll(t *testing.T, dir string, args ...string) {
	t.Helper()
	etl(t, dir, slices.Concat([]string{"run", "--private", "--export"}, args)...)
}

// cleanOutputs builds the model in a new workspace.
func (m *model) cleanOutputs(t *testing.T) map[string]store.Blob {
	dir := t.TempDir()
	testkit.WriteFiles(t, dir, m.files())
	runAll(t, dir)
	return outputHashes(t, dir)
}

// Each of these edits leaves a step's own code and its inputs' tables alone, so only its key can notice it.
func TestKeysCoverAllThatAStepCanSee(t *testing.T) {
	t.Parallel()
	for name, edit := range map[string]func(*model){
		"the order of dependencies": func(m *model) { m.swapped = true },
		"an empty primary key":      func(m *model) { m.emptyKey = true },
		"a comment in an input":     func(m *model) { m.comment[0] = true },
		"a script's own privacy":    func(m *model) { m.privateScript = true },
		"a snapshot's privacy":      func(m *model) { m.private[0] = true },
	} {
		t.Run(name, func(t *testing.T) {
			dir, edited := t.TempDir(), newModel()
			edit(edited)
			testkit.WriteFiles(t, dir, newModel().files())
			runAll(t, dir)
			before := outputHashes(t, dir)

			testkit.WriteFiles(t, dir, edited.files())
			runAll(t, dir)
			sameOutputs(t, outputHashes(t, dir), edited.cleanOutputs(t))

			testkit.WriteFiles(t, dir, newModel().files())
			runAll(t, dir)
			sameOutputs(t, outputHashes(t, dir), before)
		})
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
		m := newModel()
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
			runAll(t, dir, args...)
			if rapid.IntRange(0, 5).Draw(r, "forget") == 5 {
				os.RemoveAll(filepath.Join(dir, ".etl/state"))
			}
		}
		runAll(t, dir)
		sameOutputs(r, outputHashes(r, dir), m.cleanOutputs(t))
	})
}

package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/etl/etl/internal/job/diff"
	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/testkit"
	"github.com/etl/etl/internal/testkit/providertest"
)

func TestAuthoring(t *testing.T) {
	testkit.Program(t, "git")
	p := producerStories()
	setup := p.Setup
	p.Setup = func(env *testscript.Env) error {
		env.Vars = append(env.Vars, testkit.GitEnv()...)
		return setup(env)
	}
	stories(t, "author", p)
}

func TestEveryHelpHasExamples(t *testing.T) {
	t.Parallel()
	dir, commands := t.TempDir(), 0
	var visit func(path ...string)
	visit = func(path ...string) {
		commands++
		help := etl(t, dir, append(path[:len(path):len(path)], "--help")...).stdout
		if _, examples, _ := strings.Cut(help, "Examples:\n"); !strings.Contains(examples, strings.Join(append([]string{"etl"}, path...), " ")) {
			t.Errorf("etl %v has no example:\n%s", path, help)
		}
		_, listed, _ := strings.Cut(help, "Examples:\n")
		_, listed, _ = strings.Cut(listed, "\n\n")
		listed, _, _ = strings.Cut(listed, "Flags:\n")
		for _, m := range regexp.MustCompile(`(?m)^  (\w+) `).FindAllStringSubmatch(listed, -1) {
			visit(append(path[:len(path):len(path)], m[1])...)
		}
	}
	if visit(); commands < 25 {
		t.Errorf("found only %d commands", commands)
	}
	if out := etl(t, dir, "--version").stdout; !strings.HasPrefix(out, "etl version ") {
		t.Error(out)
	}
}

func TestInitMakesAWorkspaceThatBuildsAndChecks(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	testkit.WriteFiles(t, dir, map[string]string{".gitignore": "*.log\n"})
	etl(t, dir, "init", ".")
	if out := etl(t, dir, "run", "--export"); !strings.Contains(out.stderr, "SAMPLE DATA") {
		t.Error(out.stderr)
	}
	etl(t, dir, "check", "--strict")
	if text, _ := os.ReadFile(filepath.Join(dir, ".gitignore")); !strings.HasPrefix(string(text), "*.log\n") || !strings.Contains(string(text), "/.etl/") {
		t.Errorf(".gitignore is %q", text)
	}
}

func TestSchemasAreCurrent(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"dag", "descriptor", "meta", "settings"} {
		file := "docs/schemas/" + name + ".json"
		if text, _ := os.ReadFile(filepath.Join("..", "..", file)); string(text) != etl(t, t.TempDir(), "schema", name).stdout {
			t.Errorf("%s is out of date; run 'go run ./cmd/etl schema %s > %[1]s'", file, name)
		}
	}
}

func TestEditsKeepWindowsLineEnds(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	etl(t, dir, "init", ".", "--empty")
	const countries = "steps/garden/demo/2026/n.countries.json"
	files := map[string]string{"n.csv": "country,year,n\nChile,2020,1\nGermny,2020,2\n"}
	for _, name := range []string{"dag/main.yml", "dag/reference.yml", "snapshots/wb/2024-03-11/income_groups.json.dvc"} {
		text, _ := os.ReadFile(filepath.Join(dir, name))
		files[name] = "\ufeff" + strings.ReplaceAll(string(text), "\n", "\r\n")
	}
	testkit.WriteFiles(t, dir, files)
	etl(t, dir, "new", "demo/2026/n", "--file", "n.csv")
	testkit.WriteFiles(t, dir, map[string]string{countries: "\ufeff{\r\n\t\"a\": \"b\"\r\n}\r\n"})
	etl(t, dir, "harmonize", "demo/2026/n", "--map", "Germny=Germany")
	etl(t, dir, "bump", "wb/", "--version", "2030")
	etl(t, dir, "run", "demo")
	for name, added := range map[string]string{
		"dag/main.yml": "dag/demo.yml", "dag/reference.yml": "wb/2030", "snapshots/wb/2030/income_groups.json.dvc": "producer", countries: "\t\"Germny\"",
	} {
		data, _ := os.ReadFile(filepath.Join(dir, name))
		if text := string(data); !strings.HasPrefix(text, "\ufeff") || strings.Count(text, "\n") != strings.Count(text, "\r\n") || !strings.Contains(text, added) {
			t.Errorf("%s is %q", name, text)
		}
	}
}

func TestWatchOutlivesMistakes(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	const dag = "steps:\n  data://garden/a/1/x:\n"
	testkit.WriteFiles(t, dir, map[string]string{"dag/main.yml": dag, "steps/garden/a/1/x.sql": "SELECT 1 AS n"})
	cmd := command(dir, "run", "--watch")
	stderr, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	defer time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() }).Stop()
	lines, log := bufio.NewScanner(stderr), ""
	await := func(texts ...string) {
		t.Helper()
		for _, text := range append(texts, "Watching") {
			for found := false; !found; found = strings.Contains(lines.Text(), text) {
				if !lines.Scan() {
					t.Fatalf("no %q in:\n%s", text, log)
				}
				log += lines.Text() + "\n"
			}
		}
	}
	await("1 built")
	for _, edit := range [][3]string{
		{"steps/garden/a/1/x.meta.yml", "dataset: {title: Saved}", "1 with new metadata"},
		{"steps/garden/a/1/x.sql", "SELECT nothing", "FAILED"},
		{"steps/garden/a/1/x.sql", "SELECT 2 AS n", "1 built"},
		{"dag/main.yml", "steps: [", "not valid YAML"},
		{"dag/main.yml", dag + "  data://garden/b/1/y:\n", "has no code"},
		{"steps/garden/b/1/y.sql", "SELECT 3 AS n", "1 built"},
	} {
		testkit.WriteFiles(t, dir, map[string]string{edit[0]: edit[1]})
		await(edit[2])
	}
	_ = cmd.Process.Signal(os.Interrupt)
	if err := cmd.Wait(); err != nil {
		t.Errorf("%v\n%s", err, log)
	}
	if got := selectRows(t, dir, "SELECT x.n + y.n FROM garden.x, garden.y"); got[0][0] != "5" {
		t.Error(got)
	}
}

func TestDiffOfTwoWHOReleasesAgreesWithSQL(t *testing.T) {
	t.Parallel()
	dir := realCOVID(t)
	testkit.Git(t, dir, "init", "-q", "-b", "main")
	testkit.Git(t, dir, "add", "dag", "steps", "snapshots")
	testkit.Git(t, dir, "commit", "-qm", "Pin the 2025 release")
	etl(t, dir, "snapshot", covid, "--force", "--path-to-file", testkit.Corpus(t, "covid", "who-weekly-2024-semicolon.csv"))
	var report diff.Report
	if err := json.Unmarshal([]byte(etl(t, dir, "diff", covid, "--json").stdout), &report); err != nil || len(report.Datasets) != 3 {
		t.Fatal(err, report)
	}
	if first := selectRows(t, dir, "SELECT min(date) FROM grapher.cases_deaths")[0][0]; first != "2020-01-05" {
		t.Errorf("the first date is %s", first)
	}
	for _, d := range report.Datasets[:2] {
		got := d.Tables[0]
		file := func(data string) string {
			return "'" + filepath.Join(dir, data, d.URI.Path(), "cases_deaths.parquet") + "'"
		}
		before, after, key := file(".etl/state/diff/data"), file("data"), strings.Join(got.Key, ", ")
		counts := map[string]int64{
			"FROM " + after + " ANTI JOIN " + before + " AS b USING (" + key + ")":                                   got.Added,
			"FROM " + before + " ANTI JOIN " + after + " AS a USING (" + key + ")":                                   got.Removed,
			"FROM (FROM " + after + " EXCEPT FROM " + before + ") SEMI JOIN " + before + " AS b USING (" + key + ")": got.Revised,
		}
		for _, c := range got.Columns[:4] {
			counts[fmt.Sprintf("FROM %s AS a JOIN %s AS b USING (%s) WHERE a.%s IS DISTINCT FROM b.%[4]s", after, before, key, c.Name)] = c.Revised
		}
		for sql, n := range counts {
			if want := directCount(t, sql); want != strconv.FormatInt(n, 10) || got.Revised == 0 {
				t.Errorf("%s: diff says %d, and SQL %s: %s", d.URI, n, want, sql)
			}
		}
	}
}

func directCount(t *testing.T, from string) string {
	conn, err := duck.Open(t.Context(), duck.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	count, err := conn.Strings(t.Context(), "SELECT count(*)::VARCHAR "+from)
	if err != nil {
		t.Fatal(err)
	}
	return count[0]
}

func TestAutoupdateSumsUpTheDiff(t *testing.T) {
	t.Parallel()
	d := deploy(t, 1)
	d.serve("d0", strings.Replace(series("d0", 12), "2003,3", "2003,3.0625", 1))
	out := d.clone().exits(0, "", "autoupdate")
	for _, text := range []string{d.remote("log", "-1", "--format=%B", "main"), out.stdout} {
		if !strings.Contains(text, "d0: 10 -> 12 rows; 2 added, 0 removed, 1 revised") || !strings.Contains(text, "year came: 2010, 2011") || strings.Contains(text, "3.0625") {
			t.Error(text)
		}
	}
}

func TestNewTrustsAnSDMXLabelOverItsCode(t *testing.T) {
	t.Parallel()
	provider := providertest.Start(providertest.Flow{
		ID: "areas", Name: "Sample",
		Dimensions: []providertest.Component{{ID: "geo", Name: "Area", Codes: [][2]string{
			{"AF", "Africa"}, {"DE", "Germany (until 1990 the FRG)"}, {"EA20", "Euro area of 20"}, {"ME", "Middle East"},
		}}},
		Rows: [][]string{{"AF", "2020", "1"}, {"DE", "2020", "2"}, {"EA20", "2020", "3"}, {"ME", "2020", "4"}},
	})
	defer provider.Close()
	dir := t.TempDir()
	etl(t, dir, "init", ".", "--empty")
	testkit.WriteFiles(t, dir, map[string]string{"etl.yml": "providers: {TEST: {agency: TEST, url: " + provider.URL + "}}"})
	etl(t, dir, "new", "test/latest/areas", "--sdmx", "TEST/areas")
	etl(t, dir, "run", "test/latest/areas")
	if got := fmt.Sprint(selectRows(t, dir, "SELECT country FROM grapher.areas ORDER BY value")); got != "[[Africa] [Germany] [Euro area of 20] [Middle East]]" {
		t.Error(got)
	}
}

package main

import (
	"bytes"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/etl/etl/internal/testkit"
)

// siteFiles reads all that a folder publishes.
func siteFiles(t *testing.T, dir string) map[string][]byte {
	t.Helper()
	all := map[string][]byte{}
	noError(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() && name != ".etl-site.json" {
			all[name], err = os.ReadFile(filepath.Join(dir, name))
		}
		return err
	}))
	return all
}

func fetchPage(t *testing.T, address string) (status int, body []byte) {
	t.Helper()
	response, err := http.Get(address)
	noError(t, err)
	defer response.Body.Close()
	body, err = io.ReadAll(response.Body)
	noError(t, err)
	return response.StatusCode, body
}

// breakdowns is a grapher step with labels, empty combinations, and a long number in only one indicator of its column.
func breakdowns(items string) map[string]string {
	return map[string]string{
		"dag/main.yml": "steps:\n  data://grapher/demo/latest/crops:\n",
		"steps/grapher/demo/latest/crops.sql": `
SELECT 'Land ' || c AS country, (2000 + y)::INT AS year, i AS item, 'Crop #' || i AS item_label, ['<5', 'it''s'][k] AS kind,
	if(i = 1 AND k = 1 OR y < i % 3 OR c = 3, NULL, 4217000 + c + y / 8) AS yield,
	if(i = 2 AND k = 2, 9007199254740993, if(i < 2 AND c < 2, c, NULL)) AS seeds
FROM range(4) a(c), range(5) b(y), range(` + items + `) d(i), range(1, 3) e(k)`,
		"steps/grapher/demo/latest/crops.meta.yml": `
dataset: {title: Crops}
definitions: {common: {unit: t, origins: [{producer: Ministry, title: Census}]}}
tables:
  crops:
    primary_key: [country, year, item, kind]
    variables: {item_label: {role: label}, yield: {title: Yield}, seeds: {title: Seeds}}
`,
	}
}

// Whatever is asked for first, each file is the one that etl site writes.
func TestServeGivesEveryFileOfTheSite(t *testing.T) {
	t.Parallel()
	health, crops, births := t.TempDir(), t.TempDir(), birthsWorkspace(t)
	testkit.WriteFiles(t, health, healthWorkspace())
	testkit.WriteFiles(t, crops, breakdowns("11"))
	for _, dir := range []string{health, crops, births} {
		etl(t, dir, "run")
		public := t.TempDir()
		etl(t, dir, "site", public)
		written := siteFiles(t, public)
		if dir == births {
			delete(written, "status.html") // Only a server says why a job needs a person.
		}
		for seed := range uint64(2) {
			address := serveCatalogue(t, dir)
			names := slices.Sorted(maps.Keys(written))
			if seed == 0 {
				slices.Reverse(names) // The search and the home page come before any indicator.
			} else {
				rand.New(rand.NewPCG(seed, 0)).Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
			}
			for _, name := range names {
				status, body := fetchPage(t, address+name)
				if status != http.StatusOK || !bytes.Equal(body, written[name]) {
					t.Errorf("%s: got %d and\n%.2000s\nwant\n%.2000s", name, status, body, written[name])
				}
			}
		}
	}
}

func TestRestrictedValuesAreChartedOnlyOnRequest(t *testing.T) {
	t.Parallel()
	dir, public := t.TempDir(), t.TempDir()
	testkit.WriteFiles(t, dir, breakdowns("2"))
	etl(t, dir, "run")
	etl(t, dir, "site", public)
	address := serveCatalogue(t, dir)
	open := siteFiles(t, public)
	for name := range open {
		fetchPage(t, address+name)
	}
	// A small line, and the choice of the highest entities, say something of the values too.
	showsValues := func(name string, content []byte) bool {
		text := string(content)
		return !strings.HasPrefix(name, "assets/") &&
			(strings.Contains(text, "217000") || strings.Contains(text, "polyline") || strings.Contains(text, "fallback"))
	}

	editSource(t, dir, "steps/grapher/demo/latest/crops.meta.yml", "title: Crops", "title: Crops, non_redistributable: true")
	etl(t, dir, "site", public)
	closed := siteFiles(t, public)
	for name := range open {
		status, body := fetchPage(t, address+name)
		if showsValues(name, closed[name]) || showsValues(name, body) || (closed[name] == nil) != (status == http.StatusNotFound) {
			t.Errorf("%s is served with status %d, or shows values", name, status)
		}
	}
	ledger, err := os.ReadFile(filepath.Join(public, ".etl-site.json"))
	if err != nil || bytes.Contains(ledger, []byte("spark")) || bytes.Contains(ledger, []byte("217000")) {
		t.Errorf("the list of files shows values: %v\n%s", err, ledger)
	}

	etl(t, dir, "site", public, "--chart-restricted")
	address = serveCatalogue(t, dir, "--chart-restricted")
	charts := 0
	for name, content := range siteFiles(t, public) {
		_, body := fetchPage(t, address+name)
		if !bytes.Equal(body, content) || strings.HasSuffix(name, ".csv") || bytes.Contains(content, []byte("Download CSV")) {
			t.Errorf("%s is a download, or is not served as it was written", name)
		}
		if strings.HasSuffix(name, ".json") && showsValues(name, content) {
			charts++
		}
	}
	if charts != 3 {
		t.Errorf("got %d files of yields, want 3", charts)
	}
}

func TestAnInterruptedSiteIsCompletedByTheNextRun(t *testing.T) {
	t.Parallel()
	dir, public, whole := t.TempDir(), t.TempDir(), t.TempDir()
	testkit.WriteFiles(t, dir, breakdowns("150"))
	etl(t, dir, "run")
	etl(t, dir, "site", public)
	editSource(t, dir, "steps/grapher/demo/latest/crops.sql", "4217000", "5")
	etl(t, dir, "run")
	start := time.Now()
	etl(t, dir, "site", whole)
	took := time.Since(start)
	for _, tenths := range []time.Duration{3, 6, 9, 10} {
		cmd := command(dir, "site", public)
		noError(t, cmd.Start())
		time.Sleep(took * tenths / 10)
		_ = cmd.Process.Signal(os.Interrupt)
		_ = cmd.Wait() // It may have finished.
	}
	etl(t, dir, "site", public)
	if !maps.EqualFunc(siteFiles(t, public), siteFiles(t, whole), bytes.Equal) {
		t.Error("the site differs from one that was written in one go")
	}
}

package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/testkit"
	"github.com/etl/etl/internal/testkit/providertest"
)

func docMatches(t *testing.T, page, pattern string) [][]string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("..", "..", "docs", page))
	if err != nil {
		t.Fatal(err)
	}
	return regexp.MustCompile(pattern).FindAllStringSubmatch(string(text), -1)
}

func TestFetchRecipeLoadsEachVersionOnce(t *testing.T) {
	a := newAgency(t)
	recipe := docMatches(t, "sdmx-history.md", "(?s)```sql\n(.*?)```")[0][1]
	recipe = strings.NewReplacer("'dataset.csv'", duck.Literal(a.dir+"/out/dataset.csv"), "'metadata.json'", duck.Literal(a.dir+"/out/metadata.json")).Replace(recipe)
	db, err := duck.Open(t.Context(), duck.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	load := func(want string) {
		t.Helper()
		if err := db.Exec(t.Context(), recipe); err != nil {
			t.Fatal(err)
		}
		if got, err := db.Strings(t.Context(), "SELECT count(*)::TEXT FROM employment"); err != nil || got[0] != want {
			t.Fatalf("got %v rows, want %s; %v", got, want, err)
		}
	}
	a.fetch("ESTAT", true)
	load("20")
	load("20")
	for n := 1; n <= 2; n++ {
		a.release(n)
		a.fetch("ESTAT", true)
	}
	testkit.WriteFiles(t, a.dir, map[string]string{"out/dataset.csv": a.read("out/dataset.csv") + "2026-03-01T00:00:00Z,dataflow,unlisted,F,DE,2020,1,\n"})
	load("60")
}

func TestConvertRecipeInSQL(t *testing.T) {
	flow := providertest.Example("lfsa_egai2d")
	a := newAgency(t, flow)
	files := map[string]string{"etl.yml": "providers:\n  ESTAT: {url: '" + a.URL + "'}\n"}
	for _, m := range docMatches(t, "sdmx-mirror.md", "(?s)\n`([^`\n]+)`:\n\n```\\w+\n(.*?)```") {
		files[m[1]] = m[2]
	}
	testkit.WriteFiles(t, a.dir, files)
	etl(t, a.dir, "run", "employment")
	if out := etl(t, a.dir, "query", "--format", "csv", "FROM garden.employment WHERE value = 10"); out.stdout != "series,date,value,provisional\nF.NA,2024-01-01,10.0,true\n" {
		t.Error(out.stdout)
	}
}

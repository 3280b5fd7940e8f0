package main

import (
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/etl/etl/internal/testkit"
)

func TestSiteLeavesOutAddressesWithSecrets(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	testkit.WriteFiles(t, dir, map[string]string{
		"etl.yml":                      "",
		"dag/main.yml":                 "steps:\n  data://grapher/a/latest/t:\n",
		"steps/grapher/a/latest/t.sql": "SELECT 'Peru' AS country, 2020 AS year, 1 AS v",
		"steps/grapher/a/latest/t.meta.yml": `dataset: {title: T, description: "See [the notes](https://a.example/?token=sesame)."}
tables:
  t:
    primary_key: [country, year]
    variables:
      v:
        title: V
        unit: things
        description_short: "See [these](https://me:sesame@a.example/)."
        origins:
          - {producer: A, title: A, url_main: "https://a.example/?api_key=sesame", license: {url: "https://me:sesame@a.example/"}}
          - {producer: B, title: B, url_main: "https://b.example/?page=1", license: {url: "www.b.example/terms"}}
`,
	})
	etl(t, dir, "run")
	folder := t.TempDir()
	etl(t, dir, "site", folder)

	site, all := os.DirFS(folder), ""
	err := fs.WalkDir(site, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(site, name)
		if strings.Contains(string(content), "sesame") {
			t.Errorf("%s holds the secret", name)
		}
		all += string(content)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, kept := range []string{`href="https://b.example/?page=1"`, "www.b.example/terms", "See the notes."} {
		if !strings.Contains(all, kept) {
			t.Errorf("the site lacks %s", kept)
		}
	}
}

package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/etl/etl/internal/testkit"
)

func TestNothingThatIsHandedOutHasASecretFromAnAddress(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	testkit.WriteFiles(t, dir, map[string]string{
		"etl.yml": "",
		"dag/main.yml": "steps:\n  export://csv/a/latest/t:\n    - data://grapher/a/latest/t:\n" +
			"      - snapshot://a/latest/t.csv\n",
		"t.csv": "country,year,v,w\nPeru,2020,1,2\n",
		"snapshots/a/latest/t.csv.dvc": `meta:
  origin:
    producer: C
    title: C
    url_main: https://c.example/data?id=7&ticket=sesame4f9a27c1d03be85
    url_download: https://c.example/t.csv?appid=sesame
`,
		"steps/export/csv/a/latest/t.sql": "FROM grapher.t",
		"steps/grapher/a/latest/t.sql":    "FROM snapshot.t",
		"steps/grapher/a/latest/t.meta.yml": `dataset: {title: T}
tables:
  t:
    primary_key: [country, year]
    variables:
      w: {title: W, unit: things}
      v:
        title: V
        unit: things
        origins:
          - {producer: A, title: A, url_main: "https://a.example/?api_key=sesame", license: {url: "https://me:sesame@a.example/"}}
          - {producer: B, title: B, url_main: "https://b.example/?page=1", license: {url: "www.b.example/terms"}}
`,
	})
	etl(t, dir, "snapshot", "a/latest/t", "--path-to-file", "t.csv")
	etl(t, dir, "run", "--export")
	// The warehouse is loaded from what is in data/.
	wantNoSecret(t, filepath.Join(dir, "data"), "Address: https://c.example/data?id=7\n", "Address: https://b.example/?page=1\n")

	const spec = "steps/grapher/a/latest/t.meta.yml"
	links := `title: T, description: "See [the notes](https://a.example/?token=sesame) and <https://me:sesame@a.example/>."`
	testkit.WriteFiles(t, dir, map[string]string{spec: strings.Replace(string(readFile(t, filepath.Join(dir, spec))), "title: T", links, 1)})
	etl(t, dir, "run")
	etl(t, dir, "site", "public")
	wantNoSecret(t, filepath.Join(dir, "public"), `href="https://b.example/?page=1"`, `href="https://c.example/data?id=7"`,
		"www.b.example/terms", "See the notes and https://a.example/.")
}

// wantNoSecret checks that no file in a folder has the word sesame, and that some file has each text that should be kept.
func wantNoSecret(t *testing.T, dir string, kept ...string) {
	t.Helper()
	folder, all := os.DirFS(dir), ""
	noError(t, fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(folder, name)
		if strings.Contains(string(content), "sesame") {
			t.Errorf("%s holds the secret", name)
		}
		all += string(content)
		return err
	}))
	for _, text := range kept {
		if !strings.Contains(all, text) {
			t.Errorf("%s lacks %s", dir, text)
		}
	}
}

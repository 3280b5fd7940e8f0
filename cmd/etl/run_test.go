package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/etl/etl/internal/testkit/samples"
)

// chain is a small pipeline that the run stories start from. They call
// "chain" to get it, and their own files replace its.
func chain() map[string]string {
	return map[string]string{
		"dag/main.yml": `steps:
  data://grapher/demo/latest/rain:
    - data://garden/demo/latest/rain:
      - data://meadow/demo/latest/rain:
        - snapshot://demo/latest/rain.csv
`,
		"rain.csv": "Country,Year,Rain mm\nFrance,2020,800\nFrance,2021,750\nNamibia,2020,280\n",
		"snapshots/demo/latest/rain.csv.dvc": `meta:
  origin:
    producer: Sample Weather Office
    title: Rainfall
    date_accessed: 2020-01-01
    license: {name: CC0}
`,
		"steps/meadow/demo/latest/rain.sql":  "SELECT * FROM snapshot.rain\n",
		"steps/garden/demo/latest/rain.sql":  "SELECT country, year, rain_mm AS rain FROM meadow.rain\n",
		"steps/grapher/demo/latest/rain.sql": "SELECT * FROM garden.rain\n",
		"steps/garden/demo/latest/rain.meta.yml": `tables:
  rain:
    primary_key: [country, year]
    variables:
      rain: {title: Yearly rain, unit: mm}
`,
	}
}

func TestRun(t *testing.T) {
	root, err := filepath.Abs(filepath.Join("..", ".."))
	if err != nil {
		t.Fatal(err)
	}
	stories(t, "run", testscript.Params{Cmds: map[string]func(*testscript.TestScript, bool, []string){
		"chain": func(ts *testscript.TestScript, _ bool, _ []string) {
			for name, text := range chain() {
				if _, err := os.Stat(ts.MkAbs(name)); err != nil {
					ts.Check(os.MkdirAll(filepath.Dir(ts.MkAbs(name)), 0o777))
					ts.Check(os.WriteFile(ts.MkAbs(name), []byte(text), 0o666))
				}
			}
			ts.Check(ts.Exec("etl", "snapshot", "demo/latest/rain", "--path-to-file", "rain.csv"))
		},
		// shipped DIR copies the repository's pipelines there, and the story's own over them.
		"shipped": func(ts *testscript.TestScript, _ bool, args []string) {
			ts.Check(samples.CopyWorkspace(root, ts.MkAbs(args[0])))
			ts.Check(os.Remove(ts.MkAbs(args[0] + "/dag/main.yml")))
			ts.Check(os.CopyFS(ts.MkAbs(args[0]), os.DirFS(ts.MkAbs("own"))))
		},
		"ran": ran,
	}})
}

// ran CHANNEL:STATUS... lists the steps that the last run --json did not find fresh.
func ran(ts *testscript.TestScript, _ bool, want []string) {
	var report struct {
		Steps []struct{ URI, Status string }
	}
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &report))
	var got []string
	for _, step := range report.Steps {
		scheme, path, _ := strings.Cut(step.URI, "://")
		channel, _, _ := strings.Cut(path, "/")
		if !strings.HasPrefix(scheme, "data") {
			channel = scheme
		}
		if step.Status != "fresh" {
			got = append(got, channel+":"+step.Status)
		}
	}
	if len(report.Steps) == 0 || !slices.Equal(got, want) {
		ts.Fatalf("ran %v of %d steps, want %v", got, len(report.Steps), want)
	}
}

package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/testkit"
)

func TestSelectionsOfOWID(t *testing.T) {
	t.Parallel()
	dir := testkit.Corpus(t, "owid")
	text, err := os.ReadFile(filepath.Join(dir, "selections.json"))
	if err != nil {
		t.Fatal(err)
	}
	var selections []struct{ Args, Steps []string }
	if err := json.Unmarshal(text, &selections); err != nil || len(selections) != 10 {
		t.Fatal(len(selections), err)
	}
	graph, err := dag.Load(os.DirFS(dir), "dag/main.yml")
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range selections {
		got := strings.Fields(etl(t, t.TempDir(), append([]string{"-C", dir, "ls"}, want.Args...)...).stdout)
		place := map[dag.URI]int{}
		for i, uri := range got {
			place[dag.URI(uri)] = i
		}
		for uri, at := range place {
			for _, dep := range graph.Step(uri).Deps {
				if place[dep.URI] > at {
					t.Errorf("ls %v: %s comes before %s", want.Args, uri, dep.URI)
				}
			}
		}
		if slices.Sort(got); !slices.Equal(got, want.Steps) {
			t.Errorf("ls %v: %d steps differ from the %d expected", want.Args, len(got), len(want.Steps))
		}
	}
	if lines := strings.Count(etl(t, dir, "snapshot", "--list").stdout, "\n"); lines != 53 {
		t.Errorf("%d descriptors loaded, want 53", lines)
	}
	for _, written := range []string{"data", ".etl"} {
		if _, err := os.Stat(filepath.Join(dir, written)); err == nil {
			t.Errorf("%s was written", written)
		}
	}
}

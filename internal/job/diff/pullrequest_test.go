package diff

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/meta"
)

func TestPullRequestHasFindingsAndThenOneDiff(t *testing.T) {
	sources := fstest.MapFS{"dag/main.yml": {Data: []byte("steps:\n  data://grapher/a/latest/rain:\n" +
		"    - data://garden/a/latest/rain: [{data://meadow/a/latest/rain: []}]\n  data://garden/b/latest/secret: []\n")}}
	graph, err := dag.LoadOrEmpty(sources, "dag/main.yml")
	if err != nil {
		t.Fatal(err)
	}
	revised := func(u dag.URI, key string) Dataset {
		before, after := "80", "100"
		mm := Column{Name: "mm", Revised: 5, Largest: []Revision{{Key: []string{key}, Before: &before, After: &after}}}
		return Dataset{URI: u, Status: Changed, Tables: []Table{{
			Name: "rain", Status: Changed, Key: []string{"country"},
			RowsBefore: 200, RowsAfter: 210, Added: 10, Revised: 5, Columns: []Column{mm},
		}}}
	}
	r := Report{policy: newPolicy(graph, sources), Findings: []Finding{{meta.KindLost, "data://meadow/a/latest/rain", "Italy is gone"}}}
	for _, channel := range []string{"meadow", "garden", "grapher"} {
		r.Datasets = append(r.Datasets, revised(dag.URI("data://"+channel+"/a/latest/rain"), "France"))
	}
	secret := revised("data://garden/b/latest/secret", "Atlantis")
	secret.restricted = true
	r.Datasets = append(r.Datasets, secret)

	text := r.PullRequest()
	rest := text
	for _, want := range []string{"### Findings", "Italy is gone", "grapher/a/latest/rain", "(5%) added", "France", "25.00%", "not shown"} {
		var found bool
		_, rest, found = strings.Cut(strings.ReplaceAll(rest, `\`, ""), want)
		if !found {
			t.Fatalf("%q is missing or out of order in:\n%s", want, text)
		}
	}
	if strings.Count(text, "France") != 1 || strings.Contains(text, "Atlantis") {
		t.Error(text)
	}
}

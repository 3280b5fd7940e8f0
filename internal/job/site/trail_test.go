package site

import (
	"fmt"
	"strings"
	"testing"

	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
)

func TestTrailFollowsLineage(t *testing.T) {
	const who, people, meadow, garden = "snapshot://a/1/who.csv", "snapshot://a/1/people.csv", "data://meadow/a/1/who", "data://garden/a/1/who"
	column := func(name string, from ...dataset.Ref) dataset.Column {
		return dataset.Column{Name: name, Lineage: dataset.Lineage{From: from}}
	}
	ref := func(input dag.URI, name string) dataset.Ref {
		return dataset.Ref{Input: input, Table: "t", Column: name}
	}
	c := &Catalogue{byURI: map[dag.URI]*entry{}}
	c.add(&dataset.Manifest{URI: who, Snapshot: &dataset.Snapshot{}})
	c.add(&dataset.Manifest{URI: people, Snapshot: &dataset.Snapshot{}})
	c.add(&dataset.Manifest{URI: meadow, Inputs: []dag.URI{who}, Tables: []dataset.Table{{Name: "t", Columns: []dataset.Column{
		column("cases", ref(who, "c")), column("deaths", ref(who, "d")),
	}}}})
	c.add(&dataset.Manifest{URI: garden, Inputs: []dag.URI{who, meadow, people}, Tables: []dataset.Table{{Name: "t", Columns: []dataset.Column{
		column("cases", ref(meadow, "cases"), ref("", "fix")), column("rate", ref(meadow, "cases"), ref(people, "n")), column("unknown"),
	}}}})
	for name, want := range map[string]string{
		"cases":   "garden who [cases] [t]; meadow who [cases] []; snapshot who [c] []",
		"rate":    "garden who [rate] []; meadow who [cases] []; snapshot who [c] []; snapshot people [n] []",
		"unknown": "garden who [unknown] []; meadow who [*] []; snapshot who [*] []; snapshot people [*] []",
	} {
		var got []string
		for _, s := range c.trail(c.byURI[garden], "t", name) {
			if s.Whole {
				s.Columns = []string{"*"}
			}
			got = append(got, fmt.Sprintf("%s %s %v %v", s.URI.Channel(), s.URI.Name(), s.Columns, s.Beside))
		}
		if strings.Join(got, "; ") != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

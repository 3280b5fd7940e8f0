package gate

import (
	"slices"
	"strings"
	"testing"

	"github.com/etl/etl/internal/platform/duck"
)

func TestBatchesAndSamplesFindTheSameRescaling(t *testing.T) {
	conn, err := duck.Open(t.Context(), duck.Options{Threads: 1})
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	release := func(factor string) Table {
		query := "SELECT 'place ' || i // 30 AS place, 1990 + i % 30 AS year, (100 + i * i % 89)::DOUBLE * " + factor +
			" AS v FROM range(300) AS t(i)"
		return Table{Query: query, Columns: []duck.Column{
			{Name: "place", Type: "VARCHAR"}, {Name: "year", Type: "BIGINT"}, {Name: "v", Type: "DOUBLE"},
		}}
	}
	faults := func(batchValues int) []Fault {
		j := newJudge(conn, Releases{Before: release("1"), After: release("if(i < 270, 1024, 1)"), Key: []string{"place", "year"}})
		j.BatchValues = batchValues
		if err := j.run(t.Context()); err != nil {
			t.Fatal(err)
		}
		return j.verdict.Faults
	}
	whole, batched := faults(1_000_000), faults(100)
	if len(whole) != 1 || !strings.Contains(whole[0].Detail, "in 9 of 10 series: column v times 1024") || !slices.Equal(whole, batched) {
		t.Errorf("at once: %v\nin batches: %v", whole, batched)
	}
}

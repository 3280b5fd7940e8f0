package sdmxquery

import (
	"math/rand/v2"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

// Pins hold the hash of this text.
func TestQueryIdentity(t *testing.T) {
	const want = `ESTAT,FLOW,/GEO=020+DE+NO,SEX=F startPeriod="2020-01-01"`
	r := rand.New(rand.NewPCG(1, 2))
	shuffled := func(items ...string) string {
		r.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
		return strings.Join(items, ", ")
	}
	for range 50 {
		flow := []string{"dataflow: 'ESTAT,flow'", "dataflow: 'ESTAT:FLOW(latest)'", "agency: ESTAT, dataflow: Flow"}[r.IntN(3)]
		text := "{" + shuffled(flow, "params: {startPeriod: 2020-01-01}", "key: {"+shuffled("geo: ["+shuffled("DE", "NO", "020", "DE")+"]", "SEX: F")+"}") + "}"
		var q Query
		if err := yaml.Unmarshal([]byte(text), &q); err != nil || q.String() != want {
			t.Fatalf("%s is %s, %v", text, q, err)
		}
	}
}

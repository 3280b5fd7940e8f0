package site

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
)

// In any DAG, edges run left to right and behind no box.
func TestPictureIsLegible(t *testing.T) {
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 0))
		c := &Catalogue{byURI: map[dag.URI]*entry{}}
		for i := range 1 + r.IntN(70) {
			m := &dataset.Manifest{URI: dag.URI(fmt.Sprintf("data://garden/a/1/s%d", i))}
			for _, j := range r.Perm(i)[:min(i, r.IntN(4))] {
				m.Inputs = append(m.Inputs, c.entries[j].URI)
			}
			c.add(m)
		}
		p := draw(c.entries[len(c.entries)*3/4])
		for _, from := range p.Boxes {
			for _, to := range p.Boxes {
				if from != to && from.X == to.X && from.Y == to.Y {
					t.Fatalf("seed %d: %s covers %s", seed, from.URI, to.URI)
				}
				if !slices.Contains(to.inputs, from.entry) || to.column > 0 {
					continue
				}
				if from.X >= to.X || slices.ContainsFunc(p.Boxes, func(b *box) bool { return b.Y == from.Y && from.X < b.X && b.X < to.X }) {
					t.Fatalf("seed %d: no clear way from %s to %s", seed, from.URI, to.URI)
				}
			}
		}
	}
}

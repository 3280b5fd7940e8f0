package build_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/model/dag"
)

// freshClone returns a workspace with nothing built, whose cache holds every step.
func freshClone(t *testing.T, steps ...string) *fixture {
	f := newFixture(t, steps...)
	f.cache = &fakeCache{}
	f.run(dag.Query{}, build.Options{})
	return f.clone()
}

func TestOnlyTablesThatAreAskedForOrReadAreFetched(t *testing.T) {
	f := freshClone(t, "a:", "b: a", "c: b", "d: b")
	f.expect(f.run(targets("c"), build.Options{DryRun: true}), "a restored, b restored, c restored")
	f.equal("fetched in a dry run", sorted(f.fetched), "")
	f.expect(f.run(targets("c"), build.Options{}), "a restored, b restored, c restored")
	f.equal("fetched", sorted(f.fetched), "c")
	f.expect(f.run(targets("c"), build.Options{}), "a fresh, b fresh, c fresh")

	f.edit("c", "C")
	f.edit("d", "D")
	f.expect(f.run(targets("c", "d"), build.Options{Workers: 2}), "a fresh, b restored, c built, d built")
	f.equal("fetched for two readers", sorted(f.fetched), "b")
	f.equal("ran", sorted(f.ran), "c d")
	f.equal("the tables", f.table("a")+" "+f.table("b")+" "+f.table("c"), " b(a) C(b(a))")
	f.expect(f.run(targets("c", "d"), build.Options{}), "a fresh, b fresh, c fresh, d fresh")
}

func TestLostTablesAreBuiltFromAsFarUpAsItTakes(t *testing.T) {
	for only, want := range map[bool]string{
		false: "a fresh, b restored, c built, d built, e built",
		true:  "c built, d built, e built",
	} {
		f := freshClone(t, "a:", "b: a", "c: b", "d: c", "e: d")
		f.run(targets("e"), build.Options{})
		f.cache.lose("c")
		f.cache.lose("d")
		f.edit("e", "E")
		query := targets("e")
		query.Only = only
		f.expect(f.run(query, build.Options{}), want)
		f.equal("e", f.table("e"), "E(d(c(b(a))))")
		f.equal("fetched", sorted(f.fetched), "b")
	}
}

func TestOtherBytesThanTheLostOnesReachWhatWasRestored(t *testing.T) {
	first := newFixture(t, "roll:", "left: roll", "right: roll")
	first.cache, first.roll = &fakeCache{}, "1"
	first.run(targets("left"), build.Options{})
	f := first.clone()
	f.roll = "2"
	f.cache.lose("roll")
	f.expect(f.run(targets("left", "right"), build.Options{}), "roll built, left built, right built")
	f.equal("the tables", f.table("left")+" "+f.table("right"), "left(2) right(2)")
}

func TestAKeyThatNowNamesOtherBytesIsNotMixedWithTheOldOnes(t *testing.T) {
	first := newFixture(t, "roll:", "left: roll", "right: roll")
	first.cache, first.roll = &fakeCache{}, "1"
	first.run(targets("left"), build.Options{})
	f := first.clone()
	f.run(targets("left"), build.Options{})
	first.roll = "2"
	first.run(targets("roll"), build.Options{Force: true})

	f.expect(f.run(targets("left", "right"), build.Options{}), "roll restored, left built, right built")
	f.equal("the tables", f.table("left")+" "+f.table("right"), "left(2) right(2)")
}

func TestManyLostInputsCostOneMorePass(t *testing.T) {
	f := freshClone(t, "a:", "b:", "c:", "top: a b c", "broken:")
	for _, name := range []string{"a", "b", "c"} {
		f.cache.lose(name)
	}
	f.edit("top", "TOP")
	f.edit("broken", "fail")
	report := f.run(targets("top", "broken"), build.Options{ContinueOnFailure: true})
	f.expect(report, "a built, b built, c built, top built, broken failed")
	f.equal("ran", sorted(f.ran), "a b broken c top top")

	// Progress counts the ends that are not marked Again, so each step must have just one.
	var ended []string
	for _, event := range f.events {
		if event.Status != build.Running && !event.Again {
			ended = append(ended, event.URI.Name())
		}
	}
	f.equal("ended", sorted(ended), "a b broken c top")
}

func TestForceOutlastsALostInput(t *testing.T) {
	f := freshClone(t, "a:", "b: a")
	f.run(targets("b"), build.Options{})
	f.cache.lose("a")
	onlyB := targets("b")
	onlyB.Only = true
	f.expect(f.run(onlyB, build.Options{Force: true}), "a built, b built")
}

// Whatever is edited, reordered, asked for or lost, each table that a run covers is the one that its sources describe.
func TestRandomHistoriesGiveTheRightTables(t *testing.T) {
	const size = 7
	for seed := range uint64(10) {
		random := rand.New(rand.NewPCG(seed, 0))
		pick := func() string { return fmt.Sprint("s", random.IntN(size)) }
		code, deps := map[string]string{}, map[string][]string{}
		steps := make([]string, size)
		rewire := func(i int) {
			name := fmt.Sprint("s", i)
			deps[name] = nil
			for _, dep := range random.Perm(i)[:min(i, 2)] {
				deps[name] = append(deps[name], fmt.Sprint("s", dep))
			}
			steps[i] = name + ": " + strings.Join(deps[name], " ")
		}
		var want func(name string) string
		want = func(name string) string {
			table := code[name]
			for _, dep := range deps[name] {
				table += "(" + want(dep) + ")"
			}
			return table
		}
		for i := range size {
			rewire(i)
			code[fmt.Sprint("s", i)] = fmt.Sprint("s", i)
		}
		f := freshClone(t, steps...)
		for round := range 12 {
			if random.IntN(2) == 0 {
				f = f.clone()
			}
			edited := pick()
			code[edited] = fmt.Sprint(random.IntN(3))
			f.edit(edited, code[edited])
			rewire(random.IntN(size))
			f.declare(steps...)
			f.cache.lose(pick())
			f.cache.lose(pick())

			query := targets(pick(), pick())
			for _, step := range f.run(query, build.Options{Workers: 1 + random.IntN(3)}).Steps {
				name := step.URI.Name()
				if step.Target || f.table(name) != "" {
					f.equal(fmt.Sprintf("seed %d, round %d, %+v", seed, round, step), f.table(name), want(name))
				}
			}
			if again := f.run(query, build.Options{}); len(again.With(build.Fresh)) != len(again.Steps) {
				t.Fatalf("seed %d, round %d: the next run had work to do: %+v", seed, round, again.Steps)
			}
		}
	}
}

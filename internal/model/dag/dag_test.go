package dag

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func load(main string, others ...string) (*Graph, error) {
	files := fstest.MapFS{"main.yml": {Data: []byte(main)}}
	for pair := range slices.Chunk(others, 2) {
		files[pair[0]] = &fstest.MapFile{Data: []byte(pair[1])}
	}
	return Load(files, "main.yml")
}

func mustLoad(t *testing.T, main string, others ...string) *Graph {
	t.Helper()
	g, err := load(main, others...)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

// names lists steps as channel/name, with a grapher:// step as "load".
func names(steps []*Step) string {
	var words []string
	for _, s := range steps {
		if s.URI.Kind() == Grapher {
			words = append(words, "load")
		} else {
			words = append(words, s.URI.Channel()+"/"+s.URI.Name())
		}
	}
	return strings.Join(words, " ")
}

func TestPartsOfAURI(t *testing.T) {
	for text, want := range map[string]string{
		"snapshot-private://who/latest/cases.csv.gz": "snapshot true snapshot who latest cases csv.gz snapshots/who/latest/cases.csv.gz.dvc ",
		"data://garden/who/2024/cases":               "data false garden who 2024 cases  steps/garden/who/2024/cases garden/who/2024/cases",
		"export://csv/who/1/cases":                   "export false csv who 1 cases  steps/export/csv/who/1/cases export/csv/who/1/cases",
		"grapher://grapher/who/1/cases":              "grapher false grapher who 1 cases   ",
	} {
		u, err := ParseURI(text)
		if err != nil {
			t.Fatal(err)
		}
		got := fmt.Sprintln(u.Kind(), u.Private(), u.Channel(), u.Namespace(), u.Version(), u.Name(), u.Ext(), u.Source(), u.Output())
		if got != want+"\n" {
			t.Errorf("%s has the parts %q, want %q", text, got, want)
		}
	}
}

func TestMalformedURIsAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"garden/a/1/b":           "not a step URI",
		"dta://garden/a/1/b":     "unknown scheme",
		"data://garden/a/b":      "channel/namespace/version/name",
		"data://garden/../1/b":   "malformed",
		"data://garden/a//b":     "malformed",
		"data://garden/a/1/b c":  "malformed",
		`data://garden/a/1/b\c`:  "malformed",
		"snapshot://a/1/b":       "name.ext",
		"grapher://garden/a/1/b": "grapher/namespace",
	} {
		if _, err := ParseURI(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestEachWayToWriteDependenciesKeepsTheirOrder(t *testing.T) {
	const b, a = "snapshot://n/1/b.csv", "snapshot://n/1/a.csv"
	for _, deps := range []string{
		"[" + b + ", " + a + "]",
		"[" + b + ", " + a + ", " + b + "]",
		"!!set {" + b + ", " + a + "}",
		"\n    - " + b + ":\n    - " + a,
	} {
		g := mustLoad(t, "include: [more.yml, more.yml]", "more.yml", "steps:\n  data://garden/n/1/x: "+deps)
		step := g.Step("data://garden/n/1/x")
		if got := names(step.Deps); got != "snapshot/b snapshot/a" || step.File != "more.yml" || step.Line != 2 {
			t.Errorf("%s gave %s, declared at %s:%d", deps, got, step.File, step.Line)
		}
	}
}

func TestFaultsNameTheirLine(t *testing.T) {
	const a, b = "data://garden/n/1/a", "data://garden/n/1/b"
	for _, c := range []struct{ text, place, want string }{
		{"step:\n", "main.yml:1", `unknown key "step"`},
		{"steps:\n  - " + a, "main.yml:2", "no dash before it"},
		{"include:\n  - gone.yml", "main.yml:2", "cannot find the included file gone.yml"},
		{"steps:\n  " + a + ": " + b, "main.yml:2", "must be a list"},
		{"steps:\n  " + a + ":\n    - " + b, "main.yml:3", "never declared"},
		{"steps:\n  " + a + ":\n  " + b + ":\n    - " + a + ":", "main.yml:4", "already declared at main.yml:2"},
		{"steps:\n  " + a + ":\n  data-private://garden/n/1/a:", "main.yml:3", "either public or private"},
		{"steps:\n  grapher://grapher/n/1/a:", "main.yml:2", "has no dataset to load"},
		{"steps:\n  " + a + ": [" + b + "]\n  " + b + ": [" + a + "]", "main.yml:2", a + "\n  -> " + b + "\n  -> " + a},
	} {
		_, err := load(c.text)
		if err == nil || !strings.Contains(err.Error(), c.place) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, want %q at %s", c.text, err, c.want, c.place)
		}
	}
}

const pipeline = `steps:
  data://meadow/n/1/a: [snapshot://n/1/a.csv]
  data://garden/n/1/a: [data://meadow/n/1/a]
  data://grapher/n/1/a: [data://garden/n/1/a]
  export://csv/n/1/a: [data://garden/n/1/a]
  data://garden/n/1/b: [data://meadow/n/1/a, snapshot-private://n/1/b.csv]
`

func TestSelect(t *testing.T) {
	g := mustLoad(t, pipeline)
	garden := []string{"garden/n/1/a"}
	for _, c := range []struct {
		query          Query
		steps, targets string
	}{
		{Query{Patterns: garden}, "snapshot/a meadow/a garden/a", "garden/a"},
		{Query{Patterns: garden, Only: true}, "garden/a", "garden/a"},
		{Query{Patterns: garden, Only: true, Downstream: true}, "garden/a grapher/a", "garden/a grapher/a"},
		{Query{Patterns: []string{"grapher|csv/"}, Only: true, Grapher: true, Export: true}, "grapher/a csv/a load", "grapher/a csv/a load"},
		{Query{Exclude: []string{"garden", ""}}, "snapshot/a meadow/a", "snapshot/a meadow/a"},
		{Query{Patterns: []string{"garden/n/1/b"}, Private: true}, "snapshot/a meadow/a snapshot/b garden/b", "garden/b"},
		{Query{Patterns: []string{"data://meadow/n/1/a"}, Exact: true}, "snapshot/a meadow/a", "meadow/a"},
		{Query{Among: map[URI]bool{"data://meadow/n/1/a": true}}, "snapshot/a meadow/a", "meadow/a"},
	} {
		got, err := g.Select(c.query)
		if err != nil || names(got.Steps) != c.steps || names(got.Targets) != c.targets {
			t.Errorf("%+v: got %q for the targets %q, and %v", c.query, names(got.Steps), names(got.Targets), err)
		}
	}
}

func TestAPatternThatSelectsNothingSaysWhy(t *testing.T) {
	g := mustLoad(t, pipeline)
	for pattern, want := range map[string]string{
		"garden/n/1/b": "add --private",
		"export:":      "add --export",
		"^grapher:":    "add --grapher",
		"medow":        "the nearest are:\n  data://meadow/n/1/a",
		"*":            "not a regular expression",
	} {
		if _, err := g.Select(Query{Patterns: []string{"meadow", pattern}}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", pattern, err, want)
		}
	}
}

func TestVersionsPutLatestLast(t *testing.T) {
	g := mustLoad(t, "steps:\n  data://garden/n/latest/a:\n  data-private://garden/n/2024-05-01/a:\n  data://garden/n/2024/a:")
	var got []string
	for _, s := range g.Versions()["data://garden/n/a"] {
		got = append(got, s.URI.Version())
	}
	if want := []string{"2024", "2024-05-01", "latest"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// randomGraph declares its steps in a random order. About one in eight is private.
func randomGraph(t *testing.T, random *rand.Rand) *Graph {
	var uris, lines []string
	for i := range 12 {
		scheme := "data"
		if random.IntN(8) == 0 {
			scheme = "data-private"
		}
		var deps []string
		for _, dep := range random.Perm(i)[:min(i, random.IntN(3))] {
			deps = append(deps, uris[dep])
		}
		uris = append(uris, fmt.Sprintf("%s://garden/n/1/s%d", scheme, i))
		lines = append(lines, fmt.Sprintf("  %s: [%s]", uris[i], strings.Join(deps, ", ")))
	}
	random.Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
	return mustLoad(t, "steps:\n"+strings.Join(lines, "\n"))
}

// reaches reports whether to is from, or one of its ancestors.
func reaches(from, to *Step) bool {
	return from == to || slices.ContainsFunc(from.Deps, func(dep *Step) bool { return reaches(dep, to) })
}

func TestRandomGraphsAgreeWithAPlainSearch(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 200 {
		g := randomGraph(t, random)
		public, err := g.Select(Query{})
		if err != nil {
			t.Fatal(err)
		}
		for i, s := range g.Steps {
			upstream, downstream := g.Upstream([]*Step{s}), g.Downstream([]*Step{s})
			for j, other := range g.Steps {
				if reaches(s, other) && j > i {
					t.Fatalf("%s comes before its ancestor %s", s.URI, other.URI)
				}
				if slices.Contains(upstream, other) != reaches(s, other) || slices.Contains(downstream, other) != reaches(other, s) {
					t.Fatalf("%s is on the wrong side of %s", other.URI, s.URI)
				}
			}
			private := slices.ContainsFunc(upstream, func(s *Step) bool { return s.URI.Private() })
			if s.Index != i || s.Restricted != private || slices.Contains(public.Steps, s) == private {
				t.Fatalf("step %d is %+v; whether it rests on private data: %v", i, s, private)
			}
		}
	}
}

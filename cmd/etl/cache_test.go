package main

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/etl/etl/internal/platform/store"
	"github.com/etl/etl/internal/testkit"
)

// The cache's stories also have "clone FROM TO", which copies a workspace's
// sources, and "spoil FILE", which damages the cached copy of a file.
func TestCache(t *testing.T) {
	stories(t, "cache", testscript.Params{
		Setup: func(env *testscript.Env) error {
			env.Setenv("ETL_CACHE", filepath.Join(env.WorkDir, "cache"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"clone": func(ts *testscript.TestScript, _ bool, args []string) {
				to := ts.MkAbs(args[1])
				ts.Check(os.CopyFS(to, os.DirFS(ts.MkAbs(args[0]))))
				ts.Check(os.RemoveAll(filepath.Join(to, "data")))
				ts.Check(os.RemoveAll(filepath.Join(to, ".etl")))
			},
			"spoil": func(ts *testscript.TestScript, _ bool, args []string) {
				data := []byte(ts.ReadFile(args[0]))
				path := ts.MkAbs("cache/etl-cache-1/blobs/" + store.Sum(data).Key())
				data[len(data)/2]++
				ts.Check(os.WriteFile(path, data, 0o666))
			},
		},
	})
}

func TestSecondCloneRestoresCOVIDFromS3(t *testing.T) {
	testkit.StartMinIO(t, "team").Setenv(t)
	const settings = "mirrors: [snapshots/samples]\nstore: s3://team/snapshots\ncache: s3://team/cache\n"
	clone := func() string {
		dir := shipped(t)
		testkit.WriteFiles(t, dir, map[string]string{"etl.yml": settings})
		return dir
	}
	first := clone()
	etl(t, first, "run", covid)
	want := testkit.Sums(t, filepath.Join(first, "data"))
	built := func(dir, pattern string) (uris []string) {
		for uri, status := range runStatuses(t, dir, pattern) {
			if status != "restored" && status != "fresh" {
				uris = append(uris, uri)
			}
		}
		return uris
	}

	second := clone()
	if err := os.RemoveAll(filepath.Join(second, "snapshots", "samples")); err != nil { // raw bytes are nowhere now
		t.Fatal(err)
	}
	if uris := built(second, "grapher/"+covid); len(uris) > 0 {
		t.Errorf("ran %v", uris)
	}
	for name, sum := range testkit.Sums(t, filepath.Join(second, "data")) {
		if !strings.HasPrefix(name, "grapher/") || want[name] != sum {
			t.Errorf("%s was not asked for, or differs", name)
		}
	}
	everything := "covid/latest|regions|income_groups|population"
	if uris := built(second, everything); len(uris) > 0 {
		t.Errorf("ran %v", uris)
	}
	if got := testkit.Sums(t, filepath.Join(second, "data")); !maps.Equal(got, want) {
		t.Errorf("restored %v, built %v", got, want)
	}

	bucket, err := store.OpenS3("s3://team/cache")
	if err != nil {
		t.Fatal(err)
	}
	const table = "meadow/" + covid + "/cases_deaths.parquet"
	junk := strings.Repeat("x", int(want[table].Size))
	if err := bucket.Put(t.Context(), "etl-cache-1/blobs/"+want[table].Key(), strings.NewReader(junk), want[table].Size); err != nil {
		t.Fatal(err)
	}
	third := clone()
	out := etl(t, third, "run", everything)
	if !strings.Contains(out.stderr, "copy of data://meadow/"+covid+" is unusable") || !strings.Contains(out.stderr, "built     data://meadow/"+covid) {
		t.Errorf("got %s", out.stderr)
	}
	if got := testkit.Sums(t, filepath.Join(third, "data")); !maps.Equal(got, want) {
		t.Errorf("rebuilt %v, built %v", got, want)
	}
	if uris := built(clone(), everything); len(uris) > 0 {
		t.Errorf("the cache was not mended: ran %v", uris)
	}
}

func TestUnreachableCacheIsOneWarning(t *testing.T) {
	t.Setenv("AWS_ACCESS_KEY_ID", "test")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "test")
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	dir := shipped(t)
	testkit.WriteFiles(t, dir, map[string]string{
		"etl.yml": "mirrors: [snapshots/samples]\ncache: s3://team/cache?region=none&endpoint=http://" + testkit.FreeAddress(t) + "\n",
	})
	if out := etl(t, dir, "run", covid); strings.Count(out.stderr, "warning:") != 1 || !strings.Contains(out.stderr, "cannot read the cache") {
		t.Errorf("got %s", out.stderr)
	}
}

// Whatever is edited, asked for or lost, each table under data/ that a run
// covers is the one that a build without a cache gives.
func TestCacheNeverChangesAResult(t *testing.T) {
	const steps = 8
	random := rand.New(rand.NewPCG(8, 0))
	shared, plain := t.TempDir(), t.TempDir()
	clones := []string{t.TempDir(), t.TempDir()}
	files := map[string]string{"dag/main.yml": "steps:\n"}
	reads := make([]string, steps)
	edit := func(i int) {
		files[fmt.Sprintf("steps/garden/a/1/s%d.sql", i)] = fmt.Sprintf("SELECT %d%s AS n", random.IntN(3), reads[i])
	}
	for i := range steps {
		files["dag/main.yml"] += fmt.Sprintf("  data://garden/a/1/s%d:\n", i)
		for _, dep := range random.Perm(i)[:min(i, 2)] {
			files["dag/main.yml"] += fmt.Sprintf("    - data://garden/a/1/s%d\n", dep)
			reads[i] += fmt.Sprintf(" + (FROM garden.s%d)", dep)
		}
		edit(i)
	}
	for round := range 15 {
		edit(random.IntN(steps))
		which := random.IntN(len(clones))
		if random.IntN(3) == 0 {
			clones[which] = t.TempDir()
		}
		dir := clones[which]
		testkit.WriteFiles(t, plain, files)
		testkit.WriteFiles(t, dir, files)
		testkit.WriteFiles(t, dir, map[string]string{"etl.yml": "cache: " + shared})
		if names := slices.Sorted(maps.Keys(testkit.Sums(t, shared))); len(names) > 0 {
			testkit.WriteFiles(t, shared, map[string]string{names[random.IntN(len(names))]: "junk"})
		}
		target := fmt.Sprint("a/1/s", steps-1-random.IntN(steps/2))
		covered := runStatuses(t, dir, target)
		etl(t, plain, "run", target)
		got := testkit.Sums(t, filepath.Join(dir, "data"))
		for name, sum := range testkit.Sums(t, filepath.Join(plain, "data")) {
			found, here := got[name]
			if covered["data://"+filepath.Dir(name)] != "" && (here || strings.Contains(name, target)) && found != sum {
				t.Fatalf("round %d: %s differs", round, name)
			}
		}
		if out := etl(t, dir, "run", target); !strings.HasPrefix(out.stderr, "Nothing to do") {
			t.Fatalf("round %d: %s", round, out.stderr)
		}
	}
}

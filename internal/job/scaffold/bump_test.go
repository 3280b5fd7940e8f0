package scaffold

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/usage"
	"github.com/etl/etl/internal/platform/workspace"
	"github.com/etl/etl/internal/testkit"
)

type tree = map[string]string

// bumpTo2025 plans a bump with its usages in a workspace of files. A text that starts with "-> " makes a link.
func bumpTo2025(t *testing.T, steps string, files tree, pattern string) (*Plan, error) {
	t.Helper()
	dir := t.TempDir()
	testkit.WriteFiles(t, dir, tree{workspace.DAGFile: "steps:\n" + steps})
	testkit.WriteFiles(t, dir, files)
	for name, text := range files {
		if target, isLink := strings.CutPrefix(text, "-> "); isLink {
			_ = os.Remove(filepath.Join(dir, name))
			if err := os.Symlink(target, filepath.Join(dir, name)); err != nil {
				t.Fatal(err)
			}
		}
	}
	ws, err := workspace.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	graph, err := dag.Load(ws.Sources, workspace.DAGFile)
	if err != nil {
		t.Fatal(err)
	}
	return Bump(ws, graph, []string{pattern}, "2025", true)
}

func newFiles(p *Plan) tree {
	files := tree{}
	for _, f := range p.Files {
		if !f.Edited {
			files[f.Path] = string(f.Text)
		}
	}
	return files
}

func TestBumpCopiesJustTheFilesOfItsSteps(t *testing.T) {
	plan, err := bumpTo2025(t, "  data://g/n/2023/a:\n  data://g/n/2024/b:\n  data://g/m/2024/c:\n", tree{
		"steps/g/n/2023/a.sh": "a", "steps/g/n/2023/a.sh~": "", "steps/g/n/2023/ab.sql": "", "steps/g/n/2023/shared.sh": "same",
		"steps/g/n/2024/b.sh": "b", "steps/g/n/2024/b.seed.csv": "-> ../seed.csv", "steps/g/n/2024/shared.sh": "same",
		"steps/g/m/2024/c.sql": "c", "steps/g/m/2024/shared.sh": "not read by SQL", "steps/g/n/seed.csv": "seed",
	}, "g/")
	if err != nil {
		t.Fatal(err)
	}
	want := tree{
		"steps/g/n/2025/a.sh": "a", "steps/g/n/2025/b.sh": "b", "steps/g/n/2025/b.seed.csv": "seed",
		"steps/g/n/2025/shared.sh": "same", "steps/g/m/2025/c.sql": "c",
	}
	if got := newFiles(plan); !maps.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestBumpKeepsASnapshotPrivate(t *testing.T) {
	plan, err := bumpTo2025(t, "  data://g/n/2024/a: [snapshot-private://n/2024/x.csv, snapshot://n/2024/y.csv]\n", tree{
		"steps/g/n/2024/a.sql": "", "snapshots/n/2024/x.sh": "pull", "snapshots/n/2024/y.csv": "last year's data",
		"snapshots/n/2024/x.csv.dvc": "meta: {origin: {producer: P}}\n", "snapshots/n/2024/y.csv.dvc": "meta: {origin: {producer: P}}\n",
	}, "csv")
	if err != nil {
		t.Fatal(err)
	}
	files := newFiles(plan)
	want := []string{"snapshots/n/2025/x.csv.dvc", "snapshots/n/2025/x.sh", "snapshots/n/2025/y.csv.dvc", "steps/g/n/2025/a.sql"}
	if got := slices.Sorted(maps.Keys(files)); !slices.Equal(got, want) {
		t.Fatalf("got %v", got)
	}
	for name, private := range map[string]bool{want[0]: true, want[2]: false} {
		if d, err := snapshot.Parse(name, []byte(files[name])); err != nil || d.URI.Private() != private {
			t.Errorf("%s: %v\n%s", name, err, files[name])
		}
	}
}

func TestBumpRefusesToChangeWhatAStepReads(t *testing.T) {
	const scripts = "  data://g/n/2023/a:\n  data://g/n/2024/b:\n"
	const dated, latest, old = "  data://g/n/2024/a:\n", "  data://g/v/latest/c: ", "  data://g/v/2020/d: "
	for name, c := range map[string]struct {
		steps, pattern, want string
		files                tree
	}{
		"shared files differ": {scripts, "g/n", "differ", tree{
			"steps/g/n/2023/a.sh": "", "steps/g/n/2024/b.sh": "", "steps/g/n/2023/shared.sh": "1", "steps/g/n/2024/shared.sh": "2",
		}},
		"a copy would gain a shared file": {scripts, "g/n", "n/2023/a would gain", tree{
			"steps/g/n/2023/a.sh": "", "steps/g/n/2024/b.sh": "", "steps/g/n/2024/shared.sh": "2",
		}},
		"a step of the new version would gain one": {dated + "  data://g/n/2025/b:\n", "2024/a", "n/2025/b would gain", tree{
			"steps/g/n/2024/a.sh": "", "steps/g/n/2025/b.sh": "", "steps/g/n/2024/shared.sh": "2",
		}},
		"a leftover would become a side file": {dated, "2024/a", "2025/a.old.csv", tree{
			"steps/g/n/2024/a.sql": "", "steps/g/n/2025/a.old.csv": "",
		}},
		"the rewired SQL is an old step's too": {
			dated + latest + "[data://g/n/2024/a]\n" + old + "[data://g/n/2024/a]\n", "2024/a", "a link",
			tree{"steps/g/n/2024/a.sql": "", "steps/g/v/2020/d.sql": `FROM "g/n/2024/a".a`, "steps/g/v/latest/c.sql": "-> ../2020/d.sql"},
		},
	} {
		if _, err := bumpTo2025(t, c.steps, c.files, c.pattern); !usage.Is(err) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestBumpRewiresOnlyTheLatestOfStepsThatShareAnAnchor(t *testing.T) {
	const latest, old = "  data://g/v/latest/c: ", "  data://g/v/2020/d: "
	files := tree{"steps/g/n/2024/a.sql": "", "steps/g/v/2020/d.sql": "", "steps/g/v/latest/c.sql": ""}
	for _, steps := range []string{
		latest + "&x [data://g/n/2024/a]\n" + old + "*x\n",
		latest + "&x\n    - data://g/n/2024/a\n" + old + "*x # the same\n",
		old + "&x [data://g/n/2024/a]\n" + latest + "*x\n",
		latest + "[&x data://g/n/2024/a]\n" + old + "[*x]\n",
		old + "[&x data://g/n/2024/a]\n" + latest + "[*x]\n",
	} {
		// The step of 2020 is not the newest of its family, so it is not copied.
		plan, err := bumpTo2025(t, "  data://g/n/2024/a:\n  data://g/v/2021/d:\n"+steps, files, "2024/a")
		if err != nil {
			t.Fatalf("%s%v", steps, err)
		}
		graph, err := dag.Load(plan, workspace.DAGFile)
		if err != nil {
			t.Fatal(err)
		}
		for u, want := range map[dag.URI]dag.URI{"data://g/v/latest/c": "data://g/n/2025/a", "data://g/v/2020/d": "data://g/n/2024/a"} {
			if deps := graph.Step(u).Deps; len(deps) != 1 || deps[0].URI != want {
				t.Errorf("%s%s does not depend on just %s", steps, u, want)
			}
		}
	}
}

func TestAFailedWriteLeavesNothing(t *testing.T) {
	p := &Plan{root: t.TempDir()}
	p.create("first", "")
	p.create("first/under a file", "")
	err := p.Write()
	if left, _ := os.ReadDir(p.root); err == nil || len(left) > 0 {
		t.Errorf("got %v, and %v is left", err, left)
	}
}

package changes

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/platform/workspace"
	"github.com/etl/etl/internal/testkit"
)

func shell(t *testing.T, dir, script string) {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, append(cmd.Environ(), testkit.GitEnv()...)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
}

func affectedNames(t *testing.T, root string) string {
	t.Helper()
	ws, err := workspace.Open(root)
	if err != nil {
		t.Fatal(err)
	}
	graph, err := dag.Load(ws.Sources, workspace.DAGFile)
	if err != nil {
		t.Fatal(err)
	}
	base, err := Since(ws, graph, "")
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for u := range base.Affected {
		names = append(names, u.Name())
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

func TestEachEditAffectsJustItsSteps(t *testing.T) {
	top := t.TempDir()
	root := top + "/ws" // links may leave the workspace, as long as they stay in the repository
	testkit.WriteFiles(t, root, map[string]string{
		".gitignore": "*.tsv\n", "etl.yml": "lock_files: [env.lock]\n", "env.lock": "1", "other.lock": "1",
		"dag/main.yml": "steps:\n  data://g/a/1/sql: [snapshot://a/1/raw.csv]\n  data://g/a/1/script:\n" +
			"  data://g/a/1/after: [data://g/a/1/script]\n  data://g/b/1/linked:\n  data://g/c/1/moved:\n",
		"snapshots/a/1/raw.csv.dvc": "", "snapshots/a/1/raw.sh": "", "steps/macros/m.sql": "",
		"steps/g/a/1/sql.sql": "", "steps/g/a/1/sql.seed.csv": "1", "steps/g/a/1/after.sql": "",
		"steps/g/a/1/script.sh": "", "steps/g/a/1/shared.sh": "", "steps/g/b/1/linked.sql": "",
		"../common/one.csv": "1", "../common/two.csv": "2", "../elsewhere/1/moved.sql": "", "../elsewhere/1/moved.seed.csv": "",
	})
	shell(t, root, `ln -s ../../../hop.csv steps/g/b/1/linked.seed.csv; ln -s ../../common/one.csv steps/hop.csv
		ln -s ../../../elsewhere steps/g/c; cd ..; git init -qb main; git add .; git commit -qm Start`)
	const everyDataset = "after linked moved script sql"
	for _, c := range [][2]string{
		{"true", ""},
		{"touch steps/g/a/1/sql.sql steps/g/a/1/sql.sql~ steps/g/a/1/sqlx.sql steps/macros/notes.md", ""},
		{"echo 2 > steps/g/a/1/sql.seed.csv", "sql"},
		{"rm steps/g/a/1/sql.seed.csv", "sql"},
		{"touch steps/g/a/1/sql.ignored.tsv", "sql"},
		{"echo 2 > steps/g/a/1/shared.sh", "after script"},
		{"rm steps/g/a/1/shared.sh", "after script"},
		{"echo 2 > steps/macros/m.sql", everyDataset},
		{"rm -r steps/macros", everyDataset},
		{"echo 2 > snapshots/a/1/raw.sh", "raw sql"},
		{"rm snapshots/a/1/raw.sh", "raw sql"},
		{"echo 2 > env.lock", "after script"},
		{"echo 2 > other.lock", ""},
		{"echo 'lock_files: [other.lock]' > etl.yml", "after script"},
		{"rm etl.yml", "after script"},
		{"echo 'interpreters: {sh: dash}' >> etl.yml", "after script"},
		{"echo 'interpreters: {py: python2}' >> etl.yml", ""},
		{"echo 'memory_limit: 1GB' >> etl.yml", ""},
		{"echo 3 > ../common/one.csv", "linked"},
		{"echo 3 > ../common/two.csv", ""},
		{"ln -sf ../../common/two.csv steps/hop.csv", "linked"},
		{"rm steps/hop.csv; echo 3 > steps/hop.csv", "linked"},
		{"echo 2 > ../elsewhere/1/moved.sql", "moved"},
		{"rm ../elsewhere/1/moved.seed.csv", "moved"},
		{"rm steps/g/c; mkdir -p steps/g/c/1; touch steps/g/c/1/moved.sql", "moved"},
		{"sed -i.bak 's|after: .*|after:|' dag/main.yml", "after"},
	} {
		shell(t, root, c[0])
		if got := affectedNames(t, root); got != c[1] {
			t.Errorf("after %s: got %q, want %q", c[0], got, c[1])
		}
		shell(t, top, "git reset -q --hard; git clean -qfdx")
	}
}

func TestWhatARevisionCannotHoldIsAlwaysAffected(t *testing.T) {
	top := t.TempDir()
	root := top + "/ws"
	testkit.WriteFiles(t, root, map[string]string{
		"dag/main.yml":          "steps:\n  data://g/a/1/plain:\n  data://g/a/1/outside:\n  data://g/sub/1/inside:\n",
		"steps/g/a/1/plain.sql": "", "../beyond.sql": "", "steps/g/sub/1/inside.sql": "",
	})
	shell(t, root, `ln -s ../../../../../beyond.sql steps/g/a/1/outside.sql
		for dir in steps/g/sub .; do (cd $dir; git init -qb main; git add .; git commit -qm Start); done`)
	if got := affectedNames(t, root); got != "inside outside" {
		t.Errorf("got %q", got)
	}
}

package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/etl/etl/internal/testkit"
)

// After any edits, the steps that a run would build are exactly those that --modified selects.
func TestModifiedAgreesWithRun(t *testing.T) {
	t.Parallel()
	const script = "echo 'k\n1' > $ETL_OUTPUT/t.csv\n"
	files := map[string]string{
		".gitignore": "data/\n.etl/\n*.txt\n", "etl.yml": "lock_files: [a.lock]\n", "a.lock": "", "b.lock": "",
		"dag/main.yml": "steps:\n  data://g/a/1/x:\n  data://g/a/1/y:\n  data://g/b/1/z:\n  data://g/b/1/w:\n" +
			"  data://g/c/1/v: [data://g/a/1/x]\n",
		"steps/g/a/1/x.sql": "SELECT 1 AS k\n", "steps/g/a/1/x.md": "", "steps/g/a/1/y.sh": script, "steps/g/a/1/shared.md": "",
		"moved/1/z.sh": script, "moved/1/w.sql": "SELECT 1 AS k\n", "moved/1/w.md": "",
		"steps/g/c/1/v.sql": "SELECT 1 AS k\n", "steps/macros/m.sql": "CREATE MACRO m() AS 1\n", "one.md": "1", "two.md": "2",
	}
	dir := t.TempDir()
	write := func(name, text string) { testkit.WriteFiles(t, dir, map[string]string{name: text}) }
	remove := func(name string) { _ = os.Remove(filepath.Join(dir, name)) }
	link := func(name, target string) {
		remove(name)
		if err := os.Symlink(target, filepath.Join(dir, name)); err != nil {
			t.Fatal(err)
		}
	}
	testkit.WriteFiles(t, dir, files)
	link("steps/g/b", "../../moved")
	link("steps/g/c/1/v.md", "../../../../hop.md")
	link("hop.md", "one.md")
	testkit.Git(t, dir, "init", "-qb", "main")
	testkit.Git(t, dir, "add", ".")
	testkit.Git(t, dir, "commit", "-qm", "Start")
	etl(t, dir, "run")

	steps := func(text string) []string {
		return slices.Compact(slices.Sorted(slices.Values(regexp.MustCompile(`data://[\w/]+`).FindAllString(text, -1))))
	}
	for seed := range uint64(testkit.Rounds(25, 300)) {
		random := rand.New(rand.NewPCG(seed, 0))
		pick := func(options ...string) string { return options[random.IntN(len(options))] }
		for range 1 + random.IntN(2) {
			switch random.IntN(6) {
			case 0, 1:
				name := pick("a.lock", "b.lock", "one.md", "two.md", "steps/g/a/1/x.sql", "steps/g/a/1/y.sh", "steps/g/a/1/shared.md",
					"moved/1/z.sh", "moved/1/w.sql", "steps/macros/m.sql")
				write(name, files[name]+"\n")
			case 2:
				write(pick("steps/g/a/1/", "moved/1/", "steps/g/c/1/")+pick("x", "y", "w", "v", "shared")+pick(".new.md", ".txt", ".md~"), "")
			case 3:
				remove(pick("steps/g/a/1/x.md", "steps/g/a/1/shared.md", "moved/1/w.md", "steps/g/c/1/v.md", "steps/macros/m.sql"))
			case 4:
				link("hop.md", pick("one.md", "two.md"))
			case 5:
				locks, interpreters := pick("a.lock", "b.lock", "./a.lock", ""), pick("", "sh: bash -e", "py: python")
				write("etl.yml", fmt.Sprintf("lock_files: [%s]\ninterpreters: {%s}\n", locks, interpreters))
			}
		}
		built, modified := steps(etl(t, dir, "run", "--dry-run").stdout), steps(etl(t, dir, "ls", "--modified", "--only").stdout)
		if !slices.Equal(built, modified) {
			status := testkit.Git(t, dir, "status", "--short", "--ignored")
			t.Errorf("seed %d: a run would build %v, and --modified gives %v, after\n%s", seed, built, modified, status)
		}
		testkit.Git(t, dir, "reset", "-q", "--hard")
		testkit.Git(t, dir, "clean", "-qfx", "steps", "moved")
	}
}

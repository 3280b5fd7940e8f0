package scriptstep_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/etl/etl/internal/executor/scriptstep"
	"github.com/etl/etl/internal/testkit/enginetest"
)

func TestInputsOfOneNameAreFoundOnlyByURI(t *testing.T) {
	eng := enginetest.Open(t, map[string]string{
		"dag/main.yml": `steps:
  export://files/t/latest/e:
    - data://garden/t/2020/a:
    - data://garden/t/2021/a:
    - data://garden/t/2021/b:
`,
		"steps/garden/t/2020/a.sql": "SELECT 1 AS x", "steps/garden/t/2021/a.sql": "SELECT 2 AS x", "steps/garden/t/2021/b.sql": "SELECT 3 AS x",
		"steps/export/files/t/latest/e.sh": `
{ echo "a is ${ETL_INPUT_GARDEN_A-unset}"; ls "$ETL_INPUT_GARDEN_B"; cat "$ETL_INPUTS"; } > "$ETL_OUTPUT/seen.txt"
rm "$ETL_INPUT_GARDEN_B/b.parquet"`,
	})
	if err := eng.RunAll(t); err != nil {
		t.Fatal(err)
	}
	seen, _ := os.ReadFile(filepath.Join(eng.Workspace.Data, "export/files/t/latest/e/seen.txt"))
	for _, want := range []string{"a is unset", "b.parquet", "data://garden/t/2020/a", "data://garden/t/2021/a"} {
		if !strings.Contains(string(seen), want) {
			t.Errorf("the script did not see %q in:\n%s", want, seen)
		}
	}
	if _, err := os.Stat(filepath.Join(eng.Workspace.Data, "garden/t/2021/b/b.parquet")); err != nil {
		t.Errorf("the script harmed its input: %v", err)
	}
}

func TestVersionOfAnInterpreter(t *testing.T) {
	for script, want := range map[string]string{
		"echo installing >&2; echo 3.1": "3.1",
		"echo 2.9 >&2":                  "2.9",
		"echo no such option; exit 2":   "md5 ",
	} {
		program := filepath.Join(t.TempDir(), "interpreter")
		if err := os.WriteFile(program, []byte(script), 0o666); err != nil {
			t.Fatal(err)
		}
		got, err := scriptstep.Version(t.Context(), "sh "+program, t.TempDir())
		if err != nil || !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %q, %v; want %q", script, got, err, want)
		}
	}
}

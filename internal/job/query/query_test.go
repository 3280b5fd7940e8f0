package query

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/etl/etl/internal/testkit"
	"github.com/etl/etl/internal/testkit/enginetest"
)

func built(t *testing.T) enginetest.Engine {
	eng := enginetest.Open(t, map[string]string{
		"dag/main.yml":                "steps:\n  data://garden/t/latest/a:\n",
		"steps/garden/t/latest/a.sql": "SELECT '=1' AS label, 'inf'::DOUBLE AS x",
	})
	if err := eng.RunAll(t); err != nil {
		t.Fatal(err)
	}
	return eng
}

func TestFormats(t *testing.T) {
	eng := built(t)
	for format, want := range map[string]string{
		"table": "label  x\n=1     inf\n",
		"csv":   "label,x\n'=1,inf\n",
		"json":  "[\n  {\"label\":\"=1\",\"x\":\"inf\"}\n]\n",
	} {
		var out strings.Builder
		_, err := Run(t.Context(), eng.Engine, "FROM garden.a", Options{}, Formats()[format], &out)
		if err != nil || out.String() != want {
			t.Errorf("%s: got %q, %v; want %q", format, &out, err, want)
		}
	}
}

func TestAFailedQueryLeavesTheOldFile(t *testing.T) {
	eng, dir := built(t), t.TempDir()
	testkit.WriteFiles(t, dir, map[string]string{"out.csv": "old"})
	toFile, err := ToFile(filepath.Join(dir, "out.csv"))
	if err != nil {
		t.Fatal(err)
	}
	const failsLate = "SELECT if(i < 99999, i, error('late')) FROM range(100000) t(i)"
	_, err = Run(t.Context(), eng.Engine, failsLate, Options{}, toFile, &strings.Builder{})
	if text, _ := os.ReadFile(filepath.Join(dir, "out.csv")); err == nil || string(text) != "old" {
		t.Errorf("the file holds %.20q after the error %v", text, err)
	}
}

package check

import (
	"io"
	"strings"
	"testing"

	"github.com/etl/etl/internal/platform/workspace"
	"github.com/etl/etl/internal/testkit/enginetest"
)

func TestEachProblemHasItsPlace(t *testing.T) {
	eng := enginetest.Open(t, map[string]string{
		workspace.DAGFile: `steps:
  data://meadow/t/latest/a:
  data://meadow/t/latest/b:
    - data://meadow/t/latest/a
  data://meadow/t/latest/c:
    - etag://example.invalid/file
`,
		"steps/meadow/t/latest/a.sql":     "SELECT 1 AS x,\n  nothing",
		"steps/meadow/t/latest/b.sql":     "SELECT 2 AS x",
		"steps/meadow/t/latest/c.sh":      "true",
		"steps/meadow/t/latest/stray.sql": "SELECT 3",
	})
	report, err := Run(t.Context(), eng.Workspace, nil, workspace.DAGFile, enginetest.Observer(io.Discard))
	want := []string{
		"dag/main.yml:4: warning: data://meadow/t/latest/b never reads data://meadow/t/latest/a",
		"dag/main.yml:6: error: etag://example.invalid/file can change under the same commit",
		"steps/meadow/t/latest/a.sql:2: error: Binder Error",
		"steps/meadow/t/latest/stray.sql:1: warning: this file belongs to no step",
	}
	if err != nil || len(report.Problems) != len(want) {
		t.Fatalf("got %v, %v", report.Problems, err)
	}
	for i, problem := range report.Problems {
		if !strings.HasPrefix(problem.String(), want[i]) {
			t.Errorf("got %q, want %q", problem, want[i])
		}
	}
	if report.Unbound != 1 {
		t.Errorf("%d steps were not tried, want only the one whose input is not built", report.Unbound)
	}
}

package gc

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/etl/etl/internal/platform/workspace"
	"github.com/etl/etl/internal/testkit"
	"github.com/etl/etl/internal/testkit/enginetest"
)

func TestOnlyOutputsThatLeftTheDAGAreRemoved(t *testing.T) {
	const kept = "steps:\n  data://garden/t/latest/kept:\n"
	eng := enginetest.Open(t, map[string]string{
		workspace.DAGFile:                kept + "  data://garden/old/latest/gone:\n",
		"steps/garden/t/latest/kept.sql": "SELECT 1 AS x", "steps/garden/old/latest/gone.sql": "SELECT 2 AS x",
	})
	data := eng.Workspace.Data
	if err := eng.RunAll(t); err != nil {
		t.Fatal(err)
	}
	// Someone's copy of a dataset looks like one, but etl did not put it there.
	if err := os.CopyFS(filepath.Join(data, "garden/t/latest/backup"), os.DirFS(filepath.Join(data, "garden/old/latest/gone"))); err != nil {
		t.Fatal(err)
	}
	testkit.WriteFiles(t, eng.Workspace.Root, map[string]string{workspace.DAGFile: kept})

	for _, dryRun := range []bool{true, false} {
		report, err := Run(t.Context(), eng.Engine, Options{DAGFile: workspace.DAGFile, DryRun: dryRun})
		if err != nil || len(report.Folders) != 1 || filepath.Base(report.Folders[0].Path) != "gone" {
			t.Fatalf("dry run %v: got %+v, %v", dryRun, report, err)
		}
		for folder, want := range map[string]bool{"garden/old": dryRun, "garden/t/latest/kept": true, "garden/t/latest/backup": true} {
			if _, err := os.Stat(filepath.Join(data, folder)); (err == nil) != want {
				t.Errorf("dry run %v: %s should exist: %v, but got %v", dryRun, folder, want, err)
			}
		}
	}
}

package main

import (
	"encoding/csv"
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/etl/etl/internal/testkit"
	"github.com/etl/etl/internal/testkit/samples"
)

const covid = "covid/latest/cases_deaths"

// shipped returns a copy of the repository's workspace, on samples.
func shipped(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	if err := samples.CopyWorkspace(filepath.Join("..", ".."), dir); err != nil {
		t.Fatal(err)
	}
	return dir
}

// realCOVID is shipped, with WHO's file and the population pinned from the corpus.
func realCOVID(t testing.TB) string {
	t.Helper()
	who, population := testkit.Corpus(t, "covid", "who-weekly-2025-06.csv"), testkit.Corpus(t, "covid", "population.csv")
	dir := shipped(t)
	etl(t, dir, "snapshot", covid, "--path-to-file", who)
	etl(t, dir, "snapshot", "demography/2024-07-15/population", "--path-to-file", population)
	return dir
}

// selectRows returns the rows of a query, without the header.
func selectRows(t testing.TB, dir, sql string) [][]string {
	t.Helper()
	rows, err := csv.NewReader(strings.NewReader(etl(t, dir, "query", sql, "--format", "csv").stdout)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	return rows[1:]
}

// runStatuses runs etl run --json and returns each step's status.
func runStatuses(t testing.TB, dir string, args ...string) map[string]string {
	t.Helper()
	var report struct {
		Steps []struct{ URI, Status string }
	}
	if err := json.Unmarshal([]byte(etl(t, dir, append([]string{"run", "--json"}, args...)...).stdout), &report); err != nil {
		t.Fatal(err)
	}
	statuses := map[string]string{}
	for _, step := range report.Steps {
		statuses[step.URI] = step.Status
	}
	return statuses
}

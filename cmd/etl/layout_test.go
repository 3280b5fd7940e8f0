package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/etl/etl/internal/testkit"
)

// publishedFile is an entry of the corpus's list, whose values are model-labelled.
type publishedFile struct {
	File   string
	Given  map[string]string // the keys that only a person can choose
	Rows   *int
	Number *float64 // one that must come out as a number
}

// A file is right or refused, never wrong, and nearly all are right.
func TestFilesAsProducersPublishThem(t *testing.T) {
	t.Parallel()
	const mostRefused = 2
	text, err := os.ReadFile(testkit.Corpus(t, "files", "expected.json"))
	if err != nil {
		t.Fatal(err)
	}
	var files []publishedFile
	if err := json.Unmarshal(text, &files); err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	testkit.WriteFiles(t, dir, map[string]string{"dag/main.yml": "steps: {}\n"})
	var refused []string
	for _, f := range files {
		name := strings.TrimSuffix(f.File, filepath.Ext(f.File))
		args := []string{"new", "x/latest/" + name, "--file", testkit.Corpus(t, "files", f.File)}
		for key, value := range f.Given {
			args = append(args, "--read", key+"="+value)
		}
		made := call(command(dir, args...))
		if made.code != 0 || strings.Contains(made.stderr, "no step was written") {
			refused = append(refused, f.File+": "+made.stderr)
			continue
		}
		etl(t, dir, "run", "x/latest/"+name)
		checkPublished(t, dir, "snapshot."+name, f)
	}
	if len(refused) > mostRefused {
		t.Errorf("%d of %d were refused:\n%s", len(refused), len(files), strings.Join(refused, "\n"))
	}
}

func checkPublished(t *testing.T, dir, table string, f publishedFile) {
	t.Helper()
	if f.Rows != nil {
		got := fmt.Sprint(selectRows(t, dir, "SELECT count(*) FROM "+table))
		if got != fmt.Sprintf("[[%d]]", *f.Rows) {
			t.Errorf("%s has %s rows, want %d", f.File, got, *f.Rows)
		}
	}
	if f.Number != nil {
		const holds = `SELECT bool_or(abs(n - %v) < 1e-6) FROM (SELECT unnest(
			[UNPACK(CASE WHEN typeof(COLUMNS(*)) IN ('BIGINT', 'DOUBLE') THEN try_cast(COLUMNS(*)::VARCHAR AS DOUBLE) END)]) AS n FROM %s)`
		if got := fmt.Sprint(selectRows(t, dir, fmt.Sprintf(holds, *f.Number, table))); got != "[[true]]" {
			t.Errorf("%s lacks the number %v", f.File, *f.Number)
		}
	}
}

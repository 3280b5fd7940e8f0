package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/etl/etl/internal/testkit"
	"github.com/etl/etl/internal/testkit/providertest"
)

const onceDescriptor = "meta:\n  origin: {producer: Nobody, title: Sample}\n"

// pinned makes a workspace with one snapshot, t, and a meadow step. Without content, the descriptor has the source.
func pinned(t *testing.T, ext, content, descriptor, settings, sql string) string {
	t.Helper()
	dir := t.TempDir()
	testkit.WriteFiles(t, dir, map[string]string{
		"etl.yml":                              settings,
		"dag/main.yml":                         "steps:\n  data://meadow/a/latest/t:\n    - snapshot://a/latest/t." + ext + "\n",
		"snapshots/a/latest/t." + ext + ".dvc": onceDescriptor + descriptor,
		"steps/meadow/a/latest/t.sql":          sql,
		"input":                                content,
	})
	if content == "" {
		etl(t, dir, "snapshot", "a/latest/t")
	} else {
		etl(t, dir, "snapshot", "a/latest/t", "--path-to-file", "input")
	}
	return dir
}

func keptTables(dir string) []string {
	found, _ := filepath.Glob(filepath.Join(dir, ".etl", "state", "parsed", "*", "table-*")) // The pattern is well formed.
	return found
}

func lines(count int, line func(i int) string) string {
	var text strings.Builder
	for i := range count {
		text.WriteString(line(i))
	}
	return text.String()
}

func TestASnapshotIsParsedOnceAndGivesTheSameBytesAnywhere(t *testing.T) {
	t.Parallel()
	flow := providertest.Example("flow")
	flow.Data = []byte("DATAFLOW,sex,geo,TIME_PERIOD,OBS_VALUE,OBS_FLAG\n" + lines(40_000, func(i int) string {
		return fmt.Sprintf("TEST:flow(1.0),%c,G%d,%d,%d.5,\n", "FM"[i%2], i/100, 1970+i/2%50, i*i%1_000_003)
	}))
	provider := providertest.Start(flow)
	t.Cleanup(provider.Close)
	const all = "SELECT * FROM snapshot.t"
	for _, c := range []struct{ name, ext, content, descriptor, sql, want string }{
		{"plain", "csv", "place,n,x\n" + lines(300_000, func(i int) string {
			return fmt.Sprintf("\"Place, number %d\",%d,%d.25\n", i%977, i, i%1000)
		}), "", all, "[[300000]]"},
		{"semicolons", "csv", "Ort;Tag;Wert\r\n" + lines(200_000, func(i int) string {
			return fmt.Sprintf("K\xf6ln %d;%d.3.2021;1.%03d,5\r\n", i, 1+i%31, i%1000)
		}), "read: {encoding: windows-1252}\n", all + " WHERE tag = '2021-03-01' AND ort LIKE 'Köln%' AND wert > 1000", "[[6452]]"},
		{"join", "jsonl", lines(20_000, func(i int) string {
			return fmt.Sprintf("{\"id\": %d, \"next\": %d, \"tags\": [1]}\n", i, i*7%20_000)
		}), "", "SELECT a.id, b.next, b.tags FROM snapshot.t a JOIN snapshot.t b ON a.next = b.id", "[[20000]]"},
		{"sdmx", "sdmx", "", "source: {sdmx: {provider: ESTAT, dataflow: flow}}\n", "SELECT * FROM snapshot.t_labelled", "[[40000]]"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			dir := pinned(t, c.ext, c.content, c.descriptor, fmt.Sprintf("providers:\n  ESTAT: {url: %q}\n", provider.URL), c.sql)
			if len(keptTables(dir)) == 0 {
				t.Fatal("the pin left no tables")
			}
			etl(t, dir, "run")
			if left := keptTables(dir); len(left) > 0 {
				t.Errorf("the step did not take %s", left)
			}
			if got := fmt.Sprint(selectRows(t, dir, "SELECT count(*) FROM meadow.t")); got != c.want {
				t.Errorf("got %s rows, want %s", got, c.want)
			}
			want := outputHashes(t, dir)
			for _, env := range [][]string{{"GOMAXPROCS=1"}, {"GOMAXPROCS=2", "ETL_MEMORY_LIMIT=100MB"}, {"GOMAXPROCS=8"}} {
				run := command(dir, "run", "--force")
				run.Env = append(run.Env, env...)
				if out := call(run); out.code != 0 {
					t.Fatalf("%s: %+v", env, out)
				}
				sameOutputs(t, outputHashes(t, dir), want)
			}
		})
	}
}

func TestKeptTablesNeverStandInForOtherData(t *testing.T) {
	t.Parallel()
	// The file is large enough for its pin to leave a hash for the run.
	content := "code,n\n" + strings.Repeat(strings.Repeat("x", 1000)+",7\n", 9000)
	start := func(t *testing.T) string {
		t.Helper()
		t.Parallel()
		return pinned(t, "csv", content, "", "", "SELECT min(n) AS low, max(n) AS high, any_value(typeof(n)) AS type FROM snapshot.t")
	}
	gives := func(t *testing.T, dir, want string) {
		t.Helper()
		etl(t, dir, "run")
		if got := fmt.Sprint(selectRows(t, dir, "FROM meadow.t")); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	edit := func(t *testing.T, path, old, with string) {
		t.Helper()
		text, err := os.ReadFile(path)
		if err != nil || !strings.Contains(string(text), old) {
			t.Fatalf("%s lacks %q: %v", path, old, err)
		}
		if err := os.WriteFile(path, []byte(strings.Replace(string(text), old, with, 1)), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	t.Run("other read keys", func(t *testing.T) {
		dir := start(t)
		edit(t, filepath.Join(dir, "snapshots/a/latest/t.csv.dvc"), "meta:", "read: {types: {n: text}}\nmeta:")
		gives(t, dir, "[[7 7 VARCHAR]]")
		etl(t, dir, "gc")
		if left := keptTables(dir); len(left) > 0 {
			t.Errorf("gc left %s", left)
		}
	})
	t.Run("a newer pin", func(t *testing.T) {
		dir := start(t)
		edit(t, filepath.Join(dir, "input"), ",7", ",9")
		etl(t, dir, "snapshot", "a/latest/t", "--path-to-file", "input")
		if kept := keptTables(dir); len(kept) != 1 {
			t.Errorf("kept %s, want one file", kept)
		}
		gives(t, dir, "[[7 9 BIGINT]]")
	})
	t.Run("a list that a table no longer inherits", func(t *testing.T) {
		t.Parallel()
		const inherits, overrides = "t: {header: 1}", "t: {header: 1, missing: []}"
		dir := pinned(t, "csv", content+"y,-9\n", "read: {missing: ['-9'], tables: {"+inherits+"}}\n", "", "SELECT min(n) AS n FROM snapshot.t")
		descriptor := filepath.Join(dir, "snapshots/a/latest/t.csv.dvc")
		edit(t, descriptor, inherits, overrides)
		gives(t, dir, "[[-9]]")
		// Nor may the step count as up to date.
		edit(t, descriptor, overrides, inherits)
		gives(t, dir, "[[7]]")
	})
	t.Run("no step comes for them", func(t *testing.T) {
		dir := start(t)
		lastWeek := time.Now().AddDate(0, 0, -7)
		noError(t, os.Chtimes(filepath.Dir(keptTables(dir)[0]), lastWeek, lastWeek))
		testkit.WriteFiles(t, dir, map[string]string{"snapshots/a/latest/u.csv.dvc": onceDescriptor})
		etl(t, dir, "snapshot", "a/latest/u", "--path-to-file", "input")
		if left := keptTables(dir); len(left) > 0 {
			t.Errorf("a later pin left %s", left)
		}
	})
	t.Run("damaged tables", func(t *testing.T) {
		dir := start(t)
		edit(t, keptTables(dir)[0], "\x07\x00\x00\x00\x00\x00\x00\x00", "\x09\x00\x00\x00\x00\x00\x00\x00")
		gives(t, dir, "[[7 7 BIGINT]]")
	})
	t.Run("a damaged snapshot", func(t *testing.T) {
		dir := start(t)
		stored, _ := filepath.Glob(filepath.Join(dir, ".etl", "store", "*", "*"))
		edit(t, stored[0], ",7", ",9")
		if out := call(command(dir, "run")); out.code == 0 || !strings.Contains(out.stdout+out.stderr, "damaged") {
			t.Errorf("got %+v", out)
		}
	})
}

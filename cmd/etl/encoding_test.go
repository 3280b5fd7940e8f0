package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/etl/etl/internal/testkit"
)

func savedAs(t *testing.T, encoding, text string) string {
	t.Helper()
	named, err := htmlindex.Get(encoding)
	noError(t, err)
	raw, err := named.NewEncoder().String(text)
	noError(t, err)
	return raw
}

func TestAnUnnamedEncodingIsRefusedAndTheAdviceWorks(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ encoding, city, line string }{
		{"windows-1250", "Łódź", "line 3"},
		{"windows-1254", "Eskişehir", "line 3"},
		{"windows-1252", "Orléans", "line 3"},
		{"utf-16le", "Győr", "line 1"},
	} {
		dir, downloads := t.TempDir(), t.TempDir()
		testkit.WriteFiles(t, dir, map[string]string{"dag/main.yml": "steps: {}\n"})
		testkit.WriteFiles(t, downloads, map[string]string{"v.csv": savedAs(t, c.encoding, "city;year;v\nBrno;2020;1\n"+c.city+";2020;2\n")})
		args := []string{"new", "t/2020/cities", "--file", filepath.Join(downloads, "v.csv")}

		refused := call(command(dir, args...))
		for _, want := range []string{"cities.csv: " + c.line, "read: {encoding: ", c.encoding, "--read KEY=VALUE"} {
			if refused.code == 0 || !strings.Contains(refused.stderr, want) {
				t.Errorf("%s: got %+v, want a refusal with %q", c.encoding, refused, want)
			}
		}

		etl(t, dir, append(args, "--read", "encoding="+c.encoding)...)
		etl(t, dir, "run", "meadow/t/2020/cities")
		if got := selectRows(t, dir, "SELECT city FROM meadow.cities WHERE v = 2"); fmt.Sprint(got) != "[["+c.city+"]]" {
			t.Errorf("%s: got %v", c.encoding, got)
		}
	}
}

func TestFilesWithoutAnEncodingKeyMustBeSavedAsUTF8(t *testing.T) {
	t.Parallel()
	const step = "steps/meadow/t/2020/v"
	const dagText = "steps:\n  data://meadow/t/2020/v: []\n"
	for name, files := range map[string]map[string]string{
		"dag/main.yml": {"dag/main.yml": "#\n# Łódź\n" + dagText, step + ".sql": "SELECT 1 AS v"},
		"v.sql":        {step + ".sql": "SELECT\n'Łódź' AS city"},
		"v.meta.yml":   {step + ".sql": "SELECT 1 AS v", step + ".meta.yml": "dataset:\n  title: Łódź\n"},
		"v.cities.csv": {step + ".sql": "FROM step.cities", step + ".cities.csv": "city\nŁódź\n"},
		"v.sh":         {step + ".sh": "#\nprintf 'city\\nŁódź\\n' > \"$ETL_OUTPUT/v.csv\"\n"},
	} {
		dir := t.TempDir()
		testkit.WriteFiles(t, dir, map[string]string{"dag/main.yml": dagText})
		for path, text := range files {
			testkit.WriteFiles(t, dir, map[string]string{path: savedAs(t, "windows-1250", text)})
		}
		want := name + ": line 2: the text is not UTF-8; save it as UTF-8"
		if out := call(command(dir, "run")); out.code == 0 || !strings.Contains(out.stderr, want) {
			t.Errorf("got %+v, want %q", out, want)
		}
		testkit.WriteFiles(t, dir, files)
		etl(t, dir, "run")
	}
}

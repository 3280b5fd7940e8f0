package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/etl/etl/internal/testkit"
)

func TestReadingFiles(t *testing.T) { stories(t, "tabular", testscript.Params{}) }

func TestWHOsSemicolonReleaseBuildsUnedited(t *testing.T) {
	t.Parallel()
	dir := realCOVID(t)
	etl(t, dir, "snapshot", covid, "--force", "--path-to-file", testkit.Corpus(t, "covid", "who-weekly-2024-semicolon.csv"))
	etl(t, dir, "run", covid)
	// WHO reports on Sundays, which a swap of day and month would scatter.
	got := selectRows(t, dir, `SELECT (SELECT min(date) FROM grapher.cases_deaths), count(*),
		count(*) FILTER (dayname(date_reported) <> 'Sunday'), any_value(country) FILTER (country_code = 'NA')
		FROM meadow.cases_deaths`)
	if want := "[[2020-01-05 57840 0 Namibia]]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestWorkspaceSavedOnWindows(t *testing.T) {
	t.Parallel()
	const descriptor, dagFile = "snapshots/t/2020/v.csv.dvc", "dag/main.yml"
	for _, saved := range []encoding.Encoding{unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)} {
		dir := t.TempDir()
		for name, text := range map[string]string{
			dagFile:                     "# Données\nsteps:\n  data://meadow/t/2020/v:\n    - snapshot://t/2020/v.csv\n",
			descriptor:                  "meta:\n  origin: {producer: Société, title: Made-up}\nread: {missing: [néant]}\n",
			"v.csv":                     "k;n\nRéunion;néant\nChad;2\n",
			"steps/meadow/t/2020/v.sql": "SELECT 'é\nà' AS note, n FROM \"snapshot/t/2020/v.csv\".v WHERE k = 'Réunion'\n",
		} {
			raw, err := saved.NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
			path := filepath.Join(dir, name)
			if err := errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(raw), 0o666)); err != nil {
				t.Fatal(err)
			}
		}
		etl(t, dir, "snapshot", "t/2020/v", "--path-to-file", filepath.Join(dir, "v.csv"))
		etl(t, dir, "bump", "t/2020/v", "--version", "2021")
		etl(t, dir, "snapshot", "t/2021/v", "--path-to-file", filepath.Join(dir, "v.csv"))
		etl(t, dir, "run", "t/2021/v")
		if got := selectRows(t, dir, "SELECT note = 'é\nà' AND n IS NULL FROM meadow.v"); fmt.Sprint(got) != "[[true]]" {
			t.Errorf("%v: got %v", saved, got)
		}
		for name, want := range map[string]string{descriptor: "Société", dagFile: "Données"} {
			raw, err := os.ReadFile(filepath.Join(dir, name))
			text, _ := saved.NewDecoder().String(string(raw))
			if err != nil || !strings.Contains(text, want) || strings.Count(text, "\n") != strings.Count(text, "\r\n") {
				t.Errorf("%v: %s became %q, %v", saved, name, raw, err)
			}
		}
	}
}

package main

import (
	"fmt"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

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

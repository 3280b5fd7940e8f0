package main

import (
	"bytes"
	"encoding/csv"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/testkit"
)

func TestCOVIDOnSamples(t *testing.T) {
	t.Parallel()
	dir := shipped(t)
	out := etl(t, dir, "run", covid, "--export")
	for _, want := range []string{"data/grapher/covid/latest/cases_deaths/", "SAMPLE DATA", "--refresh"} {
		if !strings.Contains(out.stderr, want) {
			t.Errorf("the summary lacks %q:\n%s", want, out.stderr)
		}
	}

	m, err := dataset.Load(filepath.Join(dir, "data/grapher", covid))
	if err != nil {
		t.Fatal(err)
	}
	table := m.Table("cases_deaths")
	if !m.Sample || len(table.Columns) != 2+38 || !slices.Equal(table.PrimaryKey, []string{"country", "date"}) {
		t.Errorf("sample %v, %d columns, key %v", m.Sample, len(table.Columns), table.PrimaryKey)
	}
	for _, c := range table.Columns {
		// The World Bank's income groups decide some rows of every indicator.
		want := []string{"World Bank", "World Health Organization"}
		switch {
		case slices.Contains(table.PrimaryKey, c.Name):
			want = []string{"World Health Organization"}
		case strings.Contains(c.Name, "_per_"):
			want = []string{"INSEE", "Our World in Data", "United Nations", "World Bank", "World Bank", "World Health Organization"}
		}
		var got []string
		for _, origin := range c.Meta.Origins {
			got = append(got, origin.Producer)
		}
		if slices.Sort(got); !slices.Equal(got, want) || len(c.Meta.Licenses) == 0 {
			t.Errorf("%s cites %v under %v, want %v", c.Name, got, c.Meta.Licenses, want)
		}
	}

	readme, err := os.ReadFile(filepath.Join(dir, "data/export/csv", covid, "README.md"))
	if err != nil || !bytes.Contains(readme, []byte("Sample data")) || !bytes.Contains(readme, []byte("1. World Health Organization")) {
		t.Errorf("the export's README: %v\n%s", err, readme)
	}
	exported := selectRows(t, dir, "SELECT count(*) FROM 'data/export/csv/"+covid+"/cases_deaths.csv'")
	if exported[0][0] != strconv.FormatInt(table.Rows, 10) {
		t.Errorf("exported %v rows of %d", exported, table.Rows)
	}
}

func TestCOVIDOnWHOsFile(t *testing.T) {
	t.Parallel()
	dir := realCOVID(t)
	etl(t, dir, "run", covid)

	t.Run("every cell that owid/etl computed", func(t *testing.T) { compareWithExpected(t, dir) })
	for name, c := range map[string]struct{ query, want string }{
		"World counts the vessels": {"SELECT total_cases, total_deaths FROM garden.cases_deaths WHERE country = 'World' AND date = '2025-06-01'", "778050175 7096935"},
		"no entity is dropped": {`SELECT count(DISTINCT country) FROM garden.cases_deaths WHERE country = 'International'
			OR country IN (SELECT name FROM garden.regions WHERE region_type = 'country')`, "235"},
		"no population, no rates": {"SELECT max(total_cases), count(total_cases_per_million) FROM garden.cases_deaths WHERE country = 'International'", "764 0"},
		"the last 12 months end with the data": {`SELECT min(date), max(date),
			arg_max(total_deaths_last12m, date) = arg_max(total_deaths, date) - arg_min(total_deaths, date)
			FROM garden.cases_deaths WHERE country = 'Chile' AND total_deaths_last12m IS NOT NULL`, "2024-06-01 2025-06-01 true"},
		"every country and territory has a rate": {`SELECT string_agg(country) FROM garden.cases_deaths
			WHERE date = '2025-06-01' AND total_deaths_per_million IS NULL`, "International"},
		"rates are for the territory that WHO reports on": {`SELECT string_agg(total_deaths_per_million::INT, ' ' ORDER BY country)
			FROM garden.cases_deaths WHERE date = '2025-06-01' AND country IN ('China', 'Cyprus', 'France')`, "85 1522 2554"},
		"no report is not zero": {`SELECT count(coalesce(total_deaths_last12m, total_deaths_per_100k_last12m, total_deaths_per_million_last12m))
			FROM garden.cases_deaths WHERE country IN ('Germany', 'Spain', 'France', 'Japan') OR total_deaths_last12m < 0`, "0"},
		"a member that stops takes its people with it": {`SELECT round(max(weekly_cases / weekly_cases_per_million), -2)::INT
			FROM garden.cases_deaths WHERE country = 'North America' AND date = '2024-01-07'`, "300"},
		"and is no fall in its region's cases": {`WITH others AS (
				SELECT date, sum(weekly_cases) AS cases FROM garden.cases_deaths
				WHERE country IN (SELECT name FROM garden.regions WHERE continent = 'North America' AND name <> 'United States') GROUP BY date)
			SELECT abs(weekly_pct_growth_cases - 100 * (now.cases / before.cases - 1)) < 0.1
			FROM garden.cases_deaths JOIN others now USING (date) JOIN others before ON before.date = now.date - 7
			WHERE country = 'North America' AND now.date = '2023-05-24'`, "true"},
	} {
		if got := strings.Join(selectRows(t, dir, c.query)[0], " "); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}

	t.Run("one core gives the same bytes", func(t *testing.T) {
		before := outputHashes(t, dir)
		if err := os.RemoveAll(filepath.Join(dir, "data")); err != nil {
			t.Fatal(err)
		}
		cmd := command(dir, "run", covid)
		cmd.Env = append(cmd.Env, "GOMAXPROCS=1", "TZ=Pacific/Kiritimati", "LC_ALL=th_TH.UTF-8")
		if out := call(cmd); out.code != 0 {
			t.Fatal(out.stderr)
		}
		sameOutputs(t, outputHashes(t, dir), before)
	})
}

func compareWithExpected(t *testing.T, dir string) {
	file, err := os.Open(testkit.Corpus(t, "covid", "expected-garden.csv"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	expected, err := csv.NewReader(file).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	header, got := expected[0], map[string][]string{}
	for _, row := range selectRows(t, dir, "SELECT "+strings.Join(header, ", ")+" FROM garden.cases_deaths SEMI JOIN '"+file.Name()+"' USING (country, date)") {
		got[row[0]+row[1]] = row
	}
	wrong := map[string]int{}
	for _, want := range expected[1:] {
		row := got[want[0]+want[1]]
		if row == nil {
			t.Fatalf("no row for %s on %s", want[0], want[1])
		}
		for i := 2; i < len(header); i++ {
			a, _ := strconv.ParseFloat(row[i], 64)
			b, _ := strconv.ParseFloat(want[i], 64)
			tolerance := 1e-6 * math.Abs(b)
			if strings.Contains(header[i], "pct_growth") {
				tolerance += 0.1 + 1e-9 // rounding ties
			}
			if (row[i] == "") != (want[i] == "") || math.Abs(a-b) > tolerance {
				if wrong[header[i]]++; wrong[header[i]] <= 2 {
					t.Errorf("%s of %s on %s is %q, want %q", header[i], want[0], want[1], row[i], want[i])
				}
			}
		}
	}
}

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/etl/etl/internal/testkit"
	"github.com/etl/etl/internal/testkit/providertest"
)

func readFile(t *testing.T, path ...string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

type namedCodes = [][2]string

// employmentFlow is a made-up part of Eurostat's lfsa_egai2d.
func employmentFlow() providertest.Flow {
	sexes := namedCodes{{"F", "Females"}, {"M", "Males"}, {"T", "Total"}}
	occupations := namedCodes{{"OC22", "Health professionals"}, {"OC23", "Teaching professionals"}, {"OC52", "Sales workers"}}
	places := namedCodes{
		{"EU27_2020", "European Union - 27 countries (from 2020)"}, {"EA20", "Euro area – 20 countries (2023-2025)"},
		{"CZ", "Czechia"}, {"DE", "Germany"}, {"EL", "Greece"}, {"FR", "France"}, {"TR", "Türkiye"}, {"UK", "United Kingdom"},
	}
	return providertest.Flow{
		Agency: "ESTAT", ID: "LFSA_EGAI2D", Name: "Employed persons by detailed occupation (sample)",
		Dimensions: []providertest.Component{
			{ID: "freq", Name: "Time frequency", Codes: namedCodes{{"A", "Annual"}}},
			{ID: "isco08", Name: "International Standard Classification of Occupations 2008 (ISCO-08)", Codes: occupations},
			{ID: "age", Name: "Age class", Codes: namedCodes{{"Y15-64", "From 15 to 64 years"}}},
			{ID: "sex", Name: "Sex", Codes: sexes},
			{ID: "unit", Name: "Unit of measure", Codes: namedCodes{{"THS_PER", "Thousand persons"}}},
			{ID: "geo", Name: "Geopolitical entity (reporting)", Codes: places},
		},
		Attributes: []providertest.Component{
			{ID: "OBS_FLAG", Name: "Observation status (Flag)", Codes: namedCodes{{"b", "break in time series"}, {"u", "low reliability"}}},
		},
		Rows: [][]string{
			{"A", "OC22", "Y15-64", "F", "THS_PER", "EL", "2024", "70.1", ""},
			{"A", "OC22", "Y15-64", "F", "THS_PER", "EA20", "2024", "3000", "b"},
			{"A", "OC22", "Y15-64", "M", "THS_PER", "EL", "2024", "", "u"},
		},
	}
}

// exchangeRatesFlow is a made-up part of the ECB's EXR.
func exchangeRatesFlow() providertest.Flow {
	currencies := namedCodes{{"CHF", "Swiss franc"}, {"GBP", "UK pound sterling"}, {"JPY", "Japanese yen"}, {"USD", "US dollar"}}
	return providertest.Flow{
		Agency: "ECB", ID: "EXR", Name: "Exchange Rates (sample)",
		Dimensions: []providertest.Component{
			{ID: "FREQ", Name: "Frequency", Codes: namedCodes{{"D", "Daily"}}},
			{ID: "CURRENCY", Name: "Currency", Codes: currencies},
			{ID: "CURRENCY_DENOM", Name: "Currency denominator", Codes: namedCodes{{"EUR", "Euro"}}},
			{ID: "EXR_TYPE", Name: "Exchange rate type", Codes: namedCodes{{"SP00", "Spot"}}},
			{ID: "EXR_SUFFIX", Name: "Series variation - EXR context", Codes: namedCodes{{"A", "Average"}}},
		},
		Attributes: []providertest.Component{
			{ID: "OBS_STATUS", Name: "Observation status", Codes: namedCodes{{"A", "Normal value"}, {"H", "Missing value; holiday or weekend"}}},
			{ID: "UNIT_MULT", Name: "Unit multiplier"},
		},
		Rows: [][]string{{"D", "USD", "EUR", "SP00", "A", "2025-01-02", "0.125", "A", "1"}},
	}
}

func TestShippedSDMXPipelines(t *testing.T) {
	t.Parallel()
	provider := providertest.Start(employmentFlow(), exchangeRatesFlow())
	defer provider.Close()
	dir := shipped(t)
	testkit.WriteFiles(t, dir, map[string]string{
		"etl.yml": fmt.Sprintf("mirrors: [snapshots/samples]\nproviders: {ESTAT: {url: %q}, ECB: {url: %[1]q}}\n", provider.URL),
	})
	pipelines := []string{"run", "estat/latest/lfsa_egai2d", "ecb/latest/exchange_rates"}
	expect := func(sql, want string) {
		t.Helper()
		if got := fmt.Sprint(selectRows(t, dir, sql)); got != want {
			t.Errorf("%s\ngot  %s\nwant %s", sql, got, want)
		}
	}

	if out := etl(t, dir, pipelines...); !strings.Contains(out.stdout+out.stderr, "SAMPLE DATA") || len(provider.Requests(providertest.Any)) > 0 {
		t.Errorf("the run on samples said %+v, and asked %v", out, provider.Requests(providertest.Any))
	}
	expect("SELECT DISTINCT country FROM grapher.lfsa_egai2d ORDER BY 1",
		"[[Czechia] [Euro area (20)] [European Union (27)] [France] [Germany] [Greece] [Turkey] [United Kingdom]]")
	expect("SELECT count(*), min(date) FROM grapher.exchange_rates", "[[256 2024-01-02]]")
	if meta := readFile(t, dir, "data/meadow/estat/latest/lfsa_egai2d/lfsa_egai2d.meta.json"); !strings.Contains(string(meta), `"title": "Age class"`) {
		t.Error("a concept's name is not its column's title")
	}

	if out := etl(t, dir, append(pipelines, "--refresh")...); strings.Contains(out.stdout+out.stderr, "SAMPLE") {
		t.Errorf("after a refresh: %+v", out)
	}
	expect("SELECT country, occupation, sex, sex_label, employed, coalesce(status, '-'), time_period FROM grapher.lfsa_egai2d",
		"[[Euro area (20) OC22 F Females 3000000 break in time series 2024] [Greece OC22 F Females 70100 - 2024]]")
	expect("SELECT entity, date, per_euro, in_euros FROM grapher.exchange_rates", "[[US dollar (USD) 2025-01-02 1.25 0.8]]")
	if asked := provider.Requests(providertest.Data); !strings.Contains(fmt.Sprint(asked), "/data/ECB,EXR/D..EUR.SP00.A ") {
		t.Errorf("asked %v", asked)
	}
}

// Recorded responses, served on loopback, are pulled and read back whole.
func TestPullRecordedResponses(t *testing.T) {
	for _, c := range []struct{ provider, flow, key, data, structure string }{
		{"ECB", "EXR", "{FREQ: M, CURRENCY_DENOM: EUR, EXR_TYPE: SP00, EXR_SUFFIX: A}", "ecb/EXR-M.USD.EUR.SP00.A.xml", "ecb/EXR-structure.xml"},
		{"ESTAT", "nrg_bal_s", "all", "estat/NRG_BAL_S.xml", "estat/NRG_BAL_S-structure.xml"},
		{"INSEE", "IPI-2010-A21", "{freq: [A, M]}", "insee/IPI-2010-A21.xml", "insee/IPI-2010-A21-structure.xml"},
		{"ISTAT", "22_289", "all", "istat/22_289.xml", "istat/22_289-structure.xml"},
		{"STATCAN", "34100158", "all", "statcan/34100158.xml", "statcan/34100158-structure.xml"},
		{"BIS", "WEBSTATS_DER_DATAFLOW", "all", "bis/DER-1.0.csv", "bis/DER-structure.xml"},
	} {
		t.Run(c.provider, func(t *testing.T) {
			t.Parallel()
			data := testkit.Corpus(t, "sdmx", c.data)
			provider := providertest.Start(providertest.Flow{ID: c.flow, DataFile: data, Structure: readFile(t, testkit.Corpus(t, "sdmx", c.structure))})
			defer provider.Close()
			dir := t.TempDir()
			testkit.WriteFiles(t, dir, map[string]string{
				"etl.yml":                       fmt.Sprintf("providers: {%s: {url: %q}}\n", c.provider, provider.URL),
				"dag/main.yml":                  "steps: {'data://meadow/a/latest/x': ['snapshot://a/latest/x.sdmx']}\n",
				"steps/meadow/a/latest/x.sql":   "FROM snapshot.x_labelled",
				"snapshots/a/latest/x.sdmx.dvc": fmt.Sprintf("meta: {origin: {producer: P}}\nsource: {sdmx: {provider: %s, dataflow: '%s', key: %s}}\n", c.provider, c.flow, c.key),
			})
			etl(t, dir, "run")
			var direct struct{ Observations int }
			if err := json.Unmarshal([]byte(etl(t, dir, "sdmx", "inspect", data, "--json").stdout), &direct); err != nil {
				t.Fatal(err)
			}
			if got := selectRows(t, dir, "SELECT count(*) FROM meadow.x")[0][0]; got != fmt.Sprint(direct.Observations) {
				t.Errorf("%s rows, want %d", got, direct.Observations)
			}
			if out := etl(t, dir, "snapshot"); !strings.Contains(out.stdout, "unchanged") {
				t.Errorf("the second pull: %+v", out)
			}
		})
	}
}

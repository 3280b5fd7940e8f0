package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/etl/etl/internal/testkit"
	"github.com/etl/etl/internal/testkit/providertest"
)

// tradeFlow is made up. It mixes frequencies, and gives Japan in billions and Germany in thousands.
func tradeFlow() providertest.Flow {
	return providertest.Flow{
		ID: "trade", Name: "Trade",
		Dimensions: []providertest.Component{
			{ID: "FREQ", Name: "Frequency", Codes: namedCodes{{"A", "Annual"}, {"Q", "Quarterly"}}},
			{ID: "REF_AREA", Name: "Area", Codes: namedCodes{{"DEU", "Germany"}, {"JPN", "Japan"}}},
			{ID: "ADJUSTMENT", Name: "Adjustment", Codes: namedCodes{{"Y", "Adjusted"}, {"N", "Unadjusted"}}},
		},
		Attributes: []providertest.Component{
			{ID: "UNIT_MEASURE", Name: "Unit", Codes: namedCodes{{"USD", "US dollar"}, {"EUR", "Euro"}}},
			{ID: "UNIT_MULT", Name: "Multiplier"},
			{ID: "OBS_STATUS", Name: "Status", Codes: namedCodes{{"A", "Normal value"}, {"F", "Forecast value"}}},
		},
		Rows: [][]string{
			{"A", "DEU", "Y", "2026", "1.1", "USD", "3", "A"},
			{"Q", "DEU", "Y", "2026-Q1", "0.30000000000000004", "USD", "0", "A"},
			{"Q", "JPN", "Y", "2026-Q1", "1.44", "USD", "9", "A"},
		},
	}
}

// newFromFlow makes a workspace with the pipeline that 'etl new' writes for a flow.
func newFromFlow(t *testing.T, flow providertest.Flow) (loading, *providertest.Provider) {
	provider := providertest.Start(flow)
	t.Cleanup(provider.Close)
	l := loading{T: t, dir: filepath.Join(t.TempDir(), "ws")}
	etl(t, filepath.Dir(l.dir), "init", "ws", "--empty")
	settings := fmt.Sprintf("%s\nproviders: {TEST: {url: %q}}\n", readFile(t, l.dir, "etl.yml"), provider.URL)
	noError(t, os.WriteFile(filepath.Join(l.dir, "etl.yml"), []byte(settings), 0o666))
	etl(t, l.dir, "new", "test/latest/x", "--sdmx", "TEST/"+flow.ID)
	l.load("test/latest/x")
	return l, provider
}

const describedValues = `SELECT title, unit, entity, period, o.frequency, status, value
	FROM observations o JOIN indicators i ON i.id = indicator_id ORDER BY 1, 3, 4`

func TestNewSDMXPipelineFollowsItsData(t *testing.T) {
	t.Parallel()
	l, provider := newFromFlow(t, tradeFlow())
	sameLines(t, l.sql(describedValues),
		"Trade: Adjusted, Annual|US dollar|Germany|2026|annual||1100",
		"Trade: Adjusted, Quarterly|US dollar|Germany|2026-Q1|quarterly||0.30000000000000004",
		"Trade: Adjusted, Quarterly|US dollar|Japan|2026-Q1|quarterly||1.44e+09")
	const everyID = "SELECT id, path FROM indicators ORDER BY 1"
	ids := l.sql(everyID)

	flow := tradeFlow()
	flow.Dimensions[0].Codes[1][1], flow.Attributes[0].Codes[0][1] = "By quarter", "US dollar, 2020 prices"
	flow.Rows[2] = []string{"Q", "JPN", "Y", "2026-Q1", "1440", "USD", "6", "F"}
	provider.Put(flow)
	l.load("test/latest/x", "--refresh")
	sameLines(t, l.sql(describedValues),
		"Trade: Adjusted, Annual|US dollar, 2020 prices|Germany|2026|annual||1100",
		"Trade: Adjusted, By quarter|US dollar, 2020 prices|Germany|2026-Q1|quarterly||0.30000000000000004",
		"Trade: Adjusted, By quarter|US dollar, 2020 prices|Japan|2026-Q1|quarterly|Forecast value|1.44e+09")
	sameLines(t, l.sql(everyID), ids)

	for want, row := range map[string][]string{
		"adjustment":                  {"Q", "JPN", "N", "2026-Q1", "1.44", "USD", "9", "A"},
		"unit_measure":                {"Q", "JPN", "Y", "2026-Q1", "1.44", "EUR", "9", "A"},
		"each indicator has one unit": {"Q", "JPN", "Y", "2026-Q1", "1.44", "", "9", "A"},
		"every value has a unit_mult": {"Q", "JPN", "Y", "2026-Q1", "1.44", "USD", "", "A"},
		"unit_mult is a power of ten": {"Q", "JPN", "Y", "2026-Q1", "1.44", "USD", "1000", "A"},
		"every value is a number":     {"Q", "JPN", "Y", "2026-Q1", "<1", "USD", "9", "A"},
	} {
		flow := tradeFlow()
		flow.Rows[2] = row
		provider.Put(flow)
		if out := call(l.command("test/latest/x", "--refresh")); out.code != 1 || !strings.Contains(out.stderr, want) {
			t.Errorf("%v should fail the check of %s: %+v", row, want, out)
		}
	}
}

func TestNewSDMXPipelineStopsAtANewMultiplier(t *testing.T) {
	t.Parallel()
	l, provider := newFromFlow(t, providertest.Example("jobs"))
	flow := providertest.Example("jobs")
	flow.Attributes = append(flow.Attributes, providertest.Component{ID: "UNIT_MULT", Name: "Multiplier"})
	for i, row := range flow.Rows {
		flow.Rows[i] = append(row, "3")
	}
	provider.Put(flow)
	if out := call(l.command("test/latest/x", "--refresh")); out.code != 1 || !strings.Contains(out.stderr, "has no multiplier") {
		t.Errorf("got %+v", out)
	}
}

func TestNewSDMXPipelineKeepsFrequenciesAndUnitsApart(t *testing.T) {
	t.Parallel()
	flow := tradeFlow()
	flow.Rows[2][5] = "EUR"
	flow.Dimensions = flow.Dimensions[1:] // Only the periods tell the frequency.
	for i, row := range flow.Rows {
		flow.Rows[i] = row[1:]
	}
	l, _ := newFromFlow(t, flow)
	sameLines(t, l.sql(describedValues),
		"Trade: Adjusted, Annual, US dollar|US dollar|Germany|2026|annual||1100",
		"Trade: Adjusted, Quarterly, Euro|Euro|Japan|2026-Q1|quarterly||1.44e+09",
		"Trade: Adjusted, Quarterly, US dollar|US dollar|Germany|2026-Q1|quarterly||0.30000000000000004")
}

func TestNewSDMXPipelineOnRecordedResponses(t *testing.T) {
	for _, c := range []struct{ flow, data, structure, entity, want string }{
		{"34100158", "statcan/34100158.xml", "statcan/34100158-structure.xml", "Canada", "|Units|Canada|1990-01|monthly||276428"},
		{
			"EXR", "ecb/EXR-M.USD.EUR.SP00.A.xml", "ecb/EXR-structure.xml", "US dollar",
			"Exchange Rates: Monthly, Euro, Spot, Average|US dollar|US dollar|1999-01|monthly||1.16078",
		},
	} {
		t.Run(c.flow, func(t *testing.T) {
			t.Parallel()
			l, _ := newFromFlow(t, providertest.Flow{
				ID: c.flow, DataFile: testkit.Corpus(t, "sdmx", c.data), Structure: readFile(t, testkit.Corpus(t, "sdmx", c.structure)),
			})
			if got := l.sql("FROM (" + describedValues + ") WHERE entity = '" + c.entity + "' ORDER BY period LIMIT 1"); !strings.HasSuffix(got, c.want) {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

package rest_test

import (
	"testing"

	"github.com/etl/etl/internal/sdmx/rest"
)

func TestParseURL(t *testing.T) {
	const eurostat = "https://ec.europa.eu/eurostat/api/dissemination"
	for address, want := range map[string]string{
		"https://data-api.ecb.europa.eu/service/data/EXR/M.USD+GBP.EUR.SP00.A?startPeriod=2020-01&format=csvdata":              `ECB ,EXR,/M.USD+GBP.EUR.SP00.A startPeriod="2020-01"`,
		"https://sdmx.oecd.org/public/rest/data/OECD.SDD.STES,DSD_STES%40DF_CLI,/all?dimensionAtObservation=AllDimensions":     `OECD OECD.SDD.STES,DSD_STES@DF_CLI,/`,
		eurostat + "/sdmx/2.1/data/une_rt_a/A..PC_ACT.T.DE/?format=TSV&compressed=true":                                        `ESTAT ,UNE_RT_A,/A..PC_ACT.T.DE`,
		eurostat + "/sdmx/3.0/data/dataflow/ESTAT/une_rt_a/1.0/*.*?c[geo]=FR,DE&c[TIME_PERIOD]=ge:2020+le:2022&compress=false": `ESTAT ESTAT,UNE_RT_A,1.0/GEO=DE+FR endPeriod="2022" startPeriod="2020"`,
		eurostat + "/sdmx/3.0/data/dataflow/ESTAT/une_rt_a/1.0?c[TIME_PERIOD]=2020,2022":                                       "error",
		eurostat + "/statistics/1.0/data/une_rt_a":                                                                             "",
		"https://example.org/data/x.csv": "",
	} {
		got := ""
		if client, q, err := rest.ParseURL(address, nil); err != nil {
			got = "error"
		} else if client != nil {
			got = client.ID + " " + q.String()
		}
		if got != want {
			t.Errorf("%s\n got %s\nwant %s", address, got, want)
		}
	}
}

package rest

import "github.com/etl/etl/internal/platform/workspace"

// known is a built-in provider.
type known struct {
	workspace.Provider
	v2 workspace.Provider // what differs under api: v2
	// For dataflows whose ids start with prefix, to replaces from in the base address.
	elsewhere struct{ prefix, from, to string }
}

func builtin() map[string]known {
	type provider = workspace.Provider
	type paths = workspace.Paths
	type params = map[string]string
	eurostat := known{
		Provider: provider{
			Name: "Eurostat", Agency: "ESTAT", Region: "EU", Website: "https://ec.europa.eu/eurostat",
			URL:    "https://ec.europa.eu/eurostat/api/dissemination/sdmx/2.1",
			Params: params{"format": "SDMX-CSV", "compressed": "true"}, Accept: "*/*",
			Signal:   "annotation:UPDATE_DATA,DISSEMINATION_TIMESTAMP_DATA",
			Paths:    paths{Data: "/data/{id}/{key}", Structure: "/{type}/ESTAT/{id}/{version}"},
			Parallel: 1, // requests side by side are sent to the queue
		},
		v2: provider{
			URL:    "https://ec.europa.eu/eurostat/api/dissemination/sdmx/3.0",
			Params: params{"format": "csvdata", "formatVersion": "2.0", "compress": "true", "compressed": ""},
			Paths:  paths{Data: dataPathV2, Structure: "/structure/{type}/ESTAT/{id}/{version}"},
		},
	}
	eurostat.elsewhere.prefix, eurostat.elsewhere.from, eurostat.elsewhere.to = "DS-", "/api/dissemination/", "/api/comext/dissemination/"
	return map[string]known{
		"ESTAT": eurostat,
		"ECB": {Provider: provider{
			Name: "European Central Bank", Agency: "ECB", Region: "EU", Website: "https://data.ecb.europa.eu",
			URL: "https://data-api.ecb.europa.eu/service", Accept: "xml", Signal: "http",
		}},
		"OECD": {Provider: provider{
			Name: "Organisation for Economic Co-operation and Development", Region: "World", Website: "https://data-explorer.oecd.org",
			URL: "https://sdmx.oecd.org/public/rest", Accept: "csv", Signal: "constraint", PerHour: 60,
		}, v2: provider{URL: "https://sdmx.oecd.org/public/rest/v2"}},
		"ILO": {Provider: provider{
			Name: "International Labour Organization", Agency: "ILO", Region: "World", Website: "https://ilostat.ilo.org",
			URL: "https://sdmx.ilo.org/rest", Accept: "csv", Signal: "annotation:LAST_UPDATE",
		}},
		"IMF": {Provider: provider{
			Name: "International Monetary Fund", Region: "World", Website: "https://data.imf.org",
			URL: "https://api.imf.org/external/sdmx/2.1", Accept: "xml", Signal: "attribute:UPDATE_DATE",
		}, v2: provider{URL: "https://api.imf.org/external/sdmx/3.0", Accept: "csv"}},
		"BIS": {Provider: provider{
			Name: "Bank for International Settlements", Agency: "BIS", Region: "World", Website: "https://data.bis.org",
			URL: "https://stats.bis.org/api/v1", Params: params{"format": "csv"},
		}, v2: provider{URL: "https://stats.bis.org/api/v2"}},
		"WB": {Provider: provider{
			Name: "World Bank", Agency: "WB", Region: "World", Website: "https://data.worldbank.org",
			URL: "https://api.worldbank.org/v2/sdmx/rest", Accept: "generic",
			Paths: paths{Data: "/data/{id}/{key}/", Structure: structurePathV1 + "/"},
		}},
		"UNICEF": {Provider: provider{
			Name: "UNICEF", Region: "World", Website: "https://data.unicef.org",
			URL: "https://sdmx.data.unicef.org/ws/public/sdmxapi/rest", Params: params{"format": "csvdata"},
		}},
		"UNSD": {Provider: provider{
			Name: "United Nations Statistics Division", Region: "World", Website: "https://data.un.org",
			URL: "https://data.un.org/legacy/ws/rest", Accept: "xml",
		}},
		"ABS": {Provider: provider{
			Name: "Australian Bureau of Statistics", Agency: "ABS", Region: "AU", Website: "https://www.abs.gov.au",
			URL: "https://data.api.abs.gov.au/rest", Accept: "text/csv",
		}},
		"INSEE": {Provider: provider{
			Name: "Institut national de la statistique et des études économiques", Agency: "FR1", Region: "FR", Website: "https://www.insee.fr",
			URL: "https://bdm.insee.fr/series/sdmx", Accept: "xml", Signal: "attribute:LAST_UPDATE",
		}},
		"ISTAT": {Provider: provider{
			Name: "Istituto nazionale di statistica", Agency: "IT1", Region: "IT", Website: "https://www.istat.it",
			URL: "https://esploradati.istat.it/SDMXWS/rest", Accept: "csv", Signal: "annotation:LAST_UPDATE",
			PerMinute: 4, Parallel: 1, // past about five a minute, the address is banned for days
		}},
		"BBK": {Provider: provider{
			Name: "Deutsche Bundesbank", Agency: "BBK", Region: "DE", Website: "https://www.bundesbank.de",
			URL: "https://api.statistiken.bundesbank.de/rest", Accept: "xml",
			Paths: paths{Data: "/data/{id}/{key}", Structure: "/metadata/{type}/BBK/{id?}"},
		}},
		"STATCAN": {Provider: provider{
			Name: "Statistics Canada", Agency: "StatCan", Region: "CA", Website: "https://www.statcan.gc.ca",
			URL: "https://www150.statcan.gc.ca/t1/wds/sdmx/statcan/rest", Accept: "generic", Signal: "catalogue",
			Paths: paths{Data: "/data/DF_{id}/{key}", Structure: "/structure/Data_Structure_{id}", Catalogue: "/../../../rest/getAllCubesListLite"},
		}},
		"NB": {Provider: provider{
			Name: "Norges Bank", Agency: "NB", Region: "NO", Website: "https://www.norges-bank.no",
			URL: "https://data.norges-bank.no/api", Accept: "generic",
		}},
	}
}

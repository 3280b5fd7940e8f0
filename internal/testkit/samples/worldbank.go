package samples

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"
)

// bankName spells a few countries the World Bank's way.
func bankName(c country) string {
	return cmp.Or(map[string]string{
		"BHS": "Bahamas, The", "COD": "Congo, Dem. Rep.", "EGY": "Egypt, Arab Rep.", "KOR": "Korea, Rep.",
		"PSE": "West Bank and Gaza", "RUS": "Russian Federation", "TUR": "Turkiye", "VNM": "Viet Nam",
	}[c.alpha3], c.name)
}

// bankAggregates stand among the countries in both of the World Bank's files.
func bankAggregates() []country {
	return []country{
		{name: "Arab World", alpha2: "1A", alpha3: "ARB", people: 470_000_000},
		{name: "High income", alpha2: "XD", alpha3: "HIC", people: 1_400_000_000},
		{name: "North America", alpha2: "XU", alpha3: "NAC", people: 370_000_000},
		{name: "World", alpha2: "1W", alpha3: "WLD", people: 8_000_000_000},
	}
}

func population(countries []country) []byte {
	rows := [][]string{{"Country Name", "Country Code", "Year", "Value"}}
	for _, c := range append(bankAggregates(), countries...) {
		perMille := random("growth "+c.alpha3).Int64N(25) - 3
		for year := int64(2015); year <= 2024; year++ {
			people := c.people + c.people*perMille*(year-2022)/1000
			rows = append(rows, []string{bankName(c), c.alpha3, strconv.FormatInt(year, 10), strconv.FormatInt(people, 10)})
		}
	}
	return toCSV(rows)
}

func incomeGroups(countries []country) ([]byte, error) {
	type coded struct {
		ID    string `json:"id"`
		Value string `json:"value"`
	}
	type economy struct {
		ID          string `json:"id"`
		ISO2Code    string `json:"iso2Code"`
		Name        string `json:"name"`
		Region      coded  `json:"region"`
		IncomeLevel coded  `json:"incomeLevel"`
	}
	levels := map[string]string{
		"HIC": "High income", "UMC": "Upper middle income", "LMC": "Lower middle income",
		"LIC": "Low income", "INX": "Not classified",
	}
	var economies []economy
	for _, c := range bankAggregates() {
		none := coded{"NA", "Aggregates"}
		economies = append(economies, economy{c.alpha3, c.alpha2, c.name, none, none})
	}
	for _, c := range countries {
		if c.alpha3 == "VEN" {
			c.income = "INX"
		}
		region := cmp.Or(c.continent, c.name)
		economies = append(economies, economy{
			c.alpha3, c.alpha2, bankName(c), coded{strings.ToUpper(region[:3]), region}, coded{c.income, levels[c.income]},
		})
	}
	paging := json.RawMessage(`{"page":1,"pages":1,"per_page":"400","total":` + strconv.Itoa(len(economies)) + `}`)
	records, err := json.Marshal(economies)
	if err != nil {
		return nil, err
	}
	return json.Marshal([]json.RawMessage{paging, records})
}

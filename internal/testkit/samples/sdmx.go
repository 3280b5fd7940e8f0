package samples

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/etl/etl/internal/sdmx"
	"github.com/etl/etl/internal/testkit/providertest"
)

type codes = [][2]string

// Employment is a made-up part of Eurostat's lfsa_egai2d.
func Employment() providertest.Flow {
	sexes := codes{{"F", "Females"}, {"M", "Males"}, {"T", "Total"}}
	occupations := codes{{"OC22", "Health professionals"}, {"OC23", "Teaching professionals"}, {"OC52", "Sales workers"}}
	places := codes{
		{"EU27_2020", "European Union - 27 countries (from 2020)"}, {"EA20", "Euro area – 20 countries (2023-2025)"},
		{"CZ", "Czechia"}, {"DE", "Germany"}, {"EL", "Greece"}, {"FR", "France"}, {"TR", "Türkiye"}, {"UK", "United Kingdom"},
	}
	f := providertest.Flow{
		Agency: "ESTAT", ID: "LFSA_EGAI2D", Name: "Employed persons by detailed occupation (sample)",
		Dimensions: []providertest.Component{
			{ID: "freq", Name: "Time frequency", Codes: codes{{"A", "Annual"}}},
			{ID: "isco08", Name: "International Standard Classification of Occupations 2008 (ISCO-08)", Codes: occupations},
			{ID: "age", Name: "Age class", Codes: codes{{"Y15-64", "From 15 to 64 years"}}},
			{ID: "sex", Name: "Sex", Codes: sexes},
			{ID: "unit", Name: "Unit of measure", Codes: codes{{"THS_PER", "Thousand persons"}}},
			{ID: "geo", Name: "Geopolitical entity (reporting)", Codes: places},
		},
		Attributes: []providertest.Component{
			{ID: "OBS_FLAG", Name: "Observation status (Flag)", Codes: codes{{"b", "break in time series"}, {"u", "low reliability"}}},
		},
	}
	for _, occupation := range occupations {
		for _, place := range places {
			r := random("employment " + occupation[0] + place[0])
			women, men := 500+r.IntN(9000), 500+r.IntN(9000) // hundreds
			if len(place[0]) > 2 {
				women, men = 40000+women, 40000+men
			}
			for year := 2017; year <= 2024 && (place[0] != "UK" || year < 2020); year++ {
				women, men = women*(98+r.IntN(6))/100, men*(98+r.IntN(6))/100
				for i, n := range []int{women, men, women + men} {
					value, flag := fmt.Sprintf("%d.%d", n/10, n%10), ""
					if year == 2021 {
						flag = "b"
					} else if place[0] == "EL" && year == 2017 {
						value, flag = "", "u"
					}
					f.Rows = append(f.Rows, []string{"A", occupation[0], "Y15-64", sexes[i][0], "THS_PER", place[0], fmt.Sprint(year), value, flag})
				}
			}
		}
	}
	return f
}

// ExchangeRates is a made-up part of the ECB's EXR.
func ExchangeRates() providertest.Flow {
	currencies := codes{{"CHF", "Swiss franc"}, {"GBP", "UK pound sterling"}, {"JPY", "Japanese yen"}, {"USD", "US dollar"}}
	f := providertest.Flow{
		Agency: "ECB", ID: "EXR", Name: "Exchange Rates (sample)",
		Dimensions: []providertest.Component{
			{ID: "FREQ", Name: "Frequency", Codes: codes{{"D", "Daily"}}},
			{ID: "CURRENCY", Name: "Currency", Codes: currencies},
			{ID: "CURRENCY_DENOM", Name: "Currency denominator", Codes: codes{{"EUR", "Euro"}}},
			{ID: "EXR_TYPE", Name: "Exchange rate type", Codes: codes{{"SP00", "Spot"}}},
			{ID: "EXR_SUFFIX", Name: "Series variation - EXR context", Codes: codes{{"A", "Average"}}},
		},
		Attributes: []providertest.Component{
			{ID: "OBS_STATUS", Name: "Observation status", Codes: codes{{"A", "Normal value"}, {"H", "Missing value; holiday or weekend"}}},
		},
	}
	for i, currency := range currencies {
		r, rate := random("rate "+currency[0]), []int{9500, 8500, 1600000, 11000}[i] // ten-thousandths
		for day := time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC); day.Month() < time.April; day = day.AddDate(0, 0, 1) {
			if day.Weekday() == time.Saturday || day.Weekday() == time.Sunday {
				continue
			}
			rate = rate * (9950 + r.IntN(101)) / 10000
			value, status := fmt.Sprintf("%d.%04d", rate/10000, rate%10000), "A"
			if day.YearDay() == 1 {
				value, status = "NaN", "H"
			}
			f.Rows = append(f.Rows, []string{"D", currency[0], "EUR", "SP00", "A", day.Format(time.DateOnly), value, status})
		}
	}
	return f
}

// sdmxSamples holds each flow in the format that its provider is asked for.
func sdmxSamples() ([]Sample, error) {
	employment, rates := Employment(), ExchangeRates()
	first, firstErr := sdmxSnapshot(employment.CSV("01/01/25 23:00:00"), employment.StructureXML("SAMPLE"))
	second, secondErr := sdmxSnapshot(rates.XML("SAMPLE"), rates.StructureXML("SAMPLE"))
	return []Sample{
		{"snapshots/estat/latest/lfsa_egai2d.sdmx.dvc", first},
		{"snapshots/ecb/latest/exchange_rates.sdmx.dvc", second},
	}, errors.Join(firstErr, secondErr)
}

func sdmxSnapshot(data, structure []byte) ([]byte, error) {
	dir, err := os.MkdirTemp("", "etl-sample-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	dataFile, structureFile := filepath.Join(dir, "data"), filepath.Join(dir, "structure")
	var out bytes.Buffer
	err = errors.Join(os.WriteFile(dataFile, data, 0o666), os.WriteFile(structureFile, structure, 0o666), sdmx.WriteSnapshot(&out, dataFile, structureFile))
	return out.Bytes(), err
}

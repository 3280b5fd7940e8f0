// Package samples makes up the data that a fresh clone builds from: files in
// their producers' layouts, with numbers that mean nothing.
//
// Only integer arithmetic is used, so that every machine makes the same bytes.
package samples

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"hash/fnv"
	"io/fs"
	"math/rand/v2"
)

const regionsFile = "steps/garden/regions/2023-01-01/regions.entities.csv"

// Sample is the made-up content of one snapshot.
type Sample struct {
	Descriptor string // a slash-separated path in the workspace
	Data       []byte
}

// Generate makes every sample. It reads the list of countries from the workspace.
func Generate(workspace fs.FS) ([]Sample, error) {
	countries, err := readCountries(workspace)
	if err != nil {
		return nil, err
	}
	groups, err := incomeGroups(countries)
	flows, flowsErr := sdmxSamples()
	return append([]Sample{
		{"snapshots/covid/latest/cases_deaths.csv.dvc", casesDeaths()},
		{"snapshots/demography/2024-07-15/population.csv.dvc", population(countries)},
		{"snapshots/wb/2024-03-11/income_groups.json.dvc", groups},
	}, flows...), errors.Join(err, flowsErr)
}

type country struct {
	name, alpha2, alpha3, continent string
	people                          int64
	income                          string
}

// readCountries lists today's countries as the World Bank would, which has no
// figures for Pitcairn.
func readCountries(workspace fs.FS) ([]country, error) {
	text, err := fs.ReadFile(workspace, regionsFile)
	if err != nil {
		return nil, err
	}
	rows, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", regionsFile, err)
	}
	var countries []country
	for _, row := range rows {
		cell := map[string]string{}
		for i, name := range rows[0] {
			cell[name] = row[i]
		}
		if cell["region_type"] != "country" || cell["is_historical"] == "true" || cell["code"] == "PCN" {
			continue
		}
		r := random("country " + cell["code"])
		c := country{
			cell["name"], cell["iso_alpha2"], cell["iso_alpha3"], cell["continent"],
			(1000 + r.Int64N(9000)) << (3 + r.IntN(10)), []string{"HIC", "UMC", "LMC", "LIC"}[r.IntN(4)],
		}
		for _, known := range reporters() {
			if known.alpha2 == c.alpha2 {
				c.people, c.income = known.thousands*1000, known.income
			}
		}
		countries = append(countries, c)
	}
	return countries, nil
}

// random gives each subject its own stream, so that adding one changes no other.
func random(subject string) *rand.Rand {
	const seed = 2020
	h := fnv.New64a()
	h.Write([]byte(subject))
	return rand.New(rand.NewPCG(seed, h.Sum64()))
}

func toCSV(rows [][]string) []byte {
	var out bytes.Buffer
	_ = csv.NewWriter(&out).WriteAll(rows) // a buffer takes every write
	return out.Bytes()
}

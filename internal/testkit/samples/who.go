package samples

import (
	"math/rand/v2"
	"strconv"
	"time"
)

// reporter is an entity of WHO's file, under WHO's spelling.
type reporter struct {
	alpha2, name, region string
	thousands            int64 // of people, roughly
	income               string
}

// reporters cover every continent and income group.
func reporters() []reporter {
	return []reporter{
		{"AU", "Australia", "WPRO", 26_000, "HIC"},
		{"BO", "Bolivia (Plurinational State of)", "AMRO", 12_000, "LMC"},
		{"BR", "Brazil", "AMRO", 210_000, "UMC"},
		{"CN", "China", "WPRO", 1_400_000, "UMC"},
		{"CI", "C\uFFFDte d'Ivoire", "AFRO", 30_000, "LMC"},
		{"ET", "Ethiopia", "AFRO", 125_000, "LIC"},
		{"FR", "France", "EURO", 68_000, "HIC"},
		{"DE", "Germany", "EURO", 84_000, "HIC"},
		{"IN", "India", "SEARO", 1_400_000, "LMC"},
		{"XXL", "International commercial vessel", "OTHER", 2, ""},
		{"XXJ", "International conveyance (Diamond Princess)", "OTHER", 4, ""},
		{"JP", "Japan", "WPRO", 125_000, "HIC"},
		{"MX", "Mexico", "AMRO", 128_000, "UMC"},
		{"NA", "Namibia", "AFRO", 3_000, "UMC"},
		{"PN", "Pitcairn", "WPRO", 1, ""},
		{"KR", "Republic of Korea", "WPRO", 52_000, "HIC"},
		{"RE", "Réunion", "", 900, "HIC"},
		{"SG", "Singapore", "WPRO", 5_600, "HIC"},
		{"ES", "Spain", "EURO", 48_000, "HIC"},
		{"TR", "Türkiye", "EURO", 85_000, "UMC"},
		{"GB", "United Kingdom of Great Britain and Northern Ireland", "EURO", 68_000, "HIC"},
		{"US", "United States of America", "AMRO", 335_000, "HIC"},
		{"PS", "occupied Palestinian territory, including east Jerusalem", "EMRO", 5_000, "LMC"},
	}
}

const days = 420

func casesDeaths() []byte {
	rows := [][]string{{
		"Date_reported", "Country_code", "Country", "WHO_region",
		"New_cases", "Cumulative_cases", "New_deaths", "Cumulative_deaths",
	}}
	first := time.Date(2020, time.January, 4, 0, 0, 0, 0, time.UTC)
	for _, who := range reporters() {
		r := random("cases " + who.alpha2)
		cases := epidemic(r, who.thousands)
		var totalCases, totalDeaths int64
		for day, newCases := range cases {
			newDeaths := cases[max(day-12, 0)] * (12 + r.Int64N(10)) / 1000
			if r.IntN(250) == 0 { // a correction of earlier reports
				newCases, newDeaths = -totalCases/500, -totalDeaths/500
			}
			totalCases += newCases
			totalDeaths += newDeaths
			rows = append(rows, []string{
				first.AddDate(0, 0, day).Format(time.DateOnly), who.alpha2, who.name, who.region,
				blankIfZero(newCases), strconv.FormatInt(totalCases, 10),
				blankIfZero(newDeaths), strconv.FormatInt(totalDeaths, 10),
			})
		}
	}
	return toCSV(rows)
}

// epidemic returns the new cases of each day: three waves, with noise.
func epidemic(r *rand.Rand, thousands int64) []int64 {
	cases := make([]int64, days)
	for wave := range int64(3) {
		width := 45 + r.Int64N(25)
		peak := 90 + wave*125 + r.Int64N(40)
		height := 3 + thousands*(20+r.Int64N(120))*(wave+1)/1000
		for day := peak - width; day < min(peak+width, days); day++ {
			bell := 1000 - 1000*(day-peak)*(day-peak)/(width*width)
			cases[day] += height * bell * bell * (85 + r.Int64N(30)) / 100_000_000
		}
	}
	return cases
}

func blankIfZero(n int64) string {
	if n == 0 {
		return ""
	}
	return strconv.FormatInt(n, 10)
}

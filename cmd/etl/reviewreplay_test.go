package main

import (
	"compress/gzip"
	"encoding/csv"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/etl/etl/internal/platform/jsonfile"
	"github.com/etl/etl/internal/testkit"
	"github.com/etl/etl/internal/testkit/providertest"
)

// corpusReleases returns each release of a real series as a CSV file, by its number.
func corpusReleases(t *testing.T, name string) map[string]string {
	file, err := os.Open(testkit.Corpus(t, "releases", name+".csv.gz"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(unzipped).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	lines := map[string][]string{}
	for _, row := range rows[1:] {
		lines[row[0]] = append(lines[row[0]], fmt.Sprintf("%q,%s,%s\n", row[1], row[2], row[3]))
	}
	releases := map[string]string{}
	for number, own := range lines {
		releases[number] = "country,period,value\n" + strings.Join(own, "")
	}
	return releases
}

func TestReplayOfRealReleasesPushesNoBadOne(t *testing.T) {
	t.Parallel()
	const name = "exchange-rates"
	releases := corpusReleases(t, name)
	var index map[string]struct {
		Releases []struct {
			Release int
			Label   string
		}
	}
	d := deploy(t, 1)
	d.ok(jsonfile.Read(testkit.Corpus(t, "releases", "index.json"), &index))
	d.meanwhile(func(c checkout) {
		text, _, _ := strings.Cut(c.read(dvc("d0")), "outs:")
		c.write(dvc("d0"), text)
		c.edit("steps/garden/demo/latest/d0.meta.yml", "year", "period")
	})
	c := d.clone()
	for _, release := range index[name].Releases {
		text := releases[strconv.Itoa(release.Release)]
		d.serve("d0", text)
		t.Log("release", release)
		if release.Label == "bad" {
			d.mainStaysPut(func() { c.exits(3, "d0: held", "autoupdate") })
			continue
		}
		c.exits(0, "", "autoupdate")
		if d.pinned("main", "d0") != text {
			t.Errorf("release %d is not on the main branch", release.Release)
		}
		d.wantBranches("main")
	}
}

// sampleIndex is a made-up monthly price index, as SDMX. alter may change each row, or drop it with nil.
func sampleIndex(day int, alter func(row []string) []string) providertest.Flow {
	countries := [][2]string{{"DE", "Germany"}, {"FR", "France"}, {"IT", "Italy"}, {"PT", "Portugal"}, {"ES", "Spain"}}
	countries = append(countries, [][2]string{{"BE", "Belgium"}, {"AT", "Austria"}, {"IE", "Ireland"}}...)
	countries = append(countries, [][2]string{{"FI", "Finland"}, {"PL", "Poland"}, {"SE", "Sweden"}}...)
	flow := providertest.Flow{
		ID: "prices", Name: "Sample prices", Updated: fmt.Sprintf("2026-12-%02dT11:00:00+0100", day),
		Dimensions: []providertest.Component{{ID: "geo", Name: "Country", Codes: countries}},
	}
	for j, country := range countries {
		for i := range 96 {
			period := fmt.Sprintf("%d-%02d", 2018+i/12, 1+i%12)
			if row := alter([]string{country[0], period, fmt.Sprint(980 + 2*i + j)}); row != nil {
				flow.Rows = append(flow.Rows, row)
			}
		}
	}
	return flow
}

func TestSilentFaultsOfAnSDMXFeedAreHeld(t *testing.T) {
	t.Parallel()
	d, day := deploy(t, 0), 1
	provider := providertest.Start(sampleIndex(day, slices.Clone))
	defer provider.Close()
	publish := func(alter func([]string) []string) {
		day++
		provider.Put(sampleIndex(day, alter))
	}
	// where alters only the rows that match.
	where := func(matches func([]string) bool, value func(string) []string) func([]string) []string {
		return func(row []string) []string {
			if !matches(row) {
				return row
			}
			if cell := value(row[2]); cell != nil {
				return append(row[:2], cell...)
			}
			return nil
		}
	}
	in := func(country string) func([]string) bool { return func(row []string) bool { return row[0] == country } }
	drop := func(string) []string { return nil }
	blank := func(string) []string { return []string{""} }
	d.meanwhile(func(c checkout) {
		c.write("etl.yml", c.read("etl.yml")+fmt.Sprintf("providers: {ESTAT: {url: %q}}\n", provider.URL))
		c.exits(0, "", "new", "estat/latest/prices", "--sdmx", "ESTAT/prices")
		c.exits(0, "", "run")
	})
	c := d.clone()
	for _, fault := range []struct {
		kind  string
		alter func([]string) []string
	}{
		{"lost", where(in("IT"), drop)},
		{"lost", where(in("FR"), blank)},
		{"went-back", where(func(row []string) bool { return row[1] > "2025-06" }, drop)},
		{"lost", where(func(row []string) bool { return row[0] != "DE" || row[1] != "2018-01" }, blank)},
	} {
		d.mainStaysPut(func() {
			publish(fault.alter)
			c.exits(3, ": held\n"+fault.kind+": ", "autoupdate")
			publish(slices.Clone)
			c.exits(0, ": unchanged", "autoupdate")
		})
		d.wantBranches("main")
	}

	// Each pull has other bytes, so only their content shows that a release has been seen before.
	timesThousand := where(in("PT"), func(value string) []string { return []string{value + "000"} })
	publish(timesThousand)
	c.exits(3, "rescaled: ", "autoupdate")
	publish(timesThousand)
	d.staysPut(func() { d.clone().exits(3, "rescaled: ", "autoupdate") })
	c.exits(0, ": pushed", "autoupdate", "--accept")
	c.exits(0, ": unchanged", "autoupdate")

	// An older etl worked content_hash out in another way, so only the pinned file shows the data to be the same.
	old := d.clone()
	old.edit("snapshots/estat/latest/prices.sdmx.dvc", "content_hash: ", "content_hash: old")
	old.git("commit", "-qa", "--amend", "--no-edit")
	old.git("revert", "--no-edit", "HEAD")
	old.git("push", "-qf")
	publish(timesThousand)
	d.mainStaysPut(func() { d.clone("--depth=1").exits(3, "reverted: ", "autoupdate") })
}

// The shipped job's derived columns move a great deal from week to week, and none of that may hold it.
func TestARoutineWeekOfTheShippedCOVIDJobPasses(t *testing.T) {
	t.Parallel()
	c := checkout{deployment: &deployment{t: t}, dir: realCOVID(t)}
	// The gate passes over whatever is built from a sample.
	c.edit("snapshots/wb/2024-03-11/income_groups.json.dvc", "sample: true", "sample: false")
	who, err := os.ReadFile(testkit.Corpus(t, "covid", "who-weekly-2025-06.csv"))
	c.ok(err)
	pinWithout := func(days string) {
		c.write("week.csv", regexp.MustCompile(`(?m)^(`+days+`),.*\n`).ReplaceAllString(string(who), ""))
		c.exits(0, "", "snapshot", covid, "--path-to-file", "week.csv")
	}
	pinWithout("2025-05-25|2025-06-01")
	c.git("init", "-q")
	c.git("add", "dag", "steps", "snapshots", "etl.yml")
	c.git("commit", "-qm", "Start")
	pinWithout("2025-06-01")
	out := c.exits(0, "data://garden/covid", "diff", covid, "--rev", "HEAD").stdout
	if strings.Contains(out, "Findings") || strings.Contains(out, "SAMPLE") {
		t.Error(out)
	}
}

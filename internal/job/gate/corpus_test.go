package gate

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/etl/etl/internal/model/meta"
	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/testkit"
)

type history struct {
	Releases []struct {
		Release int
		Label   string
	}
}

func histories(t *testing.T) (all map[string]history) {
	text, err := os.ReadFile(testkit.Corpus(t, "releases", "index.json"))
	if err == nil {
		err = json.Unmarshal(text, &all)
	}
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func (d database) load(name string) {
	d.exec("CREATE OR REPLACE TABLE releases AS FROM " + duck.Literal(testkit.Corpus(d, "releases", name+".csv.gz")))
}

func release(n int) string {
	return fmt.Sprint("SELECT entity, period, value::DOUBLE AS value FROM releases WHERE release = ", n)
}

func TestRealReleases(t *testing.T) {
	d := open(t)
	routine, held := 0, 0
	for name, h := range histories(t) {
		d.load(name)
		good := h.Releases[0].Release
		for _, r := range h.Releases[1:] {
			kinds, details := d.judge(release(good), release(r.Release), Releases{})
			if len(kinds) > 0 {
				t.Logf("%s %d (%s): %s", name, r.Release, r.Label, details)
			}
			if r.Label == "bad" {
				if len(kinds) == 0 {
					t.Errorf("%s: the bad release %d passes", name, r.Release)
				}
				continue
			}
			good = r.Release
			if r.Label == "routine" {
				routine++
			}
			held += min(1, len(kinds))
		}
	}
	t.Logf("%d of %d routine releases are held", held, routine)
	if routine == 0 || held*20 > routine {
		t.Error("that is more than 5%")
	}
}

// Each fault goes into each real history, in releases and entities that the seeds pick.
func TestFaultsInRealReleases(t *testing.T) {
	faults := map[string]string{
		"SELECT * REPLACE (if(entity = $e, value * 1000, value) AS value) FROM new":                                  meta.KindRescaled,
		"SELECT * REPLACE (value * 1.3 AS value) FROM new":                                                           meta.KindRescaled,
		"SELECT * REPLACE (value / 1000 AS value) FROM new":                                                          meta.KindRescaled,
		"SELECT * REPLACE (if(row_number() OVER (ORDER BY period DESC, entity) = 1, value, NULL) AS value) FROM new": meta.KindLost,
		"SELECT * REPLACE (lag(value, 1, value) OVER (PARTITION BY entity ORDER BY period) AS value) FROM old":       meta.KindRescaled,
		"SELECT * REPLACE (lead(value, 1, value) OVER (PARTITION BY entity ORDER BY period) AS value) FROM old":      meta.KindRescaled,
		"FROM new WHERE entity != $e": meta.KindLost,
		"FROM new QUALIFY row_number() OVER (ORDER BY entity, period) > 0.09 * count(*) OVER ()":                                    meta.KindLost,
		"FROM old QUALIFY dense_rank() OVER (ORDER BY period DESC) > 6":                                                             meta.KindWentBack,
		"FROM old WHERE entity != $e OR period < (SELECT max(period) FROM old WHERE entity = $e)":                                   meta.KindWentBack,
		"SELECT * REPLACE (if(entity = $e AND period = max(period) OVER (PARTITION BY entity), 1000, 1) * value AS value) FROM new": meta.KindOutlier,
	}
	d := open(t)
	for name, h := range histories(t) {
		d.load(name)
		for seed := range testkit.Rounds(2, 40) {
			random := rand.New(rand.NewPCG(uint64(seed), 1))
			before, after := h.routinePair(random)
			d.exec("CREATE OR REPLACE TABLE old AS " + release(before) + "; CREATE OR REPLACE TABLE new AS " + release(after))
			entities, err := d.conn.Strings(t.Context(), "SELECT entity FROM old INTERSECT SELECT entity FROM new ORDER BY 1")
			if err != nil {
				t.Fatal(err)
			}
			entity := entities[random.IntN(len(entities))]
			for fault, kind := range faults {
				fault = strings.ReplaceAll(fault, "$e", duck.Literal(entity))
				if kinds, details := d.judge("FROM old", fault, Releases{}); !slices.Contains(kinds, kind) {
					t.Errorf("%s, release %d: %s: want %s, got %s", name, after, fault, kind, details)
				}
			}
		}
	}
}

// The sixth release revises nine values in ten, and many lie near zero, so few share one ratio.
func TestARescaleThatComesWithARevisionIsHeld(t *testing.T) {
	d := open(t)
	d.load("temperature-anomaly")
	for _, factor := range []string{"1", "1.3", "1.8", "1 / 1.8"} {
		scaled := "SELECT * REPLACE (value * " + factor + " AS value) FROM (" + release(6) + ")"
		kinds, details := d.judge(release(5), scaled, Releases{})
		if held := slices.Contains(kinds, meta.KindRescaled); held != (factor != "1") {
			t.Errorf("times %s: held is %t: %s", factor, held, details)
		}
	}
}

// Counts have no decimals to lose, and those of large amounts do not matter, so this takes the histories of small numbers.
func TestRealReleasesThatLoseTheirDecimals(t *testing.T) {
	d := open(t)
	tried := 0
	for name, h := range histories(t) {
		d.load(name)
		old := release(h.Releases[0].Release)
		var small bool
		question := "SELECT median(abs(value)) < 400 AND avg((value != round(value))::INTEGER) > 0.85 FROM (" + old + ")"
		if err := d.conn.QueryRowContext(t.Context(), question).Scan(&small); err != nil {
			t.Fatal(err)
		}
		if !small {
			continue
		}
		tried++
		kinds, details := d.judge(old, "SELECT * REPLACE (trunc(value) AS value) FROM ("+old+")", Releases{})
		if !slices.Contains(kinds, meta.KindRescaled) {
			t.Errorf("%s: got %q", name, details)
		}
	}
	if tried == 0 {
		t.Error("no history has small numbers with decimals")
	}
}

// routinePair picks a routine release, and the sound one before it.
func (h history) routinePair(random *rand.Rand) (before, after int) {
	for {
		i := 1 + random.IntN(len(h.Releases)-1)
		if h.Releases[i].Label == "routine" && h.Releases[i-1].Label != "bad" {
			return h.Releases[i-1].Release, h.Releases[i].Release
		}
	}
}

// Weekly counts spike, and must not hold the weeks of Omicron or of China's wave.
func TestWeeksOfCovid(t *testing.T) {
	d := open(t)
	d.exec("CREATE TABLE who AS FROM " + duck.Literal(testkit.Corpus(t, "covid", "who-weekly-2025-06.csv")))
	key := Releases{Key: []string{"Country", "Date_reported"}}
	for _, day := range []string{"2021-12-26", "2022-01-09", "2022-12-18", "2025-06-01"} {
		until := "FROM who WHERE Date_reported %s '" + day + "'"
		if kinds, details := d.judge(fmt.Sprintf(until, "<"), fmt.Sprintf(until, "<="), key); len(kinds) > 0 {
			t.Errorf("%s: %s", day, details)
		}
	}
	cut := func(share float64) string { return fmt.Sprintf("FROM who WHERE rowid < %g * 67920", share) }
	for _, shares := range [][2]float64{{1, 0.91}, {0.91, 0.83}} {
		if kinds, _ := d.judge(cut(shares[0]), cut(shares[1]), Releases{}); !slices.Contains(kinds, meta.KindLost) {
			t.Errorf("a cut from %g to %g passes", shares[0], shares[1])
		}
	}
}

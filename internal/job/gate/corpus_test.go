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

// Each fault goes into the newest release of each real history, in an entity that the seed picks.
func TestFaultsInRealReleases(t *testing.T) {
	faults := map[string]string{
		"SELECT * REPLACE (if(entity = $e, value * 1000, value) AS value) FROM new":                                                 meta.KindRescaled,
		"SELECT * REPLACE (value * 1.3 AS value) FROM new":                                                                          meta.KindRescaled,
		"SELECT * REPLACE (value / 1000 AS value) FROM new":                                                                         meta.KindRescaled,
		"SELECT * REPLACE (if(row_number() OVER (ORDER BY period DESC, entity) = 1, value, NULL) AS value) FROM new":                meta.KindLost,
		"FROM new WHERE entity != $e":                                                                                               meta.KindLost,
		"FROM new QUALIFY row_number() OVER (ORDER BY entity, period) > 0.09 * count(*) OVER ()":                                    meta.KindLost,
		"FROM old QUALIFY dense_rank() OVER (ORDER BY period DESC) > 6":                                                             meta.KindWentBack,
		"FROM old WHERE entity != $e OR period < (SELECT max(period) FROM old WHERE entity = $e)":                                   meta.KindWentBack,
		"SELECT * REPLACE (if(entity = $e AND period = max(period) OVER (PARTITION BY entity), 1000, 1) * value AS value) FROM new": meta.KindOutlier,
	}
	d := open(t)
	for name, h := range histories(t) {
		d.load(name)
		last := len(h.Releases)
		d.exec("CREATE OR REPLACE TABLE old AS " + release(last-1) + "; CREATE OR REPLACE TABLE new AS " + release(last))
		entities, err := d.conn.Strings(t.Context(), "SELECT DISTINCT entity FROM old ORDER BY 1")
		if err != nil {
			t.Fatal(err)
		}
		for seed := range 1 {
			entity := entities[rand.New(rand.NewPCG(uint64(seed), 1)).IntN(len(entities))]
			for fault, kind := range faults {
				fault = strings.ReplaceAll(fault, "$e", duck.Literal(entity))
				if kinds, details := d.judge("FROM old", fault, Releases{}); !slices.Contains(kinds, kind) {
					t.Errorf("%s: %s: want %s, got %s", name, fault, kind, details)
				}
			}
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

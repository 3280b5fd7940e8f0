package main

import (
	"bytes"
	"compress/gzip"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/etl/etl/internal/testkit"
	"github.com/etl/etl/internal/testkit/providertest"
)

// released holds what the release stored. Its README says why it is never written again.
const released = "testdata/released"

func copyReleased(t *testing.T, folder, to string) {
	t.Helper()
	noError(t, os.CopyFS(to, os.DirFS(filepath.Join(released, folder))))
}

// agencyAtRelease serves what the provider served when the release last asked it.
func agencyAtRelease(t *testing.T) *agency {
	a := newAgency(t, providertest.Example("other"))
	a.release(2)
	return a
}

func TestReleasedPinsBuildAndPullAgain(t *testing.T) {
	t.Parallel()
	const jobsPin, otherPin = "snapshots/sample/latest/jobs.sdmx.dvc", "snapshots/sample/latest/other.sdmx.dvc"
	a := agencyAtRelease(t)
	copyReleased(t, "pin", a.dir)
	run := func(args ...string) string {
		t.Helper()
		cmd := command(a.dir, args...)
		cmd.Env = append(cmd.Env, "PROVIDER="+a.URL)
		return strings.TrimSpace(a.run(0, cmd).stdout)
	}
	totals := func(table string) string {
		t.Helper()
		return run("query", "--format", "csv", `SELECT sex_label AS sex, geo_label AS geo, count(*) AS n, sum(obs_value)::INT AS total,
			min(period_start) AS start, max(obs_flag_label) AS flag FROM `+table+" GROUP BY ALL ORDER BY ALL")
	}
	const header = "sex,geo,n,total,start,flag"
	jobsBefore, otherBefore, blobsBefore := a.read(jobsPin), a.read(otherPin), a.files("store")

	run("run")
	if asked := a.Requests(providertest.Any); len(asked) > 0 {
		t.Errorf("the pins were not trusted: the provider got %v", asked)
	}
	sameLines(t, totals("meadow.jobs"), header, "Females,Germany,5,16,2020-01-01,provisional", "Males,Germany,5,65,2020-01-01,provisional")
	sameLines(t, totals("meadow.other"), header,
		"Females,Germany,5,15,2020-01-01,provisional", "Females,Namibia,5,40,2020-01-01,provisional",
		"Males,Germany,5,65,2020-01-01,provisional", "Males,Namibia,5,90,2020-01-01,provisional")

	// The same observations arrive as other bytes, so only the stored content hash can show that nothing changed.
	run("run", "--refresh")
	if downloads := len(a.Requests(providertest.Data)); downloads != 2 {
		t.Errorf("got %d downloads, want one for each pin", downloads)
	}
	sameLines(t, a.read(jobsPin), jobsBefore)
	sameLines(t, a.read(otherPin), otherBefore)

	a.release(20)
	run("run", "--refresh")
	sameLines(t, totals("meadow.jobs"), header, "Females,Germany,5,34,2020-01-01,provisional", "Males,Germany,5,65,2020-01-01,provisional")
	sameLines(t, a.read(otherPin), otherBefore)
	if a.read(jobsPin) == jobsBefore {
		t.Error("the revision was not pinned")
	}
	for name, blob := range blobsBefore {
		if a.read("store/"+name) != blob {
			t.Errorf("the stored blob %s changed", name)
		}
	}
}

func TestReleasedFetchFolderTakesAnotherVersion(t *testing.T) {
	t.Parallel()
	a := agencyAtRelease(t)
	copyReleased(t, "fetch", filepath.Join(a.dir, "out"))
	history, codelists := a.read("out/dataset.csv"), a.files("out/codelists")

	a.fetch("ESTAT", false)
	a.wantBlocks("1", "2")
	sameLines(t, a.read("out/dataset.csv"), history)

	a.release(3)
	a.fetch("ESTAT", true)
	a.wantBlocks("1", "2", "3")
	if !strings.HasPrefix(a.read("out/dataset.csv"), history) {
		t.Error("the bytes of the old versions changed")
	}
	if got := a.files("out/codelists"); !maps.Equal(got, codelists) {
		t.Errorf("the codelists are %q, want %q", got, codelists)
	}
	metadata := parsedJSON[struct {
		Versions []struct {
			Updated string `json:"last_updated_data_at"`
		}
	}](t, a.read("out/metadata.json"))
	var versions []string
	for _, version := range metadata.Versions {
		versions = append(versions, version.Updated)
	}
	sameLines(t, strings.Join(versions, "\n"), "2026-02-01T10:00:00Z", "2026-02-02T10:00:00Z", "2026-02-03T10:00:00Z")
}

func TestReleasedMirrorConvertsAndUpdates(t *testing.T) {
	t.Parallel()
	a := agencyAtRelease(t)
	copyReleased(t, "mirror", filepath.Join(a.dir, "src"))
	flows := a.files("src/flows")
	wantConverted := func(sums map[string]float64) {
		t.Helper()
		a.run(0, a.convertCommand())
		for code, want := range sums {
			dataset := a.converted(code)
			observations, sum := dataset.totals()
			if label := dataset.Values["geo"]["NA"]; observations != 20 || sum != want || label != "Namibia" {
				t.Errorf("%s has %d observations that sum to %v, and NA is %q; want 20, %v and Namibia", code, observations, sum, label, want)
			}
		}
	}
	wantConverted(map[string]float64{"jobs": 211, "other": 210})

	sameLines(t, a.run(0, a.downloadCommand("ESTAT")).stdout, "0 downloaded, 2 unchanged, 0 failed\n")
	if len(a.Requests(providertest.Data)) > 0 || !maps.Equal(a.files("src/flows"), flows) {
		t.Error("unchanged flows were downloaded or rewritten")
	}

	a.release(20)
	sameLines(t, a.run(0, a.downloadCommand("ESTAT")).stdout, "1 downloaded, 1 unchanged, 0 failed\n")
	wantConverted(map[string]float64{"jobs": 229, "other": 210})
}

func TestReleasedDuckDBWarehouseTakesAReload(t *testing.T) {
	t.Parallel()
	l := loading{T: t, dir: t.TempDir()}
	unzipped, err := gzip.NewReader(bytes.NewReader(readFile(t, released, "warehouse.duckdb.gz")))
	noError(t, err)
	database, err := io.ReadAll(unzipped)
	noError(t, err)
	testkit.WriteFiles(t, l.dir, map[string]string{"data/warehouse.duckdb": string(database)})
	keepsReleasedRowsAndIDs(l)
}

func TestReleasedPostgreSQLWarehouseTakesAReload(t *testing.T) {
	t.Parallel()
	l := loading{T: t, dir: t.TempDir(), url: testkit.StartPostgres(t)}
	runPsql(t, l.url, string(readFile(t, released, "warehouse.postgres.sql")))
	l.sql("ALTER TABLE indicators ADD COLUMN own_note TEXT")
	keepsReleasedRowsAndIDs(l)
}

func keepsReleasedRowsAndIDs(l loading) {
	copyReleased(l.T, "warehouse", l.dir)
	wantRows := func(revised string) {
		l.Helper()
		sameLines(l, l.sql(`SELECT indicator_id, split_part(indicator, '/', 5), entity_id, entity, coalesce(year::TEXT, date::TEXT),
			coalesce(value_text, (value * 10)::INT::TEXT) FROM observations ORDER BY 2, 4, 5`),
			"7918737699571732|annual#deaths__sex_female|2334111291121504|Chad|2000|15",
			"7918737699571732|annual#deaths__sex_female|2334111291121504|Chad|2001|"+revised,
			"1920106713052167|annual#deaths__sex_male|2334111291121504|Chad|2000|30",
			"1920106713052167|annual#deaths__sex_male|5277624200537887|Côte d'Ivoire|-50|40",
			"6773948026146723|annual#risk__sex_female|2334111291121504|Chad|2000|low",
			`6984086931990441|annual#risk__sex_male|2334111291121504|Chad|2000|it's "high"`,
			"2552957192299903|daily#cases|2833330675956334|Peru|1969-12-31|9007199254740993",
			"2552957192299903|daily#cases|2833330675956334|Peru|2020-02-29|7")
		sameLines(l, l.sql(`SELECT d.id, d.title, o.id, o.title, count(*) FROM indicators i JOIN datasets d ON d.id = dataset_id
			JOIN indicator_origins ON indicator_id = i.id JOIN origins o ON o.id = origin_id GROUP BY 1, 2, 3, 4`),
			"8758392811265221|Made-up health sample|5667543994133104|Made-up register|5")
	}
	wantRows("25")
	const ownView = "SELECT count(*) FROM own_view"
	l.sql("CREATE VIEW own_view AS SELECT indicator, value FROM observations")
	const loadedAt = "SELECT max(values_loaded_at)::TEXT FROM indicators"
	loadedBefore := l.sql(loadedAt)

	// A new engine may load the dataset once more, but only once, and to the same rows.
	l.load()
	wantRows("25")
	sameLines(l, l.load(), "fresh: up to date")

	// That load migrated the schema in place. The released columns keep their order, and no value was rewritten.
	sameLines(l, l.sql("SELECT version FROM etl_schema"), "3")
	sameLines(l, l.sql(`SELECT string_agg(column_name, ' ' ORDER BY ordinal_position)
		FROM information_schema.columns WHERE table_name = 'observations'`),
		"indicator_id indicator entity_id entity year date value value_text status period frequency")
	sameLines(l, l.sql(ownView+" UNION ALL SELECT count(*) FROM observations WHERE coalesce(status, period, frequency) IS NULL"), "8", "8")
	sameLines(l, l.sql(loadedAt), loadedBefore)

	editSource(l, l.dir, healthSQL, "2.5", "2.6")
	sameLines(l, l.load(), "built: the dataset changed")
	wantRows("26")
	l.load("--force")
	wantRows("26")
	loadsStatusesAndPeriods(l)
}

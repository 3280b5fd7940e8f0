package main

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/etl/etl/internal/sdmx/rest"
	"github.com/etl/etl/internal/testkit/providertest"
)

func TestFetchStories(t *testing.T) { stories(t, "fetch", producerStories()) }

// agency is a provider on loopback with the flow "jobs", and a folder to work in.
type agency struct {
	*providertest.Provider
	t    *testing.T
	dir  string
	flow providertest.Flow
}

func newAgency(t *testing.T, others ...providertest.Flow) *agency {
	a := &agency{t: t, dir: t.TempDir(), flow: providertest.Example("jobs")}
	a.Provider = providertest.Start(append(others, a.flow)...)
	t.Cleanup(a.Close)
	return a
}

// release publishes version n of jobs, dated day n of February, with n as its first value.
func (a *agency) release(n int) {
	a.flow.Rows = slices.Clone(a.flow.Rows)
	a.flow.Rows[0] = slices.Clone(a.flow.Rows[0])
	a.flow.Rows[0][3], a.flow.Updated = fmt.Sprint(n), fmt.Sprintf("2026-02-%02dT11:00:00+0100", n)
	a.Put(a.flow)
}

func (a *agency) command(args ...string) *exec.Cmd {
	cmd := command(a.dir, append([]string{"sdmx"}, args...)...)
	cmd.Env = append(cmd.Env, "ETL_DOWNLOAD_BACKOFF=1ms", "TMPDIR="+a.dir)
	return cmd
}

func (a *agency) fetchCommand(provider, folder string) *exec.Cmd {
	return a.command("fetch", provider, a.flow.ID, "--url", a.URL, "--out-dir", folder, "--json")
}

func (a *agency) run(code int, cmd *exec.Cmd) outcome {
	a.t.Helper()
	out := call(cmd)
	if out.code != code {
		a.t.Fatalf("%s: exit code %d, want %d\n%s%s", cmd, out.code, code, out.stdout, out.stderr)
	}
	return out
}

func saysAppended(stdout string) bool { return strings.Contains(stdout, `"appended": true`) }

// fetch runs into the folder out, and checks what every run must say.
func (a *agency) fetch(provider string, appended bool) {
	a.t.Helper()
	out := a.run(0, a.fetchCommand(provider, "out"))
	if saysAppended(out.stdout) != appended || strings.Count(out.stderr, "\n") != 3 {
		a.t.Fatalf("want appended=%t and three messages, got\n%s%s", appended, out.stdout, out.stderr)
	}
}

func (a *agency) read(name string) string {
	a.t.Helper()
	text, err := os.ReadFile(filepath.Join(a.dir, name))
	if err != nil {
		a.t.Fatal(err)
	}
	return string(text)
}

func parsedJSON[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in %.300s", err, text)
	}
	return value
}

func (a *agency) rows() [][]string {
	a.t.Helper()
	rows, err := csv.NewReader(strings.NewReader(a.read("out/dataset.csv"))).ReadAll()
	if err != nil {
		a.t.Fatal(err)
	}
	return rows
}

// wantBlocks checks the first value of each version of 20 rows, and that last_updated rises.
func (a *agency) wantBlocks(firstValues ...string) {
	a.t.Helper()
	rows := a.rows()
	if len(rows) != 1+20*len(firstValues) {
		a.t.Fatalf("got %d rows, want %d versions", len(rows)-1, len(firstValues))
	}
	stamp := ""
	for i, want := range firstValues {
		block := rows[1+20*i:][:20]
		if got := block[0][slices.Index(rows[0], "OBS_VALUE")]; got != want || block[0][0] <= stamp || block[19][0] != block[0][0] {
			a.t.Errorf("version %d runs from %q to %q; want the value %s, later than %q", i+1, block[0], block[19], want, stamp)
		}
		stamp = block[0][0]
	}
}

func TestFetchNamesTheDataflowWhereTheDataNamesItsStructure(t *testing.T) {
	a := newAgency(t)
	a.flow.Data = []byte(`<StructureSpecificData><Header><Structure><Structure><Ref agencyID="TEST" id="DSD"/></Structure></Structure></Header>
		<DataSet><Obs sex="F" geo="DE" TIME_PERIOD="2020" OBS_VALUE="1"/></DataSet></StructureSpecificData>`)
	a.Put(a.flow)
	a.fetch("MINE", true)
	if got := a.rows()[1][1:3]; !slices.Equal(got, []string{"dataflow", "TEST:jobs(1.0)"}) {
		t.Errorf("got %q", got)
	}
}

func TestFetchComparesTheDataWeeklyInCaseTheSignalIsStuck(t *testing.T) {
	t.Parallel()
	a := newAgency(t)
	passAWeek := func() { editFile(t, a.dir, "out/etl-state.json", `"compared": "2`, `"compared": "1`) }
	a.fetch("ESTAT", true)
	passAWeek()
	a.fetch("ESTAT", false)
	a.flow.Rows[0][3] = "7"
	a.Put(a.flow)
	a.fetch("ESTAT", false)
	passAWeek()
	a.fetch("ESTAT", true)
	a.wantBlocks("1", "7")
}

func TestFetchAppendsEachVersionOnceForEveryProvider(t *testing.T) {
	for _, provider := range rest.IDs(nil) {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			a := newAgency(t)
			a.UseValidators()
			a.Remove("jobs")
			a.flow.ID = "10100001" // Statistics Canada numbers its tables
			for n := 1; n <= 3; n++ {
				a.release(n)
				a.fetch(provider, true)
			}
			downloads := len(a.Requests(providertest.Data))
			a.fetch(provider, false)
			a.wantBlocks("1", "2", "3")
			if signalled := []string{"ESTAT", "ILO", "ISTAT", "OECD", "STATCAN"}; slices.Contains(signalled, provider) {
				if len(a.Requests(providertest.Data)) > downloads || a.rows()[60][0] != "2026-02-03T10:00:00Z" {
					t.Errorf("the signal was not used: the last row is %q", a.rows()[60])
				}
			}
		})
	}
}

func TestFetchDownloadsAgainWhenTheSignalMoves(t *testing.T) {
	a := newAgency(t)
	a.release(1)
	var once sync.Once
	a.OnRequest(func(r providertest.Request) {
		if r.Kind == providertest.Data {
			once.Do(func() { a.release(2) })
		}
	})
	a.fetch("ESTAT", true)
	a.wantBlocks("2")
	if stamp := a.rows()[1][0]; stamp != "2026-02-02T10:00:00Z" || len(a.Requests(providertest.Data)) != 2 {
		t.Errorf("version 2 is tagged %s", stamp)
	}

	n := 3
	a.release(n)
	a.OnRequest(func(r providertest.Request) {
		if r.Kind == providertest.Data {
			n++
			a.release(n)
		}
	})
	if out := a.run(1, a.fetchCommand("ESTAT", "out")); !strings.Contains(out.stderr, "during each of 3 downloads") {
		t.Error(out.stderr)
	}
	a.wantBlocks("2")
}

func TestFetchTagsAVersionThatComesBackAsTheNewest(t *testing.T) {
	a := newAgency(t)
	for _, n := range []int{1, 2, 1} {
		a.release(n)
		a.fetch("ESTAT", true)
	}
	a.fetch("ESTAT", false)
	a.wantBlocks("1", "2", "1")
}

func TestFetchRunsAtOnceTakeTurns(t *testing.T) {
	a := newAgency(t)
	outcomes := make([]outcome, 6)
	var group sync.WaitGroup
	for i := range outcomes {
		group.Go(func() { outcomes[i] = call(a.fetchCommand("ESTAT", "out")) })
	}
	group.Wait()
	appended := 0
	for _, out := range outcomes {
		if out.code != 0 || strings.Count(out.stderr, "\n") != 3 {
			t.Errorf("got %+v", out)
		}
		if saysAppended(out.stdout) {
			appended++
		}
	}
	if a.wantBlocks("1"); appended != 1 {
		t.Errorf("%d runs appended", appended)
	}
}

func TestFetchKeepsLineBreaksAndOldRowsAsColumnsChange(t *testing.T) {
	a := newAgency(t)
	const comment = "Two lines,\n2026-02-01T10:00:00Z,\"the second\""
	a.flow.Rows[1][4] = comment
	a.release(1)
	a.fetch("ESTAT", true)
	want := a.rows()

	// The provider drops OBS_FLAG, and adds UNIT and a last_updated of its own.
	a.flow.Attributes, a.flow.Rows = []providertest.Component{{ID: "UNIT"}, {ID: "LAST_UPDATED"}}, slices.Clone(a.flow.Rows)
	for i, row := range a.flow.Rows {
		a.flow.Rows[i] = append(row[:4:4], "t", "May")
	}
	a.release(2)
	a.fetch("ESTAT", true)
	a.wantBlocks("1", "2")
	got := a.rows()
	for i, row := range want {
		added := []string{"", ""}
		if i == 0 {
			added = []string{"UNIT", "last_updated_upstream"}
		}
		if !slices.Equal(got[i], append(row, added...)) {
			t.Errorf("row %d was %q and is %q", i, row, got[i])
		}
	}
	if got[2][7] != comment || !slices.Equal(got[40][7:], []string{"", "t", "May"}) {
		t.Errorf("got %q and %q", got[2], got[40])
	}
	if meta := a.read("out/metadata.json"); strings.Count(meta, `"rows_appended": 20`) != 2 || !strings.Contains(meta, `"OBS_FLAG": "codelists/CL_OBS_FLAG.csv"`) {
		t.Error(meta)
	}

	// Without its state, a run finds the last version's end by reading rows, not lines.
	if err := os.Remove(filepath.Join(a.dir, "out/etl-state.json")); err != nil {
		t.Fatal(err)
	}
	a.fetch("ESTAT", false)
	a.wantBlocks("1", "2")
}

func TestFetchKeepsRetiredAndConceptLevelLabels(t *testing.T) {
	a := newAgency(t)
	a.fetch("ESTAT", true)
	a.flow.Dimensions = slices.Clone(a.flow.Dimensions)
	a.flow.Dimensions[1].Codes = [][2]string{{"DE", "Germany, reunited"}, {"IT", "Italy"}}
	// The list gets an id that is no file name, and moves from the dimension to its concept.
	list := `<s:Enumeration><Ref id="CL_GEO" agencyID="TEST" version="1.0" class="Codelist"/></s:Enumeration>`
	structure := strings.NewReplacer("<s:LocalRepresentation>"+list+"</s:LocalRepresentation>", "",
		"Reporting country</c:Name></s:Concept>", "Reporting country</c:Name><s:CoreRepresentation>"+list+"</s:CoreRepresentation></s:Concept>",
	).Replace(string(a.flow.StructureXML("M")))
	a.flow.Structure = []byte(strings.ReplaceAll(structure, "CL_GEO", "../AREA"))
	a.Put(a.flow)
	a.fetch("ESTAT", false)
	if got := a.read("out/codelists/%2E.%2FAREA.csv"); got != "code,name\nDE,\"Germany, reunited\"\nFR,France\nIT,Italy\nNA,Namibia\n" {
		t.Error(got)
	}
}

// The fields are those of sdmxflow 0.1.1's models, which refuse any other.
func TestFetchMetadataHasSdmxflowsFields(t *testing.T) {
	a := newAgency(t)
	a.fetch("ESTAT", true)
	type object = map[string]json.RawMessage
	fields := func(raw json.RawMessage, want string) object {
		t.Helper()
		if raw[0] == '[' {
			raw = parsedJSON[[]json.RawMessage](t, string(raw))[0]
		}
		o := parsedJSON[object](t, string(raw))
		if got := strings.Join(slices.Sorted(maps.Keys(o)), " "); got != want {
			t.Errorf("got the fields %s\nwant %s", got, want)
		}
		return o
	}
	root := fields([]byte(a.read("out/metadata.json")),
		"agency_id codelists created_at dataset_id files key last_fetched_at last_updated_at last_updated_data_at params schema_version versions")
	fields(fields(root["files"], "codelists datasets")["datasets"], "csv")
	version := fields(root["versions"], "agency_id created_at dataset http key last_updated_at last_updated_data_at params")
	fields(version["dataset"], "last_updated_column rows_appended")
	fields(version["http"], "headers status_code url")
	fields(root["codelists"], "codelist_id codelist_kind codelist_labels codelist_path codelist_type column_name column_pos")
}

func TestFetchReportsAVersionUntilSomeoneHasHeard(t *testing.T) {
	a := newAgency(t)
	deaf, err := os.Open(os.DevNull) // for reading, so a write fails
	if err != nil {
		t.Fatal(err)
	}
	defer deaf.Close()
	cmd := a.fetchCommand("ESTAT", "out")
	if cmd.Stdout = deaf; exitCode(cmd.Run()) != 1 {
		t.Fatal("the result was printed")
	}
	a.wantBlocks("1")
	a.Fail(providertest.Structure, providertest.Status(403, "not today"))
	a.run(1, a.fetchCommand("ESTAT", "out"))
	a.fetch("ESTAT", true)
	a.fetch("ESTAT", false)
	a.wantBlocks("1")
}

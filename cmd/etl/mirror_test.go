package main

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/etl/etl/internal/testkit/providertest"
)

func TestMirrorStories(t *testing.T) { stories(t, "mirror", producerStories()) }

func (a *agency) downloadCommand(provider string, args ...string) *exec.Cmd {
	return a.command(append([]string{"download", provider, "src", "--url", a.URL}, args...)...)
}

func (a *agency) convertCommand(args ...string) *exec.Cmd {
	return a.command(append([]string{"convert", "src", "dst"}, args...)...)
}

// files returns what is under a folder, less etl's hidden work area.
func (a *agency) files(folder string) map[string]string {
	a.t.Helper()
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(filepath.Join(a.dir, folder)), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasPrefix(name, ".etl-") {
			files[name] = a.read(folder + "/" + name)
		}
		return err
	})
	if err != nil {
		a.t.Fatal(err)
	}
	return files
}

func (a *agency) wantNames(pattern string, want ...string) {
	a.t.Helper()
	paths, _ := filepath.Glob(filepath.Join(a.dir, pattern))
	for i, path := range paths {
		paths[i] = filepath.Base(filepath.Dir(path))
	}
	if !slices.Equal(paths, want) {
		a.t.Errorf("%s: got %q, want %q", pattern, paths, want)
	}
}

func flowOf(agency, id, version, firstValue string) providertest.Flow {
	flow := providertest.Example(id)
	flow.Agency, flow.Version, flow.Rows[0][3] = agency, version, firstValue
	return flow
}

func TestMirrorKeepsFlowsThatShareAnID(t *testing.T) {
	a := newAgency(t, flowOf("A", "GDP", "1.0", "101"), flowOf("A", "GDP", "2.0", "102"), flowOf("B", "GDP", "1.0", "103"), flowOf("B", "provider.json", "1.0", "104"))
	a.run(0, a.downloadCommand("ILO"))
	a.run(0, a.convertCommand())
	for code, value := range map[string]string{"A.GDP.1.0": "101", "A.GDP.2.0": "102", "B.GDP": "103"} {
		if got := a.read("dst/" + code + "/series.jsonl"); !strings.Contains(got, `["2020",`+value+",") {
			t.Errorf("%s holds %.150s", code, got)
		}
	}
	if tagged, _ := filepath.Glob(filepath.Join(a.dir, "dst/provider.json~*/series.jsonl")); len(tagged) != 1 || !strings.Contains(a.read("dst/provider.json"), "ILO") {
		t.Error("a flow took the place of provider.json")
	}

	// A version that is superseded goes; a flow that is withdrawn stays.
	a.Remove("GDP")
	a.Put(flowOf("A", "GDP", "3.0", "105"))
	a.run(0, a.downloadCommand("ILO"))
	a.run(0, a.convertCommand())
	a.wantNames("src/flows/*GDP*/flow.json", "A,GDP,3.0", "B,GDP,1.0")
	a.wantNames("dst/*GDP*/dataset.json", "A.GDP", "B.GDP")
}

func TestMirrorStaysInItsFolder(t *testing.T) {
	a := newAgency(t, flowOf("A", "../../out", "1.0", "1"), flowOf("../..", "x", "1.0", "1"), flowOf("A", "y", "../../..", "1"),
		flowOf("A", "..", "1.0", "1"), flowOf("A", "TEST,jobs", "1.0", "1"), flowOf("A", strings.Repeat("long", 100), "1.0", "1"))
	if out := a.run(1, a.downloadCommand("ILO")); out.stdout != "2 downloaded, 0 unchanged, 5 failed\n" {
		t.Errorf("got %+v", out)
	}
	// A mirror may come from elsewhere.
	record := "src/flows/TEST,jobs,1.0/flow.json"
	if err := os.WriteFile(filepath.Join(a.dir, record), []byte(strings.Replace(a.read(record), `"id": "jobs"`, `"id": "../up"`, 1)), 0o666); err != nil {
		t.Fatal(err)
	}
	a.run(0, a.convertCommand())
	a.wantNames("dst/*up/dataset.json", "%2E.%2Fup")
	if top, _ := os.ReadDir(a.dir); len(top) != 2 {
		t.Errorf("beside src and dst: %v", top)
	}
}

func numberedFlows(n int) (flows []providertest.Flow) {
	for i := range n {
		flows = append(flows, flowOf("A", fmt.Sprintf("F%02d", i), "1.0", fmt.Sprint(i)))
	}
	return flows
}

func TestMirrorResumesEvenWithoutSignals(t *testing.T) {
	a := newAgency(t, numberedFlows(5)...)
	stall := providertest.Stall()
	pass := func(e providertest.Exchange) { _, _ = e.Write(e.Body()) }
	a.Fail(providertest.Data, pass, pass, pass, stall)
	killAfter(t, a.downloadCommand("BIS", "--workers", "1"), func() bool { return len(a.Requests(providertest.Data)) == 4 }, 0)
	a.wantNames("src/flows/*/structure.xml", "A,F00,1.0", "A,F01,1.0", "A,F02,1.0")
	if out := a.run(0, a.downloadCommand("BIS")); out.stdout != "3 downloaded, 3 resumed, 0 unchanged, 0 failed\n" || len(a.Requests(providertest.Data)) != 7 {
		t.Errorf("got %+v", out)
	}
	if out := a.run(0, a.downloadCommand("BIS")); out.stdout != "0 downloaded, 6 unchanged, 0 failed\n" {
		t.Errorf("the next run is no resumption, yet got %+v", out)
	}
}

func TestMirrorFaultOfTheWholeProviderEndsTheRun(t *testing.T) {
	a := newAgency(t, numberedFlows(30)...)
	failing := func(n int) []providertest.Fault {
		return slices.Repeat([]providertest.Fault{providertest.Status(503, "down")}, n)
	}
	a.OnRequest(func(r providertest.Request) {
		if r.Kind == providertest.Data && r.Flow == "F01" {
			a.Fail(providertest.Structure, failing(1000)...)
			a.Fail(providertest.List, failing(5)...)
		}
	})
	out := a.run(1, a.downloadCommand("BIS", "--workers", "1"))
	if asked := len(a.Requests(providertest.Structure)); out.stdout != "2 downloaded, 0 unchanged, 29 failed\n" || asked != 2+3*5 {
		t.Errorf("%d requests gave %+v", asked, out)
	}

	// Broken flows, however many, are no outage.
	a.OnRequest(nil)
	a.Fail(providertest.Structure, failing(8*5)...)
	if out := a.run(1, a.downloadCommand("BIS", "--workers", "1")); out.stdout != "21 downloaded, 2 resumed, 0 unchanged, 8 failed\n" {
		t.Errorf("got %+v", out)
	}
}

func TestMirrorAndConversionSurviveKills(t *testing.T) {
	t.Parallel()
	flows := numberedFlows(8)
	a := newAgency(t, flows...)
	start := time.Now()
	a.run(0, a.downloadCommand("ILO"))
	took := time.Since(start)
	random := rand.New(rand.NewPCG(5, 1))
	for round := range 6 {
		// Each release marks its data and its structure alike.
		mark := fmt.Sprint(9000 + round)
		for i := range flows {
			flows[i] = flowOf("A", flows[i].ID, "1.0", mark)
			flows[i].Updated, flows[i].Dimensions[0].Name = fmt.Sprintf("2026-03-0%dT00:00:00Z", round+1), "Sex "+mark
		}
		a.Put(flows...)
		for _, step := range []struct {
			command      func() *exec.Cmd
			folder, a, b string
		}{
			{func() *exec.Cmd { return a.downloadCommand("ILO") }, "src/flows/A,*", "data.csv", "structure.xml"},
			{func() *exec.Cmd { return a.convertCommand() }, "dst/F*", "series.jsonl", "dataset.json"},
		} {
			for range 3 {
				killAfter(t, step.command(), atOnce, time.Duration(random.Int64N(int64(took))))
				folders, _ := filepath.Glob(filepath.Join(a.dir, step.folder))
				for _, folder := range folders {
					folder, _ = filepath.Rel(a.dir, folder)
					if strings.Contains(a.read(folder+"/"+step.a), ","+mark+",") != strings.Contains(a.read(folder+"/"+step.b), "Sex "+mark) {
						t.Fatalf("%s mixes two releases", folder)
					}
				}
			}
			a.run(0, step.command())
		}
		a.run(0, a.command("convert", "src", "calm", "--force", "--workers", "1"))
		if got := a.files("dst"); !maps.Equal(got, a.files("calm")) || !strings.Contains(got["F07/series.jsonl"], mark) {
			t.Fatalf("round %d left %v", round, slices.Sorted(maps.Keys(got)))
		}
	}
}

package mirror

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/etl/etl/internal/platform/download"
	"github.com/etl/etl/internal/platform/workspace"
	"github.com/etl/etl/internal/sdmx/rest"
	"github.com/etl/etl/internal/testkit/providertest"
)

type quiet struct{}

func (quiet) Note(string)                {}
func (quiet) Finished(Outcome, int, int) {}

// fixture is a provider on loopback, with a folder for its mirror and one for the conversion.
type fixture struct {
	*providertest.Provider
	t              *testing.T
	mirror, series string
}

func newFixture(t *testing.T, flows ...providertest.Flow) fixture {
	p := providertest.Start(flows...)
	t.Cleanup(p.Close)
	return fixture{p, t, t.TempDir(), t.TempDir()}
}

func (f fixture) expect(want string, outcomes []Outcome, err error) {
	f.t.Helper()
	var got []string
	for _, o := range outcomes {
		got = append(got, fmt.Sprint(o.Name, " ", o.Status))
	}
	if err != nil || strings.Join(got, ", ") != want {
		f.t.Fatalf("got %+v, %v; want %s", outcomes, err, want)
	}
}

func (f fixture) download(want string) {
	f.t.Helper()
	client, err := rest.Open("ILO", nil, workspace.Provider{URL: f.URL}, download.New(download.Options{Attempts: 1}))
	if err != nil {
		f.t.Fatal(err)
	}
	outcomes, err := Download{Client: client, Dir: f.mirror, Workers: 1, Observer: quiet{}}.Run(f.t.Context())
	f.expect(want, outcomes, err)
}

func (f fixture) convert(want string) {
	f.t.Helper()
	outcomes, err := Convert{Source: f.mirror, Target: f.series, Workers: 1, Observer: quiet{}}.Run(f.t.Context())
	f.expect(want, outcomes, err)
}

func (f fixture) seriesOf(code string) string {
	text, _ := os.ReadFile(filepath.Join(f.series, code, seriesFile))
	return string(text)
}

func TestOnlyAChangedFlowIsDownloadedAndConverted(t *testing.T) {
	b := providertest.Example("b")
	f := newFixture(t, providertest.Example("a"), b)
	f.download("TEST:a(1.0) downloaded, TEST:b(1.0) downloaded")
	f.convert("a converted, b converted")

	f.download("TEST:a(1.0) unchanged, TEST:b(1.0) unchanged")
	if asked := len(f.Requests(providertest.Data)); asked != 2 {
		t.Errorf("data was asked for %d times, want once for each flow", asked)
	}

	b.Updated, b.Rows = "2026-03-01T11:00:00+0100", [][]string{{"F", "NA", "2025-M09", "<1", "p"}, {"F", "NA", "2025-M08", "007.50", ""}}
	f.Put(b)
	f.Fail(providertest.Data, providertest.Status(http.StatusForbidden, ""))
	f.download("TEST:a(1.0) unchanged, TEST:b(1.0) failed")
	f.convert("a unchanged, b unchanged")
	f.download("TEST:a(1.0) unchanged, TEST:b(1.0) downloaded")
	f.convert("a unchanged, b converted")
	const want = `{"code":"F.NA","dimensions":["F","NA"],"observations":[["PERIOD","VALUE","OBS_FLAG","OBS_VALUE_TEXT"],` +
		`["2025-08",7.5,"",""],["2025-09","NA","p","<1"]]}` + "\n"
	if got := f.seriesOf("b"); got != want {
		t.Errorf("got  %swant %s", got, want)
	}
}

func TestAReplacedVersionGoesAndAWithdrawnFlowStays(t *testing.T) {
	a := providertest.Example("a")
	f := newFixture(t, a, providertest.Example("b"))
	f.download("TEST:a(1.0) downloaded, TEST:b(1.0) downloaded")
	f.Remove("a")
	f.Remove("b")
	a.Version = "2.0"
	f.Put(a)
	f.download("TEST:a(2.0) downloaded")
	if folders, err := subfolders(filepath.Join(f.mirror, flowsDir)); fmt.Sprint(folders) != "[TEST,a,2.0 TEST,b,1.0]" {
		t.Errorf("the mirror has %q: %v", folders, err)
	}
}

func TestFlowsThatShareAnIDGetTheirOwnCodes(t *testing.T) {
	first, second, other := providertest.Example("a"), providertest.Example("a"), providertest.Example("a")
	second.Version, other.Agency = "2.0", "OTHER"
	f := newFixture(t, first, second, other)
	f.download("OTHER:a(1.0) downloaded, TEST:a(1.0) downloaded, TEST:a(2.0) downloaded")
	f.convert("OTHER.a converted, TEST.a.1.0 converted, TEST.a.2.0 converted")
}

func TestAFlowThatTheProviderCutsOffIsMirroredWhole(t *testing.T) {
	flow := providertest.Example("a")
	flow.Rows, flow.Limit, flow.Capped = nil, 1000, true
	for i := range 1200 {
		flow.Rows = append(flow.Rows, []string{"F", "DE", fmt.Sprintf("%d-%02d", 1925+i/12, 1+i%12), "1", ""})
	}
	f := newFixture(t, flow)
	f.download("TEST:a(1.0) downloaded")
	f.convert("a converted")
	if got := strings.Count(f.seriesOf("a"), `",1]`); got != 1200 {
		t.Errorf("the series has %d observations, want 1200", got)
	}
}

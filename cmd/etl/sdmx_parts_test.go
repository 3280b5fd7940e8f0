package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/etl/etl/internal/testkit"
	"github.com/etl/etl/internal/testkit/providertest"
)

// Each command gets a flow whole, then the same flow in parts, and then a revision in parts.
func TestAFlowInPartsIsTheSameFlow(t *testing.T) {
	t.Parallel()
	const pin = "snapshots/a/latest/jobs.sdmx.dvc"
	a := newAgency(t)
	testkit.WriteFiles(t, a.dir, map[string]string{
		"etl.yml":                        fmt.Sprintf("providers: {X: {url: %q}}\n", a.URL),
		"dag/main.yml":                   "steps: {'data://meadow/a/latest/jobs': ['snapshot://a/latest/jobs.sdmx']}\n",
		"steps/meadow/a/latest/jobs.sql": "FROM snapshot.jobs_labelled",
		pin:                              "meta: {origin: {producer: P}}\nsource: {sdmx: {provider: X, dataflow: jobs}}\n",
	})
	askAll := func(appended bool, mirrored string) {
		t.Helper()
		etl(t, a.dir, "run", "--refresh")
		if out := a.run(0, a.fetchCommand("X", "out")); saysAppended(out.stdout) != appended {
			t.Errorf("want appended=%t: %+v", appended, out)
		}
		sameLines(t, a.run(0, a.downloadCommand("X")).stdout, mirrored+", 0 failed\n")
	}
	a.release(1)
	askAll(true, "1 downloaded, 0 unchanged")
	whole := a.read(pin)

	a.flow.Limit = 8
	a.release(1)
	askAll(false, "0 downloaded, 1 unchanged")
	sameLines(t, a.read(pin), whole)

	a.release(2)
	askAll(true, "1 downloaded, 0 unchanged")
	a.wantBlocks("1", "2")
	sameLines(t, fmt.Sprint(selectRows(t, a.dir, "SELECT count(*), sum(obs_value)::INT, max(geo_label) FROM meadow.jobs")), "[[20 211 Namibia]]")
	a.run(0, a.convertCommand())
	if observations, sum := a.converted("jobs").totals(); observations != 20 || sum != 211 {
		t.Errorf("the mirror has %d observations that sum to %v", observations, sum)
	}
	if out := a.run(0, a.command("read", "src/flows/TEST,jobs,1.0/data.zip")); strings.Count(out.stdout, "\n") != 21 {
		t.Errorf("the parts read as\n%s", out.stdout)
	}
}

func TestAReplyThatIsCutOffInSilenceIsNeverKept(t *testing.T) {
	t.Parallel()
	a := newAgency(t)
	a.flow.Rows, a.flow.Limit, a.flow.Capped = nil, 1000, true
	for i := range 1200 {
		a.flow.Rows = append(a.flow.Rows, []string{"F", "DE", fmt.Sprintf("%d-%02d", 1925+i/12, 1+i%12), "1", ""})
	}
	a.Put(a.flow)
	testkit.WriteFiles(t, a.dir, map[string]string{
		"etl.yml":                          fmt.Sprintf("providers: {X: {url: %q}}\n", a.URL),
		"snapshots/a/latest/jobs.sdmx.dvc": "meta: {origin: {producer: P}}\nsource: {sdmx: {provider: X, dataflow: jobs}}\n",
	})
	if out := etl(t, a.dir, "snapshot"); !strings.Contains(out.stdout, "1,200 rows") {
		t.Errorf("%+v", out)
	}
	a.run(0, a.fetchCommand("X", "out"))
	if rows := len(a.rows()) - 1; rows != 1200 {
		t.Errorf("the history has %d rows", rows)
	}
}

func TestDescribeHintCanBeFollowed(t *testing.T) {
	t.Parallel()
	old := providertest.Example("wages")
	old.Agency, old.Version = "A.B", "0.9"
	for n := range 30 {
		old.Dimensions[1].Codes = append(old.Dimensions[1].Codes, [2]string{fmt.Sprint("OLD", n), "Former area"})
	}
	a := newAgency(t, old, providertest.Example("wages"))
	out := a.run(0, a.command("describe", "NEW", "wages", "--agency", "A.B", "--version", "0.9", "--url", a.URL))
	_, hint, _ := strings.Cut(out.stdout, "more: etl sdmx ")
	hint, _, _ = strings.Cut(hint, "\n")
	if followed := a.run(0, a.command(strings.Fields(strings.ReplaceAll(hint, "'", ""))...)); !strings.Contains(followed.stdout, "OLD29") {
		t.Errorf("%s gave\n%s", hint, followed.stdout)
	}
}

package progress

import (
	"strings"
	"testing"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/model/dataset"
)

func TestSummaryNamesOnlySlowStatementsOnOneThread(t *testing.T) {
	var out strings.Builder
	outcome(&out, build.Report{Steps: []build.Result{{
		URI: "data://garden/a/latest/b", Status: build.Built,
		OneThread: []dataset.OneThread{
			{File: "b.sql", Line: 1, Cause: "it is quick", Advice: "do nothing", Seconds: 0.01},
			{File: "b.sql", Line: 7, Cause: "rows may tie", Advice: "order by more", Seconds: 2.14},
		},
	}}}, "data")
	const want = "b.sql:7 ran on one thread (2.1s): rows may tie.\n  To use every core, order by more.\n"
	if !strings.HasSuffix(out.String(), want) || strings.Contains(out.String(), "quick") {
		t.Errorf("the summary is:\n%s", out.String())
	}
}

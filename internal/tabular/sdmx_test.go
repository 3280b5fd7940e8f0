package tabular_test

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/sdmx"
	"github.com/etl/etl/internal/tabular"
	"github.com/etl/etl/internal/testkit"
	"github.com/etl/etl/internal/testkit/sdmxtest"
)

func TestSDMXSnapshot(t *testing.T) {
	const lead = "dataflow,TEST:SAMPLE(1.0),"
	dir := t.TempDir()
	testkit.WriteFiles(t, dir, map[string]string{
		"structure": string(sdmxtest.Dataset{}.Structure()),
		"data": "STRUCTURE,STRUCTURE_ID,ACTION,FREQ,REF_AREA,INDICATOR,SEX,AGE,TIME_PERIOD,OBS_VALUE\n" +
			lead + "I,M,NA,020110,T,TOTAL,1969-M12,<1\n" + lead + "I,M,NA,020110,T,TOTAL,2020-01,9\n" +
			lead + "I,M,??,020110,T,TOTAL,2020-02,1.5\n" + lead + "D,M,NA,020110,T,TOTAL,2020-01,\n",
	})
	var snapshot bytes.Buffer
	if err := sdmx.WriteSnapshot(&snapshot, filepath.Join(dir, "data"), filepath.Join(dir, "structure")); err != nil {
		t.Fatal(err)
	}
	testkit.WriteFiles(t, dir, map[string]string{"pin": snapshot.String()})
	conn, err := duck.Open(t.Context(), duck.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	tables, err := tabular.Open(t.Context(), conn, filepath.Join(dir, "scratch"), tabular.File{Path: filepath.Join(dir, "pin"), Label: "pin", Name: "x", Ext: "sdmx"})
	if err != nil {
		t.Fatal(err)
	}
	var views []string
	for _, table := range tables {
		views = append(views, table.Name+" AS ("+table.Query+")")
		if columns, err := conn.Describe(t.Context(), table.Query); err != nil || !slices.Equal(columns, table.Columns) {
			t.Errorf("%s has %v, not %v (%v)", table.Name, columns, table.Columns, err)
		}
	}
	for query, want := range map[string]string{
		"SELECT concat_ws('|', ref_area, indicator, period_start, obs_value * 2, obs_value_text, obs_status) FROM x": "??|020110|2020-02-01|3.0 NA|020110|1969-12-01|<1",
		"SELECT coalesce(ref_area_label, 'none') FROM x_labelled":                                                    "none Name of NA, é",
		"SELECT code FROM x_codes WHERE component = 'SEX'":                                                           "F M T",
	} {
		got, err := conn.Strings(t.Context(), "WITH "+strings.Join(views, ", ")+query)
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, %v", query, got, err)
		}
	}
	if got := tables[0].Titles["SEX"]; got != "Name of SEX, é" || tables[0].Rows != 2 {
		t.Errorf("got the title %q and %d rows", got, tables[0].Rows)
	}
}

package history

import (
	"strings"
	"testing"
	"time"

	"github.com/etl/etl/internal/sdmx"
	"github.com/etl/etl/internal/sdmx/rest"
)

// dataset.csv is appended to and loaded into databases, so unlike a CSV for spreadsheets it escapes no formula.
func TestRowsKeepTheProvidersExactText(t *testing.T) {
	const sent = "DATAFLOW,GEO,TIME_PERIOD,OBS_VALUE,COMMENT\nX:Y(1.0),FR,2020,-1,=1+1\nX:Y(1.0),FR,2021,2,\"a, \"\"b\"\"\"\n"
	message, err := sdmx.Read(t.Context(), sdmx.Bytes("message", []byte(sent)), sdmx.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer message.Close()
	u := &upstream{
		dataset: &rest.Dataset{Ref: message.Ref, Schema: &sdmx.Schema{}},
		id:      versionID{Stamp: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)},
	}
	columns, sources := placeColumns(nil, message.Columns)
	var got strings.Builder
	if err := writeRows(t.Context(), &got, nil, message, cellsOf(columns, sources, u), "\n"); err != nil {
		t.Fatal(err)
	}
	const start = "2026-01-01T00:00:00Z,dataflow,X:Y(1.0),FR,"
	if want := start + "2020,-1,=1+1\n" + start + "2021,2,\"a, \"\"b\"\"\"\n"; got.String() != want {
		t.Errorf("got\n%swant\n%s", &got, want)
	}
}

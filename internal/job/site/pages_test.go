package site

import (
	"encoding/json"
	"testing"

	"github.com/etl/etl/internal/model/dataset"
)

func TestChartRoundsOnlyInTheStoredUnit(t *testing.T) {
	for display, want := range map[string]string{
		`{}`: "null", `{"numDecimalPlaces": 0}`: "0", `{"numDecimalPlaces": 1, "conversionFactor": 1}`: "1",
		`{"numDecimalPlaces": 0, "conversionFactor": 100}`: "null",
	} {
		ind := &indicatorView{Outline: &outline{}}
		if err := json.Unmarshal([]byte(display), &ind.Meta.Display); err != nil {
			t.Fatal(err)
		}
		c := chartOf(&datasetView{entry: &entry{Manifest: &dataset.Manifest{}}}, ind)
		if got := string(toJSON(c.Decimals)); got != want {
			t.Errorf("%s: got %s decimals, want %s", display, got, want)
		}
	}
}

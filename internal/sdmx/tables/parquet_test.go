package tables_test

import (
	"bytes"
	"runtime"
	"testing"

	"github.com/etl/etl/internal/sdmx"
	"github.com/etl/etl/internal/sdmx/tables"
	"github.com/etl/etl/internal/testkit/sdmxtest"
)

func TestParquetIsTheSameOnAnyNumberOfCores(t *testing.T) {
	data := sdmxtest.Dataset{Seed: 1, Observations: 280_000}.Bytes(sdmxtest.JSON2) // three row groups
	m, err := sdmx.Read(t.Context(), sdmx.Bytes("message", data), sdmx.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer m.Close()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	var files [3]bytes.Buffer
	for i := range files {
		runtime.GOMAXPROCS(i + 1)
		if err := tables.Of(m, false).WriteParquet(t.Context(), &files[i]); err != nil {
			t.Fatal(err)
		}
		if !bytes.Equal(files[i].Bytes(), files[0].Bytes()) {
			t.Errorf("%d cores wrote other bytes than one", i+1)
		}
	}
}

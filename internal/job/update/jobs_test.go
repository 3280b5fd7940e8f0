package update

import (
	"testing"
	"testing/fstest"

	"golang.org/x/text/encoding/unicode"
)

func TestAJobIsFoundInADescriptorSavedAsUTF16(t *testing.T) {
	const text = "meta: {origin: {producer: P, title: T}}\nautoupdate: {name: rainfall}\n"
	raw, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	jobs, err := Jobs(fstest.MapFS{"snapshots/t/latest/v.csv.dvc": {Data: raw}})
	if err != nil || len(jobs) != 1 || jobs[0].Name != "rainfall" {
		t.Errorf("got %+v, %v", jobs, err)
	}
}

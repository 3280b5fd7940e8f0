package meta

import (
	"testing"
	"testing/fstest"
)

func TestPolicyOfAPythonStep(t *testing.T) {
	const stem = "etl/steps/data/garden/a/1/x/x"
	s, err := LoadPolicy(fstest.MapFS{
		stem + ".meta.yml":          {Data: []byte("dataset: {update_period_days: '7', non_redistributable: yes, title: '{x.y}'}")},
		stem + ".meta.override.yml": {Data: []byte("dataset: {non_redistributable: false}\ngate: {waive: [lost]}")},
	}, "data://garden/a/1/x")
	if err != nil {
		t.Fatal(err)
	}
	if *s.Dataset.UpdatePeriodDays != 7 || s.Dataset.Redistributable() || !s.Gate.Waives(KindLost) {
		t.Errorf("got %+v", s)
	}
}

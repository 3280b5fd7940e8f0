package update

import (
	"errors"
	"fmt"
	"testing"

	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/store"
)

// version is a descriptor in which 0 stands for the base's value.
type version struct{ title, source, pin int }

func (v version) descriptor(t *testing.T) *snapshot.Descriptor {
	d, err := snapshot.Parse("snapshots/a/latest/b.csv.dvc", fmt.Appendf(nil,
		"meta:\n  origin:\n    title: t%d # note\n    date_accessed: 2020-01-1%d\n    date_published: '202%[2]d'\n"+
			"source: {url: 'http://127.0.0.1/%d'}\nouts:\n- md5: %s\n  size: 1\n",
		v.title, v.pin, v.source, store.Sum([]byte{byte(v.pin)}).MD5))
	if err != nil {
		t.Fatal(err)
	}
	return d
}

// For every pair of edits: no change is lost, no pin ends up under a source that
// it was not pulled from, and a new pin always goes on top of a new title.
func TestEveryPairOfEdits(t *testing.T) {
	versions := map[version]*snapshot.Descriptor{}
	for i := range 27 {
		v := version{i % 3, i / 3 % 3, i / 9}
		versions[v] = v.descriptor(t)
	}
	for ours := range versions {
		for theirs := range versions {
			clash := false
			changed := func(a, b int) int {
				clash = clash || a != 0 && b != 0 && a != b
				return max(a, b)
			}
			want := version{changed(ours.title, theirs.title), changed(ours.source, theirs.source), changed(ours.pin, theirs.pin)}
			pulledFrom := func(v version) bool { return v.pin == want.pin && v.source == want.source }
			got, err := edit{base: versions[version{}], ours: versions[ours]}.onto(versions[theirs])
			switch {
			case err != nil && !clash && ours.title+ours.source+theirs.source == 0:
				t.Errorf("%v onto %v: %v", ours, theirs, err)
			case err != nil:
			case clash || !pulledFrom(ours) && !pulledFrom(theirs) || !identical(got, versions[want]):
				t.Errorf("%v onto %v gave:\n%s", ours, theirs, got.Text)
			}
		}
	}
}

func TestACorrectedDateOfPublicationIsAnEditUntilTheNextPull(t *testing.T) {
	base, retitled, pulled := version{}.descriptor(t), version{title: 1}.descriptor(t), version{pin: 1}.descriptor(t)
	corrected, err := base.WithPublished("2019")
	if err != nil {
		t.Fatal(err)
	}
	if _, err := (edit{base: base, ours: corrected}).onto(retitled); !errors.Is(err, errBothEdited) {
		t.Errorf("onto another edit: got %v", err)
	}
	if got, err := (edit{base: base, ours: corrected}).textOnto(base); err != nil || !identical(got, corrected) {
		t.Errorf("onto no edit: got %v, %v", got, err)
	}
	if got, err := (edit{base: base, ours: pulled}).onto(corrected); err != nil || !identical(got, pulled) {
		t.Errorf("under a new pull: got %v, %v", got, err)
	}
}

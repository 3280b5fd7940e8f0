package activity_test

import (
	"slices"
	"testing"

	"github.com/etl/etl/internal/platform/activity"
)

type diary []string

func (d *diary) Began(w *activity.Work) { *d = append(*d, "began "+w.Step+" "+w.String()) }
func (d *diary) Ended(w *activity.Work) { *d = append(*d, "ended "+w.Step+" "+w.String()) }

func TestWorkReachesOnlyTheWatcherOfItsContext(t *testing.T) {
	var heard diary
	activity.Begin(t.Context(), "unwatched", 0).End()
	work := activity.Begin(activity.InStep(activity.Watch(t.Context(), &heard), "step"), "loading", 1200)
	work.Add(1000)
	work.End()
	if want := (diary{"began step loading (0 of 1,200)", "ended step loading (1,000 of 1,200)"}); !slices.Equal(heard, want) {
		t.Errorf("heard %q, want %q", heard, want)
	}
}

package update

import (
	"testing"
	"time"
)

func TestAFetchServesOnlyJobsThatWereWaitingForIt(t *testing.T) {
	began := time.Now()
	f := lastFetch{began: began, ended: began.Add(5 * time.Second)}
	before, after := began.Add(-time.Millisecond), began.Add(time.Millisecond)
	for name, c := range map[string]struct {
		wanted, now time.Time
		serves      bool
	}{
		"it waited":                   {before, f.ended, true},
		"it asked during the fetch":   {after, f.ended, false},
		"it needs one of its own":     {time.Time{}, f.ended, false},
		"it waited behind more since": {before, f.ended.Add(shelfLife), false},
	} {
		if f.serves(c.wanted, c.now) != c.serves {
			t.Errorf("%s: want %v", name, c.serves)
		}
	}
}

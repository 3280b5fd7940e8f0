package status

import (
	"time"

	"github.com/etl/etl/internal/executor/pull"
	"github.com/etl/etl/internal/model/snapshot"
)

// JudgePin is the state of a pin that no run is on record for, as if a job had just seen it for the first time.
// The coverage is empty where it is not known.
func (b *Board) JudgePin(d *snapshot.Descriptor, coverage pull.Coverage) Snapshot {
	now := time.Now()
	seen := snapshotRecord{State: OK, Changed: accessed(d)}
	seen.observe(coverage, now)
	return b.judgeSnapshot(d, seen, now)
}

// DueAfter returns when data that came on a day turns overdue, if update_period_days is all that is known of it.
// It is zero if nothing is promised.
func DueAfter(came time.Time, promisedDays int) time.Time {
	return snapshotRecord{Arrivals: []time.Time{came}}.due(max(0, promisedDays))
}

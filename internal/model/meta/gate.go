package meta

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// The kinds of finding that hold a release. docs/gate.md describes them.
const (
	KindLost       = "lost"
	KindWentBack   = "went-back"
	KindRescaled   = "rescaled"
	KindOutlier    = "outlier"
	KindRedefined  = "redefined"
	KindReverted   = "reverted"
	KindCheck      = "check"
	KindUncompared = "uncompared"
)

// Gate tunes or waives the rules that compare a release with the one before. The zero Gate has the defaults.
type Gate struct {
	Waive         Texts   `yaml:"waive" doc:"Kinds of finding that hold no release: lost, went-back, rescaled, outlier, redefined, reverted, check, uncompared."`
	IgnoreColumns Texts   `yaml:"ignore_columns" doc:"Columns whose values are not judged, such as one that each release works out afresh."`
	LostShare     float64 `yaml:"lost_share" doc:"The share of a table's values, and of its series, that may go. Default: 0.001 of the values, if far more came."`
	BackPeriods   int     `yaml:"back_periods" doc:"How many of its newest periods a series may lose. Default: 0."`
	RescaleFactor float64 `yaml:"rescale_factor" doc:"The least factor that counts as rescaling. Default: 1.05 for a series, 1.02 for a column."`
	OutlierFactor float64 `yaml:"outlier_factor" doc:"The least jump, as a factor, that can be an outlier. Default: 5 in a steady series, 100 in one that spikes."`
}

// Waives reports whether findings of a kind are to be dropped.
func (g Gate) Waives(kind string) bool { return slices.Contains(g.Waive, kind) }

// Or returns g with other's waivers too, and with other's limits where g sets none.
func (g Gate) Or(other Gate) Gate {
	return Gate{
		Waive:         Union(slices.Clone(g.Waive), other.Waive...),
		IgnoreColumns: Union(slices.Clone(g.IgnoreColumns), other.IgnoreColumns...),
		LostShare:     cmp.Or(g.LostShare, other.LostShare),
		BackPeriods:   cmp.Or(g.BackPeriods, other.BackPeriods),
		RescaleFactor: cmp.Or(g.RescaleFactor, other.RescaleFactor),
		OutlierFactor: cmp.Or(g.OutlierFactor, other.OutlierFactor),
	}
}

// Problem says what is wrong with the keys, or is empty.
func (g Gate) Problem() string {
	kinds := []string{KindLost, KindWentBack, KindRescaled, KindOutlier, KindRedefined, KindReverted, KindCheck, KindUncompared}
	for _, kind := range g.Waive {
		if !slices.Contains(kinds, kind) {
			return fmt.Sprintf("gate.waive has no kind %q, only %s", kind, strings.Join(kinds, ", "))
		}
	}
	isShare := g.LostShare >= 0 && g.LostShare < 1
	isFactor := func(x float64) bool { return x == 0 || x > 1 && x <= 1e12 }
	switch {
	case !isShare:
		return "gate.lost_share is a share below 1; write 0.05 for 5%"
	case g.BackPeriods < 0:
		return "gate.back_periods is a count from 0 up"
	case !isFactor(g.RescaleFactor) || !isFactor(g.OutlierFactor):
		return "a factor of the gate is above 1 and at most 1e12; write 1.2 for a move of 20% either way"
	}
	return ""
}

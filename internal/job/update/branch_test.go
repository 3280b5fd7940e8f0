package update

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/etl/etl/internal/platform/git"
)

func TestEveryJobHasAReviewBranch(t *testing.T) {
	for job, want := range map[string]string{"covid-cases": "etl/covid-cases", "GDP: all..": "etl/GDP%3A+all%2E%2E"} {
		if got := ReviewBranch(job); got != want {
			t.Errorf("%s: got %s, want %s", job, got, want)
		}
	}
	names := rapid.StringMatching(`([-a-z./ ~^:?*@{\\é]|\.lock){1,8}`)
	for seed := range 500 {
		if err := git.CheckBranchName(ReviewBranch(names.Example(seed))); err != nil {
			t.Error(err)
		}
	}
}

package pull

import (
	"fmt"
	"strings"
	"testing"

	"github.com/etl/etl/internal/platform/duck"
)

func TestCoverageOfPeriods(t *testing.T) {
	for texts, want := range map[string]string{
		"2026-Q3,2025-Q4,2026-Q1,2026-Q2,Total":             "2025-Q4 2026-Q3 91",
		"2026-01-01,2026-01-02,2026-01-05,2026-01-06":       "2026-01-01 2026-01-06 1",
		"2026-01-02 10:00:00+00,2026-01-09 10:00:00+00":     "2026-01-02 10:00:00+00 2026-01-09 10:00:00+00 7",
		"1900,1950,2021,2022,2023,2024":                     "1900 2024 365",
		"2025,2025-10,2025-11,2025-12,2026-01,2026,2026-02": "2025 2026-02 31",
		"none": "  0",
	} {
		seen := periods{}
		for text := range strings.SplitSeq(texts, ",") {
			seen.add(text)
		}
		c := seen.coverage("")
		if got := fmt.Sprint(c.Oldest, " ", c.Newest, " ", c.StepDays); got != want {
			t.Errorf("%s: got %q, want %q", texts, got, want)
		}
	}
}

func TestCoverageOfAWideTable(t *testing.T) {
	seen := periods{}
	seen.addHeaders([]duck.Column{{Name: "country"}, {Name: "2025-Q4"}, {Name: "_2026_q1"}})
	seen.addHeaders([]duck.Column{{Name: "country"}, {Name: "9999"}})
	if c := seen.coverage(""); c.Oldest != "2025-Q4" || c.Newest != "2026-Q1" {
		t.Errorf("got %+v", c)
	}
}

func TestTimeColumnIsNotTheDateOfTheFile(t *testing.T) {
	c, _ := TimeColumn([]duck.Column{{Name: "last_updated", Type: "DATE"}, {Name: "Period", Type: "VARCHAR"}})
	if c.Name != "Period" {
		t.Errorf("got %q", c.Name)
	}
}

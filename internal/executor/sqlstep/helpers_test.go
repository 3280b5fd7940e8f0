package sqlstep

import (
	"os"
	"slices"
	"strings"
	"testing"
)

func TestEachHelperIsWholeAndDocumented(t *testing.T) {
	var manual []byte
	for _, page := range []string{"countries.md", "time-series.md"} {
		text, err := os.ReadFile("../../../docs/" + page)
		if err != nil {
			t.Fatal(err)
		}
		manual = append(manual, text...)
	}
	for _, h := range helpers() {
		kinds := []bool{h.macro != "", h.register != nil, h.expand != nil}
		if len(slices.DeleteFunc(kinds, func(set bool) bool { return !set })) != 1 {
			t.Errorf("%s needs exactly one of macro, register and expand", h.name)
		}
		if !strings.HasPrefix(h.name, "_") && !strings.Contains(string(manual), h.name) {
			t.Errorf("the manual does not mention %s", h.name)
		}
	}
}

func TestNeedsOfHelpers(t *testing.T) {
	for name, want := range map[string]HelperNeeds{
		"population":      {},
		"per_capita":      {},
		"is_excluded":     {Exclusions: true},
		"harmonize":       {Tables: []string{"regions"}, Exclusions: true},
		"with_population": {Tables: []string{"population"}},
		"with_regions":    {Tables: []string{"regions", "income_groups", "population"}},
	} {
		got := NeedsOfHelpers(map[string]bool{name: true})
		if !slices.Equal(got.Tables, want.Tables) || got.Exclusions != want.Exclusions {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}

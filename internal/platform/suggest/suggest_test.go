package suggest

import (
	"slices"
	"testing"
)

func TestHint(t *testing.T) {
	names := []string{"store", "private_store", "Bolivia (Plurinational State of)"}
	for typed, want := range map[string]string{
		"stroe":     "; did you mean store?",
		"STORE":     "; did you mean store?",
		"Bolivia":   "; did you mean Bolivia (Plurinational State of)?",
		"warehouse": "",
		"":          "",
	} {
		if got := Hint(typed, names); got != want {
			t.Errorf("%q: got %q, want %q", typed, got, want)
		}
	}
}

func TestNearIsOrderedLimitedAndWithoutRepeats(t *testing.T) {
	got := Near("cases", []string{"vases", "cased", "cases", "bases", "cases"}, 3)
	if want := []string{"cases", "bases", "cased"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

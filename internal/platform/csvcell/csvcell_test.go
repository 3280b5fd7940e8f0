package csvcell

import (
	"bytes"
	"encoding/csv"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestEscape(t *testing.T) {
	for _, text := range []string{"=1+1", "+A1", "-1+1", "@SUM(A1)", " \t=1", "=\n1", "-inf", "-1e", "-1\n"} {
		if got := Escape([]byte(text)); string(got) != "'"+text {
			t.Errorf("%q became %q, want an apostrophe before it", text, got)
		}
	}
	for _, text := range []string{"", "-", "-1", "+0.5", "-1.5E-3", "a=b", "2020-01", "<1", "'=1"} {
		if got := Escape([]byte(text)); string(got) != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func randomText(r *rand.Rand, letters string) string {
	text := make([]byte, r.IntN(7))
	for i := range text {
		text[i] = letters[r.IntN(len(letters))]
	}
	return string(text)
}

func TestGoFollowsThePatterns(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	starts, isNumber := regexp.MustCompile(formula), regexp.MustCompile(number)
	for range 100_000 {
		text := randomText(r, "=@++--111.eEx \t\n")
		if want := starts.MatchString(text) && !isNumber.MatchString(text); isFormula([]byte(text)) != want {
			t.Fatalf("the patterns say %t of %q, and isFormula does not", want, text)
		}
	}
}

func TestChartsFollowThePatterns(t *testing.T) {
	script, err := os.ReadFile("../../job/site/assets/modules/download.js")
	if err != nil {
		t.Fatal(err)
	}
	if want := "/" + formula + "/.test(text) && !/" + number + "/.test(text)"; !strings.Contains(string(script), want) {
		t.Errorf("download.js lacks %s", want)
	}
}

func TestRowsReadBack(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		row := []string{randomText(r, "a=,\"\n "), randomText(r, "a=,\"\n ")}
		got, err := csv.NewReader(bytes.NewReader(AppendRow(nil, row...))).Read()
		if err != nil || !slices.Equal(got, row) {
			t.Fatalf("%q came back as %q, %v", row, got, err)
		}
	}
}

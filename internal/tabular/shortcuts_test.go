package tabular

import (
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/text/unicode/norm"
)

func TestShortCutsAgreeWithTheirRules(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 4))
	spell := func(most int, pieces ...string) (text string) {
		for range 1 + r.IntN(most) {
			text += pick(r, pieces...)
		}
		return text
	}
	commas := 0
	for range rounds(20_000) {
		number := spell(5, "0", "1", "25", "000", "123", "999999999", ",", ",", "-")
		if s := commaNumberShape(number); s != 0 {
			commas++
			if s != numberShape(number) {
				t.Fatalf("%q has the shape %b, want %b", number, s, numberShape(number))
			}
		}
		line := spell(20, "a", "b", "c", "d", "é", "\x00", "\v", "+", "-", "\x8a", ",", "\n", "\r")
		if got, want := fieldEnd(line, 0, ','), strings.IndexAny(line+",", ",\r\n"); got != want {
			t.Fatalf("the first field of %q ends at %d, want %d", line, got, want)
		}
		word := string([]rune{r.Int32N(0x340), r.Int32N(0x340)})
		if isPlainLatin(word) && !norm.NFC.IsNormalString(word) {
			t.Fatalf("%+q has another composition", word)
		}
	}
	if commas < 100 {
		t.Errorf("only %d numbers took the short cut", commas)
	}
}

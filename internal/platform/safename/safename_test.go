package safename

import (
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
)

func TestSDMXIDsAreTheirOwnNames(t *testing.T) {
	for _, id := range []string{"DSD_STES@DF_CLI", "IPI-2010-A21", "OECD.SDD.STES", "EI$DEFAULTVIEW", "1.0"} {
		if got := Of(id); got != id {
			t.Errorf("Of(%q) = %q", id, got)
		}
	}
}

func TestNamesAreLocalAndDistinct(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{".", "..", "/", `\`, "%", "2E", "~", ",", "\x00", "é", "a", strings.Repeat("x", 70)}
	ids := map[string]string{}
	for range 20000 {
		id := ""
		for range 1 + random.IntN(5) {
			id += pieces[random.IntN(len(pieces))]
		}
		name := Of(id)
		if !filepath.IsLocal(name) || strings.ContainsAny(name, "/\\,\x00") || name[0] == '.' || len(name) > maxLength {
			t.Fatalf("Of(%q) = %q", id, name)
		}
		if other, taken := ids[name]; taken && other != id {
			t.Fatalf("%q and %q are both %q", id, other, name)
		}
		ids[name] = id
	}
}

package unpack

import "testing"

func TestCheck(t *testing.T) {
	for name, c := range map[string]struct {
		packed, unpacked int64
		files            int
		allowed          bool
	}{
		"at the limit":                 {1000, 64<<20 + 500_000, 1, true},
		"a byte past it":               {1000, 64<<20 + 500_001, 1, false},
		"many files share":             {1000, 1 << 20, 1000, false},
		"too much at a modest ratio":   {10 << 30, 300 << 30, 1, false},
		"a huge file that is unpacked": {300 << 30, 300 << 30, 1, true},
	} {
		if err := Check(c.packed, c.unpacked, c.files); (err == nil) != c.allowed {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

package textfile

import (
	"strings"
	"testing"
)

func TestDecodeAndEncode(t *testing.T) {
	long := strings.Repeat("a\r\n", 5000)
	for raw, want := range map[string]string{
		"":                                 "",
		"Côte":                             "Côte",
		"\xef\xbb\xbfCôte":                 "Côte",
		"C\xf4te \x80":                     "Côte €",
		"\xe9":                             "é",
		"\xff\xfeC\x00\xf4\x00":            "Cô",
		"\xfe\xff\x00C\x00\xf4":            "Cô",
		long + "Côte":                      long + "Côte",
		long + "C\xf4te":                   long + "Côte",
		`<meta charset="koi8-r">` + "\xf4": `<meta charset="koi8-r">ô`,
	} {
		text, form, err := Decode("f", []byte(raw))
		if err != nil || string(text) != want {
			t.Errorf("%.40q: got %.40q, %v", raw, text, err)
		}
		if again, err := form.Encode("f", want); err != nil || string(again) != raw {
			t.Errorf("%.40q was saved as %.40q, %v", raw, again, err)
		}
	}
}

func TestGarblingIsRefused(t *testing.T) {
	for _, raw := range []string{"Côte\nR\xe9union", "a\nR\xe9union\nCôte", "\xef\xbb\xbfa\n\xe9", "éa\n\xe9", "a\n\xd0\xee\xf1\xf1\xe8\xff"} {
		if _, _, err := Decode("f", []byte(raw)); err == nil || !strings.HasPrefix(err.Error(), "f: line 2:") {
			t.Errorf("%q: got %v", raw, err)
		}
	}
	_, form, _ := Decode("f", []byte("C\xf4te"))
	if _, err := form.Encode("f", "Łódź"); err == nil || !strings.Contains(err.Error(), "save the file as UTF-8") {
		t.Errorf("got %v", err)
	}
}

package textfile

import (
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"
)

func TestDecodeAndEncode(t *testing.T) {
	for raw, want := range map[string]string{
		"":                      "",
		"Côte \uFFFD":           "Côte \uFFFD",
		"\xef\xbb\xbfCôte":      "Côte",
		"\xff\xfeC\x00\xf4\x00": "Cô",
		"\xfe\xff\x00C\xff\xfd": "C\uFFFD",
	} {
		text, form, err := Decode("f", []byte(raw))
		if err != nil || string(text) != want {
			t.Errorf("%q: got %q, %v", raw, text, err)
		}
		if again := form.Encode(want); string(again) != raw {
			t.Errorf("%q was saved as %q", raw, again)
		}
	}
}

func TestNothingIsGuessed(t *testing.T) {
	const advice = "; save it as UTF-8"
	for raw, want := range map[string]string{
		"a\n\xa3\xf3d\x9f":               "f: line 2: the text is not UTF-8",
		"Côte\r\nR\xe9union":             "f: line 2: the text is not UTF-8",
		"a\rb\rR\x8eunion":               "f: line 3: the text is not UTF-8",
		"\xef\xbb\xbfa\n\xe9":            "f: line 2: the text is not UTF-8",
		"\xff\xfe\n\x00\x00\xd8a\x00":    "f: line 2: the text is not UTF-16",
		"\xfe\xff\xff\xfd\x00\n\xdc\x00": "f: line 2: the text is not UTF-16",
		"\xff\xfea\x00\x3d\xd8":          "f: line 1: the text is not UTF-16",
		"\xff\xfe\n\x00a":                "f: line 2: the text is not UTF-16",
		"a\nC\xc3":                       "f: line 2: the text is not UTF-8",
		"a\x00\n\x00":                    "f: line 1: the text is not UTF-8: it has zero bytes, as UTF-16 does",
	} {
		if _, _, err := Decode("f", []byte(raw)); err == nil || err.Error() != want+advice {
			t.Errorf("%q: got %v", raw, err)
		}
	}
}

func TestNamedEncodings(t *testing.T) {
	for _, c := range []struct{ raw, label, want string }{
		{"\xa3\xf3d\x9f", "cp1250", "Łódź"},
		{"\xef\xbb\xbfŁódź", "windows-1250", "Łódź"},
		{"a\x00\xfd\xff", "utf-16le", "a\uFFFD"},
		{"a\n\x93\xfa\n\x93", "shift_jis", "line 3: the text is not shift_jis"},
		{"\x3d\xd8\x00\xde", "utf-16le", "😀"},
		{"\x00\n\xd8\x3d\x00a", "utf-16be", "line 2: the text is not utf-16be"},
		{"a\x84\x31\xa4\x37", "gb18030", "a\uFFFD"},
		{"a\n\x81", "gb18030", "line 2: the text is not gb18030"},
		{"a\n\xe9", "utf-8", "line 2: the text is not UTF-8"},
		{"a\x00\n\x00", "windows-1252", "line 1: the text is not windows-1252: it has zero bytes, as UTF-16 does"},
	} {
		got, err := io.ReadAll(NewReader(strings.NewReader(c.raw), c.label))
		if err != nil {
			got = []byte(err.Error())
		}
		if string(got) != c.want {
			t.Errorf("%q as %s: got %q", c.raw, c.label, got)
		}
	}
}

func TestBlocksMakeNoDifference(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "\n", "ź", "€", "😀", "\uFFFD"}
	for range 30 {
		var built strings.Builder
		for size := blockSize + random.IntN(2*blockSize); built.Len() < size; {
			built.WriteString(pieces[random.IntN(len(pieces))])
		}
		text := built.String()
		wide := formOf([]byte("\xff\xfe")).Encode(text)
		if got, _, err := Decode("f", wide); err != nil || string(got) != text {
			t.Fatalf("UTF-16 gave %d of %d bytes, then %v", len(got), len(text), err)
		}
		got, err := io.ReadAll(NewReader(iotest.HalfReader(strings.NewReader(text+"\xe9z")), ""))
		bad, ok := errors.AsType[*Error](err)
		if string(got) != text || !ok || bad.Line != 1+strings.Count(text, "\n") {
			t.Fatalf("got %d of %d bytes, then %v", len(got), len(text), err)
		}
	}
}

func TestAnErrorSaysWhetherAMarkStatesTheEncoding(t *testing.T) {
	for raw, want := range map[string]bool{"\xe9": false, Mark + "\xe9": true, "\xff\xfe\x00\xd8": true} {
		_, err := io.ReadAll(NewReader(strings.NewReader(raw), ""))
		if bad, ok := errors.AsType[*Error](err); !ok || bad.IsMarked != want {
			t.Errorf("%q: got %#v", raw, err)
		}
	}
}

package yamlfile

import (
	"fmt"
	"strings"
	"testing"
)

func TestAliasBombsAreRefused(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 30; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	for _, text := range []string{bomb, "a: &a [*a]\n"} {
		if _, err := Parse("f.yml", []byte(text)); err == nil || !strings.HasPrefix(err.Error(), "f.yml: its aliases expand") {
			t.Errorf("got %v", err)
		}
	}
}

func TestEditKeepsUTF16(t *testing.T) {
	utf16 := func(ascii string) string { return "\xff\xfe" + strings.Join(strings.Split(ascii, ""), "\x00") + "\x00" }
	e := Edit("f.yml", []byte(utf16("a: 1\r\nb: 2\r\n")))
	e.Set(e.Root, "b", "3")
	e.Append("c: 4\n")
	if got, err := e.Bytes(); err != nil || string(got) != utf16("a: 1\r\nb: 3\r\nc: 4\r\n") {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestHiddenCharactersAreNamed(t *testing.T) {
	const tab = "not valid YAML: this line is indented with a tab"
	for text, want := range map[string]string{
		"a:\n\tb: 1\n":                   "f.yml:2: " + tab,
		"a:\n  b: 1\n\n\tc: 2\n":         "f.yml:4: " + tab,
		"a:\r\n  b:\r\n  \t- c\r\n":      "f.yml:3: " + tab,
		"a:\n  b:\u00a01\n  c: 2\n":      "f.yml:2: not valid YAML: this line has a no-break space",
		"a: b: c\nd: |\n  x\n  \tcode\n": "f.yml: not valid YAML: mapping values",
	} {
		if _, err := Parse("f.yml", []byte(text)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestPairsLeavesOutOverriddenKeys(t *testing.T) {
	root, err := Parse("f.yml", []byte("a: &a {x: 1, y: 1, z: 1}\nb: &b {<<: *a, y: 2}\nc: {<<: [*b, {z: 4, w: 4}], x: 3}\n"))
	if err != nil {
		t.Fatal(err)
	}
	_, c := Lookup(root, "c")
	var got []string
	for key, value := range Pairs(c) {
		got = append(got, key.Value+value.Value)
	}
	if want := "x3 y2 z1 w4"; strings.Join(got, " ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestAQuotedNumberIsExplained(t *testing.T) {
	root, err := Parse("f.yml", []byte("days: '365'"))
	if err == nil {
		err = Decode("f.yml", root, &map[string]int{})
	}
	if err == nil || !strings.HasSuffix(err.Error(), "found `365` in quotes; remove them") {
		t.Errorf("got %v", err)
	}
}

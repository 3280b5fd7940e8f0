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

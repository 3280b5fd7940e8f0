package yamlfile

import (
	"regexp"
	"testing"
)

func TestUnseenMistakesAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"a: é\nb: Caf\xe9\n":      `^f: line 2: .*save it as UTF-8`,
		"a:\n\tb: 1\n":            `^f:2: not valid YAML: .*indent with spaces`,
		"a: 1\nb:\u00a02\nc: 3\n": `^f:2: .*no-break space`,
	} {
		if _, err := Parse("f", []byte(text)); err == nil || !regexp.MustCompile(want).MatchString(err.Error()) {
			t.Errorf("%q: %v", text, err)
		}
	}
}

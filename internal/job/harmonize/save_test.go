package harmonize

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/etl/etl/internal/testkit"
)

func TestSaveKeepsTheRestOfTheFile(t *testing.T) {
	const mapping, excluded = "a.countries.json", "a.excluded_countries.json"
	poland := Decision{Raw: "Polska", Name: "Poland"}
	for name, c := range map[string]struct {
		decision           Decision
		file, before, want string
	}{
		"a new file":     {poland, mapping, "", "{\n  \"Polska\": \"Poland\"\n}\n"},
		"a dropped name": {Decision{Raw: `"Other"`}, excluded, "[]", "[\n  \"\\\"Other\\\"\"\n]"},
		"a blank entry":  {poland, mapping, `{"Polska": null, "UK": "United Kingdom"}`, `{"Polska": "Poland", "UK": "United Kingdom"}`},
		"saved on Windows": {
			poland, mapping,
			"\ufeff{\r\n\t\"UK\": \"United Kingdom\"\r\n}\r\n",
			"\ufeff{\r\n\t\"UK\": \"United Kingdom\",\r\n\t\"Polska\": \"Poland\"\r\n}\r\n",
		},
	} {
		root := t.TempDir()
		if c.before != "" {
			testkit.WriteFiles(t, root, map[string]string{c.file: c.before})
		}
		file, err := c.decision.Save(root, "a")
		got, _ := os.ReadFile(filepath.Join(root, c.file))
		if err != nil || file != c.file || string(got) != c.want {
			t.Errorf("%s: %s holds %q, want %q (%v)", name, file, got, c.want, err)
		}
	}
}

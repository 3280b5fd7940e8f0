package snapshot

import (
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/etl/etl/internal/platform/store"
	"github.com/etl/etl/internal/testkit"
)

const (
	testPath = "snapshots/a/latest/b.csv.dvc"
	oldMD5   = "0123456789abcdef0123456789abcdef"
	newMD5   = "ffffffffffffffffffffffffffffffff"
)

func TestWithPinKeepsOtherBytes(t *testing.T) {
	for name, c := range map[string]struct{ before, after string }{
		"comments and quotes": {
			"# é\nmeta:\n  origin: {title: Ünï, date_accessed: '2020-01-01'}\nouts:\n- md5: \"" + oldMD5 + "\" # old\n  size: 5\n  sample: true\n  path: x\n# end\n",
			"# é\nmeta:\n  origin: {title: Ünï, date_accessed: '2027-01-02'}\nouts:\n- md5: " + newMD5 + " # old\n  size: 77\n  path: x\n# end\n",
		},
		"flow style": {
			"meta: {name: x}\nouts: [{sample: true, md5: " + oldMD5 + ", size: 5}]",
			"meta: {name: x}\nouts: [{md5: " + newMD5 + ", size: 77}]",
		},
		"no pin, from Windows": {
			"\ufeffmeta:\r\n  origin:\r\n    title: |\r\n      x\r\nouts: []\r\n# note",
			"\ufeffmeta:\r\n  origin:\r\n    date_accessed: 2027-01-02\r\n    title: |\r\n      x\r\n# note\r\nouts:\r\n  - md5: " + newMD5 + "\r\n    size: 77\r\n    path: b.csv\r\n",
		},
		"empty date": {
			"meta:\n  origin:\n    date_accessed:\n    title: x\nouts:\n  - {md5: " + oldMD5 + ", size: 5, sample: true}\n",
			"meta:\n  origin:\n    date_accessed: 2027-01-02\n    title: x\nouts:\n  - {md5: " + newMD5 + ", size: 77}\n",
		},
	} {
		d, err := Parse(testPath, []byte(c.before))
		if err == nil {
			d, err = d.WithPin(Pin{Blob: store.Blob{MD5: newMD5, Size: 77}}, "2027-01-02")
		}
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if string(d.Text) != c.after {
			t.Errorf("%s:\n got %q\nwant %q", name, d.Text, c.after)
		}
	}
}

func TestAnyPinCanBeSetAndUndone(t *testing.T) {
	sources := os.DirFS(testkit.Corpus(t, "owid"))
	paths, err := List(sources)
	if err != nil || len(paths) != 53 {
		t.Fatal(len(paths), err)
	}
	hash := rapid.StringMatching(`[0-9]{32}|[0-9]{20}e[0-9]{11}|[0-9a-f]{32}`)
	for _, path := range paths {
		original, err := Load(sources, path)
		if err != nil {
			t.Fatal(err)
		}
		if origin := original.Origin(); origin.Producer == "" && origin.Title == "" {
			t.Errorf("%s has no origin", path)
		}
		for seed := range 4 {
			pin := Pin{Blob: store.Blob{MD5: hash.Example(seed), Size: 5_402_335_722}, Sample: seed%2 == 0, ContentHash: hash.Example(seed + 9)}
			d, err := original.WithPin(pin, "")
			if err == nil && original.Pin() != nil {
				d, err = d.WithPin(*original.Pin(), "")
			}
			if err != nil {
				t.Fatal(err)
			}
			if !strings.HasPrefix(string(d.Text), string(original.Text)) || original.Pin() != nil && len(d.Text) != len(original.Text) {
				t.Fatalf("%s became:\n%s", path, d.Text)
			}
		}
	}
}

func TestParseNamesTheLine(t *testing.T) {
	for text, want := range map[string]string{
		"meta: {name: x}\nreed: {}\n":                     `:2: unknown key "reed"; did you mean read?`,
		"meta: {name: x}\nouts: [{md5: ../x, size: 1}]\n": ":2: outs must hold one item with an md5",
		"meta:\n  version: 2020\n":                        `meta.version is "2020" but the path says "latest"`,
		"meta:\n  origin: [x]\n":                          ":2: expected a mapping, found a list",
		"":                                                "has no meta",
	} {
		if _, err := Parse(testPath, []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestANewReleaseMovesTheDateOfPublication(t *testing.T) {
	const pinned = "outs: [{md5: " + oldMD5 + ", size: 5}]\n"
	for name, c := range map[string]struct{ path, outs, before, after string }{
		"a year":          {testPath, pinned, `"2025"`, `"2027"`},
		"a day":           {testPath, pinned, "2025-06-01", "2027-01-02"},
		"none":            {testPath, pinned, `""`, `""`},
		"the first pull":  {testPath, "", "2025-06-01", "2025-06-01"},
		"a dated version": {"snapshots/a/2025-07-01/b.csv.dvc", pinned, "2025-06-01", "2025-06-01"},
	} {
		d, err := Parse(c.path, []byte("meta:\n  origin:\n    date_published: "+c.before+" # note\n"+c.outs))
		if err == nil {
			d, err = d.Pulled(Pin{Blob: store.Blob{MD5: newMD5, Size: 77}}, "2027-01-02")
		}
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if !strings.Contains(string(d.Text), "date_published: "+c.after+" # note\n") {
			t.Errorf("%s: got\n%s", name, d.Text)
		}
	}
}

package snapshot

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"
)

func withSource(ext, source string) (*Descriptor, error) {
	return Parse("snapshots/a/latest/x."+ext+".dvc", []byte("meta: {origin: {producer: P}}\nsource: "+source+"\n"))
}

// Pins store the hash, so each source must keep giving that of this text.
func TestSourceHash(t *testing.T) {
	for source, text := range map[string]string{
		"{sdmx: {provider: estat, dataflow: f, key: {geo: [FR, DE]}}, allow_fewer_rows: true}": "sdmx ESTAT ,F,/GEO=DE+FR",
		"{sdmx: {provider: ECB, dataflow: EXR, version: 1.0, key: all}}":                       "sdmx ECB ,EXR,1.0/",
		`{url: "https://me:hush@x.example/a?k=${KEY}"}`:                                        "url https://x.example/a?k=${KEY}",
		`{url: "https://x.example", headers: {Accept: a/b, Authorization: hush, K: "${KEY}"}}`: "header accept: a/b\nurl https://x.example",
	} {
		d, err := withSource("sdmx", source)
		if err != nil {
			t.Fatal(err)
		}
		if sum := sha256.Sum256([]byte(text)); d.SourceHash() != fmt.Sprintf("%x", sum[:16]) {
			t.Errorf("%s does not hash as %q", source, text)
		}
	}
}

func TestWrongSources(t *testing.T) {
	for source, want := range map[string]string{
		"{sdmx: {provider: P, dataflow: f}, url: x}":                     "both sdmx and url",
		"{sdmx: {dataflow: f}}":                                          "no provider",
		"{sdmx: {provider: P}}":                                          "no dataflow",
		"{sdmx: {provider: P, dataflow: f, key: [A]}}":                   "a key is a mapping",
		"{sdmx: {provider: P, dataflow: f, key: {geo: []}}}":             "geo needs a code",
		"{sdmx: {provider: P, dataflow: f, key: {geo: DE, geo: FR}}}":    "twice",
		"{sdmx: {provider: P, dataflow: f, key: {geo: DE, FR}}}":         "FR needs a code",
		"{sdmx: {provider: P, dataflow: f, params: {updatedAfter: 20}}}": "must be whole",
	} {
		if _, err := withSource("sdmx", source); err == nil || !strings.Contains(err.Error(), "x.sdmx.dvc:2: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", source, err, want)
		}
	}
	if _, err := withSource("csv", "{sdmx: {provider: P, dataflow: f}}"); err == nil || !strings.Contains(err.Error(), ".sdmx.dvc") {
		t.Errorf("got %v", err)
	}
}

func TestKeysOfAPIsArePartOfTheQuery(t *testing.T) {
	parse := func(keys string) (*Descriptor, error) {
		return Parse("snapshots/a/latest/b.json.dvc", []byte("meta: {origin: {title: T}}\nsource: {url: 'https://example.org/b', "+keys+"}"))
	}
	hashes := map[string]bool{}
	for _, keys := range []string{"", "allow_partial: true", "pages: {param: p}", "pages: {param: p, allow_repeats: true}",
		"pages: {offset: p}", "link: p", "body: {p: 1}", "body: {p: '1'}"} {
		d, err := parse(keys)
		if err != nil {
			t.Fatal(err)
		}
		hashes[d.SourceHash()] = true
	}
	if len(hashes) != 6 {
		t.Errorf("got %d hashes, want one for each query and none for a key that only allows something", len(hashes))
	}
	for _, keys := range []string{"pages: {}", "pages: {next: a, offset: b}", "pages: {param: p}, link: a", "link: '('", "body: text"} {
		if _, err := parse(keys); err == nil {
			t.Errorf("%s was accepted", keys)
		}
	}
}

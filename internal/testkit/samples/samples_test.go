package samples

import (
	"bytes"
	"encoding/csv"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"

	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/store"
)

const repository = "../../.."

func generate(t *testing.T) []Sample {
	t.Helper()
	all, err := Generate(os.DirFS(repository))
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func TestMirrorIsCurrent(t *testing.T) {
	const remedy = "run: go run ./internal/testkit/samples/write"
	all, size := generate(t), 0
	indexed, err := snapshot.OnSamples(os.DirFS(repository))
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range all {
		size += len(s.Data)
		if d := indexed[s.Descriptor]; d == nil || d.Pin().Blob != store.Sum(s.Data) {
			t.Errorf("the index lacks the sample of %s; %s", s.Descriptor, remedy)
		}
		blob, err := os.ReadFile(filepath.Join(repository, snapshot.SampleMirror, store.Sum(s.Data).Key()))
		if err != nil || !bytes.Equal(blob, s.Data) {
			t.Errorf("the mirror lacks the sample of %s; %s", s.Descriptor, remedy)
		}
		text, err := os.ReadFile(filepath.Join(repository, s.Descriptor))
		if err != nil {
			t.Fatal(err)
		}
		if bytes.Contains(text, []byte("sample: true")) && !bytes.Contains(text, []byte(store.Sum(s.Data).MD5)) {
			t.Errorf("%s is pinned to an old sample; %s", s.Descriptor, remedy)
		}
	}
	if blobs, _ := filepath.Glob(filepath.Join(repository, snapshot.SampleMirror, "*", "*")); len(blobs) != len(all) {
		t.Errorf("the mirror holds %d files for %d samples; %s", len(blobs), len(all), remedy)
	}
	if size > 700_000 {
		t.Errorf("the samples take %d bytes", size)
	}
}

func TestCasesHaveTheRealFilesQuirks(t *testing.T) {
	text := string(generate(t)[0].Data)
	for _, quirk := range []string{",NA,Namibia,", ",,0,,0\n", ",-", "International conveyance", "\uFFFD", "\n2021-02-", "Pitcairn"} {
		if !strings.Contains(text, quirk) {
			t.Errorf("no %q in the sample", quirk)
		}
	}
}

func TestEverySpellingNamesOneRegion(t *testing.T) {
	text, err := os.ReadFile(filepath.Join(repository, regionsFile))
	if err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	unaccent := transform.Chain(norm.NFD, runes.Remove(runes.In(unicode.Mn)))
	owner, current, inEU := map[string]string{}, 0, 0
	for _, r := range rows[1:] {
		for _, spelling := range append(strings.Split(r[7], "|"), r[0], r[1], r[3], r[4]) {
			key, _, _ := transform.String(unaccent, strings.ToLower(spelling))
			if other, taken := owner[key]; taken && key != "" && other != r[1] {
				t.Errorf("%q names both %s and %s", spelling, other, r[1])
			}
			owner[key] = r[1]
		}
		if r[2] == "country" && r[8] == "false" {
			current++
		}
		if r[6] == "European Union (27)" {
			inEU++
		}
	}
	for _, r := range rows[1:] {
		for successor := range strings.SplitSeq(r[10], "|") {
			if owner[strings.ToLower(successor)] == "" {
				t.Errorf("%s has the unknown successor %s", r[1], successor)
			}
		}
	}
	if current != 250 || inEU != 27 {
		t.Errorf("%d countries, %d in the EU; want ISO's 249 and Kosovo, and 27", current, inEU)
	}
	for spelling, want := range map[string]string{"el": "Greece", "uk": "United Kingdom", "na": "Namibia", "xk": "Kosovo", "turkiye": "Turkey"} {
		if owner[spelling] != want {
			t.Errorf("%s names %q, want %s", spelling, owner[spelling], want)
		}
	}
}

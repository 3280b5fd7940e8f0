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

const (
	repository  = "../../.."
	regionsFile = "steps/garden/regions/2023-01-01/regions.entities.csv"
)

// committed returns each sample's bytes, by the path of its descriptor.
func committed(t *testing.T) map[string][]byte {
	t.Helper()
	indexed, err := snapshot.OnSamples(os.DirFS(repository))
	if err != nil {
		t.Fatal(err)
	}
	all := map[string][]byte{}
	for path, d := range indexed {
		all[path], err = os.ReadFile(filepath.Join(repository, snapshot.SampleMirror, d.Pin().Key()))
		if err != nil || store.Sum(all[path]) != d.Pin().Blob {
			t.Fatalf("the mirror lacks the indexed sample of %s (%v)", path, err)
		}
	}
	return all
}

func TestMirrorIndexAndPinsAgree(t *testing.T) {
	all, size := committed(t), 0
	for path, data := range all {
		size += len(data)
		d, err := snapshot.Load(os.DirFS(repository), path)
		if err != nil {
			t.Fatal(err)
		}
		if pin := d.Pin(); pin != nil && pin.Sample != (pin.Blob == store.Sum(data)) {
			t.Errorf("%s must say sample: true exactly when it is pinned to its sample, %s", path, store.Sum(data).MD5)
		}
	}
	if blobs, _ := filepath.Glob(filepath.Join(repository, snapshot.SampleMirror, "*", "*")); len(blobs) != len(all) {
		t.Errorf("the mirror holds %d files for %d samples", len(blobs), len(all))
	}
	if size > 700_000 {
		t.Errorf("the samples take %d bytes", size)
	}
}

func TestCasesHaveTheRealFilesQuirks(t *testing.T) {
	text := string(committed(t)["snapshots/covid/latest/cases_deaths.csv.dvc"])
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

package sdmx_test

import (
	"maps"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/etl/etl/internal/sdmx"
	"github.com/etl/etl/internal/testkit/sdmxtest"
)

func structureOf(t testing.TB, text []byte) *sdmx.Structure {
	t.Helper()
	s, err := sdmx.ReadStructure(t.Context(), sdmx.Bytes("structure", text))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func hashOf(t testing.TB, src sdmx.Source, options sdmx.Options) string {
	t.Helper()
	m, err := sdmx.ReadCurrent(t.Context(), src, options)
	if err != nil {
		t.Fatal(err)
	}
	defer m.Close()
	hash, err := m.ContentHash(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return hash
}

func TestEveryFormatReadsBackTheSame(t *testing.T) {
	for seed := range uint64(12) {
		d := sdmxtest.Dataset{Seed: seed, Observations: rand.New(rand.NewPCG(seed, 0)).IntN(300), Awkward: seed%4 != 0}
		formats := sdmxtest.Formats()
		if seed == 1 {
			d.Observations = 35_000 // more than a batch, and many buffers
			if os.Getenv("ETL_THOROUGH") == "" {
				formats = []sdmxtest.Format{sdmxtest.CSVPartial, sdmxtest.Groups, sdmxtest.JSON2}
			}
		}
		want, structure := d.Records(), structureOf(t, d.Structure())
		hashes := map[string][]sdmxtest.Format{}
		for _, format := range formats {
			src := sdmx.Bytes(string(format), d.Bytes(format))
			for _, options := range []sdmx.Options{{}, {Structure: structure}} {
				if seed == 1 && options.Structure != nil {
					continue
				}
				m, err := sdmx.Read(t.Context(), src, options)
				if err != nil {
					t.Fatalf("seed %d: %v", seed, err)
				}
				got := records(t, m)
				m.Close()
				if len(got) != len(want) || len(m.Warnings) > 0 {
					t.Fatalf("seed %d, %s: %d rows, want %d; warnings %q", seed, format, len(got), len(want), m.Warnings)
				}
				for i := range got {
					if !maps.Equal(got[i], want[i]) {
						t.Fatalf("seed %d, %s, row %d:\n got %q\nwant %q", seed, format, i, got[i], want[i])
					}
				}
			}
			hash := hashOf(t, src, sdmx.Options{Structure: structure})
			hashes[hash] = append(hashes[hash], format)
		}
		if len(hashes) != 1 {
			t.Errorf("seed %d: the formats hash differently: %v", seed, hashes)
		}
	}
}

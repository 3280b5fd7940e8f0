package sdmx_test

import (
	"encoding/json"
	"errors"
	"maps"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"testing"

	"github.com/etl/etl/internal/sdmx"
	"github.com/etl/etl/internal/sdmx/obs"
	"github.com/etl/etl/internal/testkit"
)

type corpusCase struct {
	File, Kind, Format, Structure string
	Features                      []string
	Expected                      json.RawMessage
}

func TestCorpus(t *testing.T) {
	dir := testkit.Corpus(t, "sdmx")
	text, err := os.ReadFile(filepath.Join(dir, "expected.json"))
	if err != nil {
		t.Fatal(err)
	}
	cases := decode[[]corpusCase](t, text)
	if len(cases) < 73 {
		t.Fatalf("only %d cases", len(cases))
	}
	for _, c := range cases {
		t.Run(c.File, func(t *testing.T) {
			src := sdmx.File(filepath.Join(dir, c.File))
			switch c.Kind {
			case "data":
				checkData(t, c, src, sdmx.Options{})
				if c.Structure != "" {
					s, err := sdmx.ReadStructure(t.Context(), sdmx.File(filepath.Join(dir, c.Structure)))
					if err != nil {
						t.Fatal(err)
					}
					checkData(t, c, src, sdmx.Options{Structure: s})
				}
			case "structure":
				s, err := sdmx.ReadStructure(t.Context(), src)
				if err != nil {
					t.Fatal(err)
				}
				if want := decode[sdmx.Counts](t, c.Expected); s.Counts() != want || s.Format != c.Format {
					t.Errorf("got %s %+v, want %s %+v", s.Format, s.Counts(), c.Format, want)
				}
			default:
				want := decode[struct {
					Code     string
					Texts    []string
					AsyncURL string `json:"async_url"`
				}](t, c.Expected)
				_, err := sdmx.Read(t.Context(), src, sdmx.Options{})
				var got *sdmx.Error
				if !errors.As(err, &got) || got.Code != want.Code || !slices.Equal(got.Texts, want.Texts) || got.AsyncURL != want.AsyncURL || got.Format != c.Format {
					t.Errorf("got %#v, want %+v", got, want)
				}
			}
		})
	}
}

func decode[T any](t *testing.T, text []byte) (value T) {
	t.Helper()
	if err := json.Unmarshal(text, &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func checkData(t *testing.T, c corpusCase, src sdmx.Source, options sdmx.Options) {
	want := decode[struct {
		Observations int64
		Numbers      int64 `json:"numeric_values"`
		Sum          float64
		Components   []string
		First, Last  map[string]string
		MultiValued  []string `json:"multi_valued"`
	}](t, c.Expected)
	m, err := sdmx.Read(t.Context(), src, options)
	if err != nil {
		t.Fatal(err)
	}
	defer m.Close()
	s, err := m.Summary(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	components := slices.DeleteFunc(slices.Sorted(slices.Values(s.Filled)), func(id string) bool { return id == obs.Value })
	if m.Format != c.Format || s.Rows != want.Observations || s.Numbers != want.Numbers ||
		math.Abs(s.Sum-want.Sum) > 1e-9*math.Abs(want.Sum) || !slices.Equal(components, want.Components) {
		t.Errorf("got %s %+v, want %s %+v", m.Format, s, c.Format, want)
	}
	all := records(t, m)
	if len(all) == 0 {
		return
	}
	for at, wantRow := range map[int]map[string]string{0: want.First, len(all) - 1: want.Last} {
		got := all[at]
		maps.DeleteFunc(got, func(id, text string) bool { return id == obs.Value && obs.Missing([]byte(text)) })
		for _, row := range []map[string]string{got, wantRow} {
			if n, ok := obs.Number([]byte(row[obs.Value])); ok {
				row[obs.Value] = strconv.FormatFloat(n, 'g', -1, 64)
			}
		}
		for _, id := range want.MultiValued {
			delete(got, id)
		}
		if !reflect.DeepEqual(got, wantRow) {
			t.Errorf("row %d: got %v, want %v", at, got, wantRow)
		}
	}
	current, warnings, err := m.Current(t.Context())
	if filepath.Base(c.File) == "rg-xs.xml" { // it gives one month twice, with other values
		if !errors.Is(err, obs.ErrConflict) {
			t.Errorf("got %v", err)
		}
		return
	} else if err != nil {
		t.Fatal(err)
	}
	defer current.Close()
	if !slices.Contains(c.Features, "delete-action") && current.Rows != m.Rows {
		t.Errorf("%d of %d rows are left after applying actions: %q", current.Rows, m.Rows, warnings)
	}
}

// records returns each row's components that have a value.
func records(t testing.TB, m *sdmx.Message) (all []map[string]string) {
	t.Helper()
	err := m.Each(t.Context(), func(b *obs.Batch) error {
		for row := range b.Len {
			record := map[string]string{}
			for column, c := range m.Columns {
				if text := b.Value(column, row); len(text) > 0 && c.Role != obs.Extra {
					record[c.ID] = string(text)
				}
			}
			all = append(all, record)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

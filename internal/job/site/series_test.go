package site

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/etl/etl/internal/executor/series"
	"github.com/etl/etl/internal/model/dataset"
)

func TestSeriesRoundTrip(t *testing.T) {
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 0))
		s := series.Series{Entity: "a \"b\"\x01"}
		when, n := r.Int32N(4000)-2000, 0.0
		for range 1 + r.IntN(40) {
			when += []int32{1, 1, 1, 7, 1 + r.Int32N(500)}[r.IntN(5)]
			n = []float64{n, n, math.Float64frombits(r.Uint64()), float64(r.Int64()), float64(-r.IntN(99)), r.Float64(), math.NaN(), math.Inf(1)}[r.IntN(8)]
			s.Times, s.Numbers = append(s.Times, when), append(s.Numbers, n)
		}
		var got struct {
			Entity  string
			Steps   []int32
			Numbers []*float64
		}
		if err := json.Unmarshal(appendSeries(nil, s), &got); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		var times []int32
		when = 0
		for pair := range slices.Chunk(got.Steps, 2) {
			for range pair[1] {
				when += pair[0]
				times = append(times, when)
			}
		}
		exact := slices.EqualFunc(got.Numbers, s.Numbers, func(a *float64, b float64) bool { return a == nil && !finite(b) || a != nil && *a == b })
		if got.Entity != s.Entity || !slices.Equal(times, s.Times) || !exact {
			t.Fatalf("seed %d: %+v became %s", seed, s, appendSeries(nil, s))
		}
	}
}

func TestPiecesGiveTheFilesOfTheWhole(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	var all []series.Series
	for i := range 60 {
		s := series.Series{Entity: fmt.Sprint("Land ", i)}
		for when := r.Int32N(50); when < 400; when += 1 + r.Int32N(3) {
			s.Times, s.Numbers = append(s.Times, when), append(s.Numbers, r.Float64())
		}
		all = append(all, s)
	}
	write := func(size int) (outline, map[string][]string) {
		out, err := openFolder(t.Context(), t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		defer out.close(t.Context())
		var got outline
		e := &entry{Manifest: &dataset.Manifest{URI: "data://grapher/a/1/b"}}
		w := seriesWriter{table: newTable(e, &dataset.Table{Name: "t"}), out: out, finished: func(o outline) { got = o }}
		for from := 0; from < len(all); from += size {
			to := min(from+size, len(all))
			if err := w.write(series.Data{Series: all[from:to], More: to < len(all)}); err != nil {
				t.Fatal(err)
			}
		}
		return got, out.next.Files
	}
	whole, files := write(len(all))
	pieced, piecedFiles := write(7)
	if len(files) < 3 || !reflect.DeepEqual(whole, pieced) || !reflect.DeepEqual(files, piecedFiles) {
		t.Errorf("got %+v and %v, want %+v and %v", pieced, piecedFiles, whole, files)
	}
	slices.SortFunc(all, func(a, b series.Series) int { return cmp.Compare(rank(b), rank(a)) })
	if !slices.EqualFunc(whole.Suggested, all[:5], func(name string, s series.Series) bool { return name == s.Entity }) {
		t.Errorf("%v are not the five highest", whole.Suggested)
	}
}

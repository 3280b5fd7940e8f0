package sqlstep

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/etl/etl/internal/platform/duck"
)

func TestFooterVouchesOnlyForFiniteFloats(t *testing.T) {
	conn, err := duck.Open(t.Context(), duck.Options{Threads: 1})
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	path := filepath.Join(t.TempDir(), "t.parquet")
	vouches := func() bool {
		doubts, err := conn.Strings(t.Context(), finiteProbe(path))
		if err != nil {
			t.Fatal(err)
		}
		return len(doubts) == 0
	}
	isFinite := map[string]bool{"'nan'": false, "'inf'": false, "'-inf'": false, "'3e38'": true, "NULL": true}
	for _, kind := range []string{"FLOAT", "DOUBLE"} {
		// These are written plainly, with a dictionary, and as nulls alone.
		for _, others := range []string{"range", "range % 3", "NULL"} {
			for value, want := range isFinite {
				rows := fmt.Sprintf("SELECT if(range = 3000, %s::%s, (%s)::%[2]s) AS x FROM range(5000)", value, kind, others)
				if err := conn.Exec(t.Context(), "COPY ("+rows+") TO "+duck.Literal(path)+" (ROW_GROUP_SIZE 2048)"); err != nil {
					t.Fatal(err)
				}
				if got := vouches(); got != want {
					t.Errorf("%s: got %v, want %v", rows, got, want)
				}
			}
		}
	}
	if err := parquet.WriteFile(path, []struct{ X float64 }{{1}}); err != nil {
		t.Fatal(err)
	}
	if vouches() {
		t.Error("another writer's bounds were trusted")
	}
}

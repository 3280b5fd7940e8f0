package parsed

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/platform/store"
	"github.com/etl/etl/internal/tabular"
)

func TestTablesAreGivenOnceAndOnlyForTheirOwnKey(t *testing.T) {
	root := filepath.Join(t.TempDir(), "it's [here]")
	text := "Größe,n\n" + strings.Repeat("a,1\n", MinSize/4)
	file := tabular.File{Path: filepath.Join(t.TempDir(), "t.csv"), Name: "t", Ext: "csv"}
	if err := os.WriteFile(file.Path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	conn, err := duck.Open(t.Context(), duck.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	scratch := filepath.Join(root, "scratch")
	opened, err := tabular.Open(t.Context(), conn, scratch, file)
	if err != nil {
		t.Fatal(err)
	}
	folder := Folder{Dir: filepath.Join(root, "parsed"), Reader: "1"}
	pinned := Snapshot{URI: "snapshot://a/latest/t.csv", Pin: store.Sum([]byte(text))}
	if err := folder.Keep(t.Context(), pinned, scratch, opened); err != nil {
		t.Fatal(err)
	}

	otherPin, otherKeys := pinned, pinned
	otherPin.Pin = store.Sum([]byte(text + "b,2\n"))
	otherKeys.Read.Decimal = ","
	otherReader := Folder{Dir: folder.Dir, Reader: "2"}
	ctx := t.Context()
	if folder.Take(ctx, otherPin, root) != nil || folder.Take(ctx, otherKeys, root) != nil || otherReader.Take(ctx, pinned, root) != nil {
		t.Fatal("the tables were given for another key")
	}
	taken := folder.Take(t.Context(), pinned, root)
	if len(taken) != 1 {
		t.Fatalf("took %v", taken)
	}
	var sum int
	err = conn.QueryRowContext(t.Context(), "SELECT sum(n)::INT FROM ("+taken[0].Query+")").Scan(&sum)
	if err != nil || sum != MinSize/4 {
		t.Errorf("the sum is %d: %v", sum, err)
	}
	taken[0].Query = opened[0].Query
	if !reflect.DeepEqual(taken, opened) {
		t.Errorf("took %v, want %v", taken, opened)
	}
	if left, _ := os.ReadDir(folder.Dir); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}

package hints

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/etl/etl/internal/platform/store"
)

func TestHintsComeBackWholeOrNotAtAll(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state", "hints")
	fields := []string{"a\nb", "", "é"}
	h := Load(path)
	h.Set("key", fields...)
	if err := h.Save(); err != nil {
		t.Fatal(err)
	}
	if got := Load(path).Get("key"); !slices.Equal(got, fields) {
		t.Errorf("got %q", got)
	}
	whole, _ := os.ReadFile(path)
	for size := len(whole) - 1; size >= 0; size-- {
		if err := os.Truncate(path, int64(size)); err != nil {
			t.Fatal(err)
		}
		if got := Load(path).Get("key"); got != nil {
			t.Errorf("a file cut at byte %d gave %q", size, got)
		}
	}
}

func TestAnEditThatKeepsSizeAndTimeIsSeen(t *testing.T) {
	path := filepath.Join(t.TempDir(), "step.sql")
	h := Load(path + ".hints")
	old := time.Now().Add(-time.Hour)
	// The edits come quickly, so that several fall within one tick of the file system's clock.
	for i := range 100 {
		text := []byte{byte(i)}
		if err := errors.Join(os.WriteFile(path, text, 0o666), os.Chtimes(path, old, old)); err != nil {
			t.Fatal(err)
		}
		if got, err := h.SumFile(t.Context(), path); err != nil || got != store.Sum(text) {
			t.Fatalf("edit %d: got %v, %v", i, got, err)
		}
	}
}

func TestAnUnchangedFileIsNotRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "table")
	if err := os.WriteFile(path, []byte("a"), 0o666); err != nil {
		t.Fatal(err)
	}
	// Only a hint could give the hash of other bytes.
	h, hinted := Load(path+".hints"), store.Sum([]byte("b"))
	h.Wrote(path, hinted)
	if got, err := h.SumFile(t.Context(), path); err != nil || got != hinted {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestReloadSeesWhatAnotherRunSaved(t *testing.T) {
	path := filepath.Join(t.TempDir(), "hints")
	early := Load(path)
	for _, value := range []string{"first", "and second"} {
		if early.Reload(path) != early {
			t.Error("an unchanged file was read again")
		}
		other := Load(path)
		other.Set("key", value)
		if err := other.Save(); err != nil {
			t.Fatal(err)
		}
		early = early.Reload(path)
		if got := early.Get("key"); len(got) != 1 || got[0] != value {
			t.Errorf("got %v, want %s", got, value)
		}
	}
}

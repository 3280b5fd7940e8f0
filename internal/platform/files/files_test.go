package files

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// holdsOnly checks that the folder of path has that one file, with that text.
func holdsOnly(t *testing.T, path, want string) {
	t.Helper()
	text, readErr := os.ReadFile(path)
	entries, listErr := os.ReadDir(filepath.Dir(path))
	must(t, readErr, listErr)
	if string(text) != want || len(entries) != 1 {
		t.Errorf("got %q among %v, want %q alone", text, entries, want)
	}
}

func TestWriteKeepsPermissions(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, []byte("old"), 0o600), Write(path, []byte("new")))
	holdsOnly(t, path, "new")
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestFailedStreamLeavesTheOldFile(t *testing.T) {
	path, scratch := filepath.Join(t.TempDir(), "file"), t.TempDir()
	must(t, Write(path, []byte("old")))
	err := StreamVia(scratch, path, func(w io.Writer) error {
		_, err := io.WriteString(w, "half")
		holdsOnly(t, path, "old")
		return errors.Join(err, io.ErrUnexpectedEOF)
	})
	if !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v", err)
	}
	holdsOnly(t, path, "old")
	must(t, os.Remove(scratch)) // This fails unless it is empty.
}

func TestUpdateWritesOnlyNewText(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	for i, text := range []string{"", "", "a", "a"} {
		changed, err := Update(t.TempDir(), path, []byte(text))
		if err != nil || changed != (i%2 == 0) {
			t.Errorf("write %d: got %t, %v", i, changed, err)
		}
		holdsOnly(t, path, text)
	}
}

func TestReplaceDirLeavesNothingOfTheOldFolder(t *testing.T) {
	staged, dir := filepath.Join(t.TempDir(), "staged"), filepath.Join(t.TempDir(), "new", "dir")
	for _, name := range []string{"first", "second"} {
		must(t, os.Mkdir(staged, 0o777), Write(filepath.Join(staged, name), []byte(name)), ReplaceDir(staged, dir))
		holdsOnly(t, filepath.Join(dir, name), name)
	}
	if err := ReplaceDir(staged, dir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("with nothing staged, got %v", err)
	}
	holdsOnly(t, filepath.Join(dir, "second"), "second")
}

func TestCopiesNeverOverwrite(t *testing.T) {
	for _, place := range []func(context.Context, string, string) error{Copy, LinkOrCopy} {
		from, to := filepath.Join(t.TempDir(), "from"), filepath.Join(t.TempDir(), "to")
		must(t, Write(from, []byte("first")), place(t.Context(), from, to), Write(from, []byte("second")))
		if err := place(t.Context(), from, to); !errors.Is(err, fs.ErrExist) {
			t.Errorf("got %v", err)
		}
		holdsOnly(t, to, "first")
	}
}

func TestStoppablePipeEndsAReadThatWaits(t *testing.T) {
	silent, open := io.Pipe()
	defer open.Close()
	ctx, stop := context.WithCancel(t.Context())
	r := StoppablePipe(ctx, io.MultiReader(strings.NewReader("x"), silent))
	_, err := r.Read(make([]byte, 1))
	must(t, err)
	go stop()
	if _, err := io.ReadAll(r); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestLockWaitsForItsHolder(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "lock")
	first, err := Lock(t.Context(), path, func() { t.Error("waited for a free lock") })
	must(t, err)

	ctx, giveUp := context.WithCancel(t.Context())
	if _, err := Lock(ctx, path, giveUp); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	second, err := Lock(t.Context(), path, first)
	must(t, err)
	second()
}

func TestSharedLocksKeepOutOnlyTheExclusiveOne(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	first, firstErr := LockShared(t.Context(), path)
	second, secondErr := LockShared(t.Context(), path)
	must(t, firstErr, secondErr)
	for _, release := range []func(){first, second} {
		if unlock, err := TryLock(path); unlock != nil || err != nil {
			t.Fatalf("a held lock was taken, or failed: %v", err)
		}
		release()
	}
	unlock, err := TryLock(path)
	if unlock == nil {
		t.Fatalf("a free lock was not taken: %v", err)
	}
	unlock()
}

func TestFromStartIgnoresASharedPosition(t *testing.T) {
	path := filepath.Join(t.TempDir(), "table")
	if err := os.WriteFile(path, []byte("whole"), 0o600); err != nil {
		t.Fatal(err)
	}
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	_, _ = io.CopyN(io.Discard, file, 2) // Another reader is half way through.
	all, err := io.ReadAll(FromStart(file))
	if rest, _ := io.ReadAll(file); string(all) != "whole" || string(rest) != "ole" {
		t.Errorf("got %q and left %q: %v", all, rest, err)
	}
}

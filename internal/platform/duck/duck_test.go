package duck

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func openForTest(t *testing.T, o Options) *Conn {
	t.Helper()
	conn, err := Open(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return conn
}

func TestQuotedTextStaysText(t *testing.T) {
	conn := openForTest(t, Options{})
	for _, text := range []string{"it's", `a "b"`, "x; -- y", `\`, "Łódź\n"} {
		query := "SELECT " + Literal(text) + " AS " + Ident(text)
		values, err := conn.Strings(t.Context(), query)
		if err != nil || !slices.Equal(values, []string{text}) {
			t.Errorf("%q: got %q, %v", text, values, err)
		}
		columns, err := conn.Describe(t.Context(), query)
		if err != nil || !slices.Equal(columns, []Column{{text, "VARCHAR"}}) {
			t.Errorf("%q: got %q, %v", text, columns, err)
		}
	}
}

func TestConfinedSQLReadsOnlyItsFolder(t *testing.T) {
	root := t.TempDir()
	// As a glob, the first name would match the second.
	inside, outside := filepath.Join(root, "[a]", "file"), filepath.Join(root, "a", "file")
	for _, path := range []string{inside, outside} {
		if err := os.Mkdir(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(path), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	conn := openForTest(t, Options{Confine: []string{filepath.Dir(inside)}})
	got, err := conn.Strings(t.Context(), "SELECT content FROM read_text("+File(inside)+")")
	if err != nil || !slices.Equal(got, []string{inside}) {
		t.Errorf("got %q, %v", got, err)
	}
	for _, statement := range []string{"FROM read_text(" + File(outside) + ")", "SET TimeZone='Asia/Tokyo'"} {
		if conn.Exec(t.Context(), statement) == nil {
			t.Errorf("%s ran", statement)
		}
	}
}

func TestPreviewShowsTheFirstRowsOnALineEach(t *testing.T) {
	query := "FROM (VALUES ('a' || chr(10) || 'b', NULL), ('c', 1), ('d', 2)) t(name, n)"
	text, more, err := openForTest(t, Options{}).Preview(t.Context(), query, 2)
	if want := "name  n\na b   NULL\nc     1\n"; err != nil || !more || text != want {
		t.Errorf("got %q, %t, %v", text, more, err)
	}
}

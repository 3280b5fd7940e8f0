package xlsx

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
	"pgregory.net/rapid"

	"github.com/etl/etl/internal/platform/duck"
)

func TestAnyTextComesBack(t *testing.T) {
	conn, err := duck.Open(t.Context(), duck.Options{Threads: 1})
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	pieces := rapid.SampledFrom([]string{"_x0041_", "_x", "0041", "_", "\x01", "\r", "\n", "\t", " ", "<", "&", "]]>", "=", "😀", "\uffff", "é"})
	rapid.Check(t, func(r *rapid.T) {
		text := strings.Join(rapid.SliceOfN(pieces, 1, 6).Draw(r, "text"), "")
		var file bytes.Buffer
		if err := Write(t.Context(), conn, "SELECT "+duck.Literal(text)+" AS x", nil, &file); err != nil {
			r.Fatal(err)
		}
		book, err := excelize.OpenReader(&file)
		if err != nil {
			r.Fatal(err)
		}
		if got, err := book.GetCellValue("Data", "A2"); err != nil || got != text {
			r.Fatalf("got %q, %v", got, err)
		}
	})
}

func TestEveryTypeOfTimeIsADate(t *testing.T) {
	conn, err := duck.Open(t.Context(), duck.Options{Threads: 1})
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	for _, sqlType := range []string{"TIMESTAMP", "TIMESTAMP_S", "TIMESTAMP_MS", "TIMESTAMP_NS", "TIMESTAMPTZ"} {
		var file bytes.Buffer
		query := "SELECT '2020-01-01 12:00:00'::" + sqlType + ", 'infinity'::DATE, 'infinity'::TIMESTAMP"
		if err := Write(t.Context(), conn, query, nil, &file); err != nil {
			t.Fatal(sqlType, err)
		}
		book, err := zip.NewReader(bytes.NewReader(file.Bytes()), int64(file.Len()))
		if err != nil {
			t.Fatal(err)
		}
		sheet, err := fs.ReadFile(book, "xl/worksheets/sheet1.xml")
		if err != nil || !bytes.Contains(sheet, []byte(momentCell+"<v>43831.5</v>")) {
			t.Errorf("%s: got %s, %v", sqlType, sheet, err)
		}
	}
}

func TestLetters(t *testing.T) {
	for n, want := range map[int]string{1: "A", 26: "Z", 27: "AA", 702: "ZZ", maxColumns: "XFD"} {
		if got := letters(n); got != want {
			t.Errorf("column %d is %s, want %s", n, got, want)
		}
	}
}

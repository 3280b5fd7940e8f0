package jsonfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTextReadsBackAsAnEditorSavedIt(t *testing.T) {
	text := string(Text(map[string]string{"a": "<1"}))
	if text != "{\n  \"a\": \"<1\"\n}\n" {
		t.Errorf("the text is %q", text)
	}
	path := filepath.Join(t.TempDir(), "file.json")
	read := func(text string) (value map[string]string, err error) {
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		err = Read(path, &value)
		return value, err
	}
	if value, err := read("\ufeff" + text); err != nil || value["a"] != "<1" {
		t.Errorf("got %v, %v", value, err)
	}
	if _, err := read(text[:5]); err == nil || !strings.Contains(err.Error(), path) {
		t.Errorf("a cut file gives %v, want an error that names it", err)
	}
}

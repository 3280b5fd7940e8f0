package store

import (
	"errors"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestWebMirror(t *testing.T) {
	blob := Sum([]byte("data"))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.String() != "/blobs/"+blob.Key()+"?sig=hush" {
			http.NotFound(w, r)
			return
		}
		_, _ = io.WriteString(w, "data")
	}))
	defer server.Close()
	mirror, err := OpenMirror(strings.Replace(server.URL, "://", "://me:hush@", 1)+"/blobs/?sig=hush", "")
	if err != nil {
		t.Fatal(err)
	}
	if err := Copy(t.Context(), Folder(t.TempDir()), mirror, blob); err != nil {
		t.Error(err)
	}
	_, err = mirror.Get(t.Context(), Sum(nil).Key())
	if !errors.Is(err, fs.ErrNotExist) || strings.Contains(err.Error()+mirror.String(), "hush") {
		t.Errorf("a missing blob gave %v from %s", err, mirror)
	}
}

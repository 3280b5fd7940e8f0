package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestAPIs serves each story's folder site/ at $SITE. The query ?page=2 gives the file NAME.2,
// and NAME.post is given only for the body that NAME.body holds.
func TestAPIs(t *testing.T) {
	stories(t, "api", testscript.Params{Setup: func(env *testscript.Env) error {
		site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			file := filepath.Join(env.WorkDir, "site", r.URL.Path)
			if page := r.URL.Query().Get("page"); page != "" {
				file += "." + page
			}
			if r.Method == http.MethodPost {
				got, _ := io.ReadAll(r.Body)
				want, _ := os.ReadFile(file + ".body")
				if fmt.Sprintln(r.Header.Get("Content-Type"), string(got)) != string(want) {
					http.Error(w, string(got), http.StatusBadRequest)
					return
				}
				file += ".post"
			}
			content, err := os.ReadFile(file)
			if err != nil {
				http.NotFound(w, r)
				return
			}
			_, _ = w.Write(content)
		}))
		env.Defer(site.Close)
		env.Setenv("SITE", site.URL)
		return nil
	}})
}

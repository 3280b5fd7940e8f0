package jinja

import (
	"compress/gzip"
	"encoding/json"
	"io"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/etl/etl/internal/testkit"
)

// wantJinja2 renders lines of JSON that hold what Jinja2 made of each template, and counts them.
func wantJinja2(t *testing.T, lines io.Reader) (count int) {
	var cache Cache
	for decoder := json.NewDecoder(lines); decoder.More(); count++ {
		var want struct {
			Template, Text string
			Dimensions     map[string]string
			Fails          bool
		}
		if err := decoder.Decode(&want); err != nil {
			t.Fatal(err)
		}
		values := Values{}
		if want.Dimensions == nil {
			want.Dimensions = map[string]string{"sex": "female", "age": "0-4"}
			Set(values, "n", 5)
		}
		for name, value := range want.Dimensions {
			Set(values, name, value)
		}
		got, err := cache.Render(want.Template, values)
		if (err != nil) != want.Fails || err == nil && got != want.Text {
			t.Errorf("%q: got %q, %v; want %q, failing: %v", want.Template, got, err, want.Text, want.Fails)
		}
	}
	return count
}

func open(t *testing.T, path string) io.Reader {
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = file.Close() })
	return file
}

func TestAgreesWithJinja2(t *testing.T) { wantJinja2(t, open(t, "testdata/jinja2.jsonl")) }

func TestOwidsTemplatesGiveJinja2sText(t *testing.T) {
	lines, err := gzip.NewReader(open(t, testkit.Corpus(t, "owid", "templates.jsonl.gz")))
	if err != nil {
		t.Fatal(err)
	}
	if count := wantJinja2(t, lines); count != 2008 {
		t.Errorf("read %d templates", count)
	}
}

func TestRefusals(t *testing.T) {
	var cache Cache
	for template, want := range map[string]string{
		`<% include "jinja.go" %>`:                "no tag include",
		`<% import "jinja.go" as x %>`:            "no tag import",
		`<< raise("no such sex") | default(1) >>`: "no such sex",
		`<< "%x" % 1 >>`:                          "no format",
		`<< "{:>9}".format(1) >>`:                 "no format",
		`<< [1] | map("op descend", -1) >>`:       "the name of a filter",
		`<< "x" | center(9) >>`:                   "no filter center",
		`<< {"a": 1}["b"] >>`:                     `there is no item "b"`,
		`<% if 1 %>`:                              "not valid Jinja: a tag if is never closed; add <% endif %>",
		`<< "x" * 9999999999 >>`:                  "limit of 1024 KiB",
		`<< range(9999999999) | length >>`:        "limit of 10000 items",

		`<% macro m() %><% call m() %><% endcall %><% endmacro %>`:                                            "cannot be inside",
		`<% macro m() %><< m() >><% endmacro %><< m() >>`:                                                     "more than 100 deep",
		`<% for a in range(9999) %><% for b in range(9999) %><% endfor %><% endfor %>`:                        "too much work",
		`<% for a in "x" * 9999 %><% for b in "` + strings.Repeat("x", 9999) + `" %><% endfor %><% endfor %>`: "too much work",
		`<% set n = namespace(s="x") %><% for a in range(99) %><% set n.s = n.s ~ n.s %><% endfor %>`:         "too much work",
		`<% set n = namespace(s=[1]) %><% for a in range(99) %><% set n.s = [n.s, n.s] %><% endfor %>`:        "too much work",
		"<< " + strings.Repeat("(", 999) + "1" + strings.Repeat(")", 999) + " >>":                             "more than 100 deep",
	} {
		if _, err := cache.Render(template, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.90s: got %.200v, want %s", template, err, want)
		}
	}
}

func TestDataStaysText(t *testing.T) {
	var cache Cache
	random := rand.New(rand.NewPCG(1, 2))
	parts := []string{"<<", ">>", "<%", "%>", "<#", "#>", `"`, "'", `\`, " ", "\n", "é", "raise(1)", "-"}
	for range 300 {
		data := "a"
		for range 6 {
			data += parts[random.IntN(len(parts))]
		}
		data += "z"
		values := Values{}
		Set(values, "x", data)
		if got, err := cache.Render("<< x >>"+Quote(data), values); got != data+data {
			t.Fatalf("%q became %q, %v", data, got, err)
		}
	}
}

func TestOutlineNamesWhatVaries(t *testing.T) {
	var cache Cache
	for template, want := range map[string]string{
		"Employed: << occupation | lower >>":                                  "Employed: (occupation)",
		"Deaths <% if sex is not none %>of << sex >> at << age >><% endif %>": "Deaths (sex, age)",
		"<% macro m(x) %><< x >><% endmacro %>Rate of << m(cause) >>":         "Rate of (cause)",
		Quote("a << b >>"): "a << b >>",
	} {
		parsed, err := cache.Parse(template)
		if err != nil || parsed.Outline() != want {
			t.Errorf("%s: got %v, %v", template, parsed, err)
		}
	}
}

package sqltext

import (
	"slices"
	"strings"
	"testing"
)

func TestSplit(t *testing.T) {
	text := "\ufeff-- a;\nSELECT ';', \"a;\"\"\", e'\\';' /* ; /* ; */ ; */;;\r\nFROM $x$;$x$, $$;$$ ; SELECT 'open;"
	var got []string
	for _, st := range Split("f", text, 1) {
		got = append(got, string(rune('0'+st.Line))+st.Text)
	}
	want := []string{`2SELECT ';', "a;""", e'\';'`, "3FROM $x$;$x$, $$;$$", "3SELECT 'open;"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestFilter(t *testing.T) {
	for query, want := range map[string]string{
		"SELECT h(a) FROM t": "SELECT h(a) FROM t WHERE c",
		"SELECT upper(h(a)) FROM t WHERE x OR y GROUP BY 1":   "SELECT upper(h(a)) FROM t WHERE c AND ( x OR y) GROUP BY 1",
		"FROM t SELECT h(a), sum(x) FILTER (WHERE y) LIMIT 1": "FROM t SELECT h(a), sum(x) FILTER (WHERE y) WHERE c LIMIT 1",
		"SELECT 1 UNION SELECT h(a) FROM t UNION SELECT 2":    "SELECT 1 UNION SELECT h(a) FROM t WHERE c UNION SELECT 2",
		"WITH w AS (SELECT h(a) FROM t) SELECT 1 WHERE x":     "WITH w AS (SELECT h(a) FROM t WHERE c) SELECT 1 WHERE x",
		"CREATE TABLE x AS SELECT h(a) AS limit FROM t":       "CREATE TABLE x AS SELECT h(a) AS limit FROM t WHERE c",
		"FROM t WHERE h(a) = 'x' ORDER BY 1":                  "FROM t WHERE c AND ( h(a) = 'x') ORDER BY 1",
		"SELECT 1 FROM u, (FROM t WHERE h(a))":                "SELECT 1 FROM u, (FROM t WHERE c AND ( h(a)))",
		"SELECT substring(b FROM len(h(a))) FROM t":           "SELECT substring(b FROM len(h(a))) FROM t WHERE c",
		"SELECT CASE WHEN x THEN 1 END, coalesce(h(a), b)":    "SELECT CASE WHEN x THEN 1 END, coalesce(h(a), b) WHERE c",
		"SELECT CASE WHEN h(a) THEN 1 END":                    "SELECT CASE WHEN h(a) THEN 1 END WHERE c",
		"SELECT CASE WHEN x THEN 1 ELSE len(h(a)) END":        "SELECT CASE WHEN x THEN 1 ELSE len(h(a)) END",
		"SELECT coalesce(b, h(a))":                            "SELECT coalesce(b, h(a))",
		"SELECT list_transform(l, x -> h(x))":                 "SELECT list_transform(l, x -> h(x))",
		"SELECT [h(x) FOR x IN l]":                            "SELECT [h(x) FOR x IN l]",
		"CREATE MACRO m(a) AS h(a)":                           "CREATE MACRO m(a) AS h(a)",
	} {
		st := Split("f", query, 1)[0]
		at := slices.IndexFunc(st.Tokens, func(t Token) bool { return t.Is("h") })
		if got := st.Apply(st.Filter(at, "c")...).Text; got != want {
			t.Errorf("got %s\nwant %s", got, want)
		}
	}
}

func FuzzSplit(f *testing.F) {
	f.Add("SELECT f(a := [1, 2], 'x''y') /* c */ FROM t; $a$ b $a$ e'\\")
	f.Fuzz(func(t *testing.T, text string) {
		for _, st := range Split("f", text, 1) {
			if !strings.Contains(text, st.Text) || st.Has(";") || len(st.Tokens) == 0 {
				t.Fatalf("%q is no statement of %q", st.Text, text)
			}
			for i := range min(len(st.Tokens), 50) {
				st.CallAt(i)
				st.Apply(st.Filter(i, "c")...)
			}
		}
	})
}

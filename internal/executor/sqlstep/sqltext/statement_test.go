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

// callOfH finds the first call of the function h.
func callOfH(query string) (Statement, Call) {
	st := Split("f", query, 1)[0]
	call, _ := st.CallAt(slices.IndexFunc(st.Tokens, func(t Token) bool { return t.Is("h") }))
	return st, call
}

func TestFilter(t *testing.T) {
	for query, want := range map[string]string{
		"SELECT h(a) FROM t":                                  "SELECT h(a) FROM t WHERE c",
		"SELECT h(a) FROM t WHERE x OR y GROUP BY 1":          "SELECT h(a) FROM t WHERE c AND ( x OR y) GROUP BY 1",
		"FROM t SELECT h(a), sum(x) FILTER (WHERE y) LIMIT 1": "FROM t SELECT h(a), sum(x) FILTER (WHERE y) WHERE c LIMIT 1",
		"SELECT 1 UNION SELECT h(a) FROM t UNION SELECT 2":    "SELECT 1 UNION SELECT h(a) FROM t WHERE c UNION SELECT 2",
		"WITH w AS (SELECT h(a) FROM t) SELECT 1 WHERE x":     "WITH w AS (SELECT h(a) FROM t WHERE c) SELECT 1 WHERE x",
		"CREATE TABLE x AS SELECT h(a) AS limit FROM t":       "CREATE TABLE x AS SELECT h(a) AS limit FROM t WHERE c",
		"SELECT h(a), left(b, 1) FROM t JOIN u ON x":          "SELECT h(a), left(b, 1) FROM t JOIN u ON x WHERE c",
		"SELECT h(a) FROM t LEFT JOIN u ON x":                 "SELECT h(a) FROM t LEFT JOIN u ON x",
		"FROM t FULL OUTER JOIN u ON x SELECT h(a)":           "FROM t FULL OUTER JOIN u ON x SELECT h(a)",
	} {
		st, call := callOfH(query)
		if got := st.Apply(st.Filter(st.Clause(call.First), "c")...).Text; got != want {
			t.Errorf("got %s\nwant %s", got, want)
		}
	}
}

func TestWhereACallStands(t *testing.T) {
	for want, queries := range map[string][]string{
		"column ": {"SELECT h(a)", "SELECT DISTINCT h(a) FROM t", "(SELECT b, h(a))", "FROM t SELECT h(a) WHERE x",
			"SELECT DISTINCT ON (b) h(a), b FROM t", "SELECT b IS DISTINCT FROM c, h(a) FROM t", "SELECT h(a) UNION FROM t",
			"CREATE TABLE x AS SELECT h(a) FROM t"},
		"column n": {"SELECT h(a) n", "SELECT h(a) AS N, b", "SELECT n: h(a) FROM t", "SELECT * REPLACE (h(n) AS n) FROM t",
			"SELECT t.* EXCLUDE (b) REPLACE (1 AS c, h(n) AS n) FROM t"},
		"condition": {"FROM t WHERE h(a) = 'x'", "FROM t JOIN u ON upper(h(a)) = b", "SELECT sum(x) FILTER (WHERE h(a) = 'x')"},
		"other": {"SELECT count(DISTINCT h(a))", "SELECT coalesce(b, h(a))", "SELECT h(a) || 'x'", "SELECT h(a) IS NULL",
			"SELECT 'x' = h(a)", "SELECT CASE WHEN x THEN h(a) END", "SELECT [b, h(a)]", "SELECT {b: h(a)}", "CREATE MACRO m(a) AS h(a)",
			"SELECT replace(h(a), 'x', 'y')", "SELECT 2 * replace(b, h(a), 'y')", "FROM t GROUP BY b, h(a)", "PIVOT t ON h(a)",
			"SELECT DISTINCT ON (h(a)) b FROM t"},
	} {
		for _, query := range queries {
			st, call := callOfH(query)
			got := "other"
			if alias, whole := st.Column(call); whole {
				got = "column " + alias
			} else if st.InCondition(call.First) {
				got = "condition"
			}
			if got != want {
				t.Errorf("%s: got %s, want %s", query, got, want)
			}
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
				if call, ok := st.CallAt(i); ok {
					st.Column(call)
					st.HasCondition(i, "c")
				}
				st.Apply(st.Filter(i, "c")...)
			}
		}
	})
}

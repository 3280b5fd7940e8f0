package gate

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/etl/etl/internal/model/meta"
	"github.com/etl/etl/internal/platform/duck"
)

type database struct {
	*testing.T
	conn *duck.Conn
}

func open(t *testing.T) database {
	conn, err := duck.Open(t.Context(), duck.Options{Threads: 1})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	return database{t, conn}
}

func (d database) exec(statements string) {
	d.Helper()
	if err := d.conn.Exec(d.Context(), statements); err != nil {
		d.Fatal(err)
	}
}

func (d database) judge(before, after string, r Releases) (kinds []string, details string) {
	d.Helper()
	for query, table := range map[*string]*Table{&before: &r.Before, &after: &r.After} {
		columns, err := d.conn.Describe(d.Context(), *query)
		if err != nil {
			d.Fatal(err)
		}
		*table = Table{Query: *query, Columns: columns}
	}
	verdict, err := Judge(d.Context(), d.conn, r)
	if err != nil {
		d.Fatal(after, ": ", err)
	}
	for _, f := range verdict.Faults {
		kinds, details = append(kinds, f.Kind), details+f.Kind+": "+f.Detail+"\n"
	}
	return kinds, details
}

// sample is made-up data: five entities over 41 years. The previous release ends a year earlier.
const sample = `CREATE TABLE t AS
SELECT e, year::INTEGER AS year, round(100 * (1 + ascii(e) - 65) + 2 * (year - 1980) + sin(year), 1) AS v
FROM unnest(['A', 'B', 'C', 'D', 'E']) AS a(e), range(1980, 2021) AS b(year);
CREATE TABLE old AS FROM t WHERE year < 2020;`

func TestFaultsInEveryLayout(t *testing.T) {
	layouts := map[string]struct {
		query string
		key   []string
	}{
		"keyed and wide":   {"SELECT e, year, v, 7 AS other FROM (%s)", []string{"e", "year"}},
		"unkeyed, flagged": {"SELECT e || year AS id, if(year = max(year) OVER (), 'p', NULL) AS flag, e, year || '-Q1' AS q, v::VARCHAR AS v FROM (%s)", nil},
		"years as columns": {"PIVOT (%s) ON '_' || year USING first(v)", nil},
		"numeric codes":    {"SELECT ascii(e) AS code, make_date(year, 1, 1) AS date, v FROM (%s)", nil},
	}
	faults := []struct{ after, kind, detail string }{
		{"FROM t", "", ""},
		{"FROM t WHERE year > 1980", "", ""},
		{"SELECT * REPLACE (v * (1 + sin(year) / 20) AS v) FROM t", "", ""},
		{"FROM t WHERE year > 1982", meta.KindLost, "are gone"},
		{"FROM t WHERE e != 'C'", meta.KindLost, "series"},
		{"FROM t WHERE year < 2017", meta.KindWentBack, "from 2019"},
		{"SELECT * REPLACE (if(e = 'B', v * 1000, v) AS v) FROM old", meta.KindRescaled, "times 1000"},
		{"SELECT * REPLACE (round(v * 1.03, 1) AS v) FROM t", meta.KindRescaled, "times 1.03"},
		{"SELECT * REPLACE (if(e = 'B' AND year = 2020, v * 10, v) AS v) FROM t", meta.KindOutlier, "in 2020"},
		{"SELECT * REPLACE (if(e = 'B' AND year = 2000, v / 100, v) AS v) FROM t", meta.KindOutlier, "in 2000"},
	}
	for name, layout := range layouts {
		t.Run(name, func(t *testing.T) {
			d := open(t)
			d.exec(sample + "CREATE TABLE a AS " + strings.Replace(layout.query, "%s", "FROM old", 1))
			for _, f := range faults {
				d.exec("CREATE OR REPLACE TABLE b AS " + strings.Replace(layout.query, "%s", f.after, 1))
				kinds, details := d.judge("FROM a", "FROM b", Releases{Key: layout.key})
				if f.kind == "" && len(kinds) > 0 || f.kind != "" && !slices.Contains(kinds, f.kind) || !strings.Contains(details, f.detail) {
					t.Errorf("%s: want %q and %q, got %s", f.after, f.kind, f.detail, details)
				}
			}
		})
	}
}

func TestCases(t *testing.T) {
	d := open(t)
	d.exec(sample + `
		CREATE TABLE days AS SELECT e, DATE '2026-01-05' + i::INTEGER AS date, i, 50 + sin(i) AS v
			FROM range(2000) AS a(i), unnest(['A', 'B', 'C']) AS b(e);
		CREATE MACRO days(a, b) AS TABLE SELECT e, date, v FROM days WHERE i BETWEEN a AND b;
		CREATE MACRO sdmx(adjusted := 'SCA', label := 'Index, 2015=100', mult := '6') AS TABLE
			SELECT adjusted AS s_adj, 'I' AS unit, label AS unit_LABEL, e AS geo, 'Land ' || e AS geo_LABEL,
				year::VARCHAR AS TIME_PERIOD, v AS OBS_VALUE, if(e = 'A', mult, '6') AS UNIT_MULT FROM t;`)
	const spiky = "SELECT year, (year % 3) * 40 AS cases FROM range(2000, 2020) AS r(year)"
	const nearZero = "SELECT year, sin(year) AS v FROM range(2000, 2020) AS r(year)"
	sdmx := Releases{SDMX: true}
	lastDays := func(end int) string {
		return fmt.Sprintf("SELECT e, date, v, if(i > %d - 60 AND (e != 'C' OR i < 70), v, NULL) AS recent FROM days WHERE i <= %[1]d", end)
	}
	for _, c := range []struct {
		name, before, after string
		Releases
		kinds, detail string
	}{
		{"a window of days", "FROM days(0, 89)", "FROM days(3, 90)", Releases{}, "", ""},
		{"only the newest day", "FROM days(0, 0)", "FROM days(1, 1)", Releases{}, "", ""},
		{"only the newest day, less one", "FROM days(0, 0)", "FROM days(1, 1) WHERE e != 'B'", Releases{}, "lost", ": B"},
		{"a column's window, and a series that has stopped", lastDays(100), lastDays(107), Releases{}, "", ""},
		{"a window cut short", "FROM days(0, 89)", "FROM days(9, 90)", Releases{}, "lost", "2026-01-05"},
		{"one value, while others come", "FROM days(0, 1990)", "FROM days(0, 1991) WHERE (e, date) != ('A', '2027-01-01')", Releases{}, "", ""},
		{"one value, and none come", "FROM days(0, 1990)", "FROM days(0, 1990) WHERE (e, date) != ('A', '2027-01-01')", Releases{}, "lost", "1 of 5,973"},
		{"three values, while as many come", "FROM days(0, 1990)", "FROM days(0, 1991) WHERE date != '2027-01-01'", Releases{}, "lost", "3 of 5,973"},
		{"a column", "FROM t", "SELECT e, year FROM t", Releases{}, "lost", "columns are gone: v"},
		{"every row", "FROM t", "FROM t LIMIT 0", Releases{}, "lost", "no rows"},
		{"no time", "SELECT e, v FROM t WHERE year = 2000", "SELECT e, if(e = 'A', 1000, 1) * v AS v FROM t WHERE year = 2000", Releases{}, "rescaled", "A times"},
		{"only text", "SELECT DISTINCT e FROM t", "SELECT DISTINCT e FROM t WHERE e > 'A'", Releases{}, "lost", ": A"},
		{"repeated rows", "SELECT e FROM t", "SELECT e FROM old", Releases{}, "lost", "5 of 205"},
		{"zeros for values", "FROM t", "SELECT * REPLACE (0.0 AS v) FROM t", Releases{}, "rescaled", "times 0"},
		{"a total that is corrected", "FROM t", "SELECT * REPLACE (if(e = 'E', v + 60, v) AS v) FROM t", Releases{}, "", ""},
		{"a spike", spiky, spiky + " UNION ALL SELECT 2020, 4000", Releases{}, "", ""},
		{"too large for a spike", spiky, spiky + " UNION ALL SELECT 2020, 80000", Releases{}, "outlier", "80000"},
		{"near zero", nearZero, "SELECT year, if(abs(v) < 0.1, 0.5, v) AS v FROM (" + nearZero + ")", Releases{}, "", ""},
		{"a code for missing", nearZero, nearZero + " UNION ALL SELECT 2020, -99", Releases{}, "outlier", "-99"},
		{"lost_share", "FROM t", "FROM t WHERE e != 'C'", Releases{Limits: meta.Gate{LostShare: 0.25}}, "", ""},
		{"ignore_columns", "FROM t", "SELECT * REPLACE (v * 9 AS v) FROM t", Releases{Limits: meta.Gate{IgnoreColumns: meta.Texts{"v"}}}, "", ""},
		{"back_periods", "FROM t", "FROM old", Releases{Limits: meta.Gate{BackPeriods: 1}}, "", ""},
		{"rescale_factor", "FROM t", "SELECT * REPLACE (v * 1.3 AS v) FROM t", Releases{Limits: meta.Gate{RescaleFactor: 1.5}}, "", ""},
		{"outlier_factor", spiky, spiky + " UNION ALL SELECT 2020, 80000", Releases{Limits: meta.Gate{OutlierFactor: 2000}}, "", ""},
		{"a multiplier", "FROM sdmx()", "FROM sdmx(mult := '9')", sdmx, "redefined", `UNIT_MULT went from "6" to "9" in Land A`},
		{"a base period", "FROM sdmx()", "FROM sdmx(label := 'Index, 2005=100')", sdmx, "redefined", "2005=100"},
		{"a label's wording", "FROM sdmx()", "FROM sdmx(label := 'Indices (2015 = 100)')", sdmx, "", ""},
		{"a constant dimension", "FROM sdmx()", "FROM sdmx(adjusted := 'NSA')", sdmx, "redefined", `"SCA" to "NSA"`},
		{"a second code", "FROM sdmx()", "FROM sdmx() UNION ALL FROM sdmx(adjusted := 'NSA')", sdmx, "redefined", "NSA and SCA"},
		{"a new dimension", "FROM sdmx()", "SELECT 'x' AS base, * FROM sdmx()", sdmx, "redefined", "base"},
		{"a flag that ends", "SELECT *, 'p' AS OBS_FLAG FROM sdmx()", "FROM sdmx()", sdmx, "", ""},
	} {
		kinds, details := d.judge(c.before, c.after, c.Releases)
		if strings.Join(kinds, " ") != c.kinds || !strings.Contains(details, c.detail) {
			t.Errorf("%s: want %q and %q, got %s", c.name, c.kinds, c.detail, details)
		}
	}
}

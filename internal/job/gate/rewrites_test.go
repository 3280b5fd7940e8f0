package gate

import (
	"strings"
	"testing"

	"github.com/etl/etl/internal/model/meta"
)

func TestHistoryThatChangesByNoOneFactor(t *testing.T) {
	d := open(t)
	d.exec(sample + `
		CREATE TABLE rate AS SELECT year, 1.4 + sin(year) / 5 AS v FROM range(2000, 2020) AS r(year);
		CREATE TABLE near_zero AS SELECT year, sin(year) AS v FROM range(2000, 2020) AS r(year);
		CREATE TABLE many AS SELECT 'n' || i AS e, year, 100.0 * i + year - 2000 + sin(year * i) AS v
			FROM range(1, 100) AS a(i), range(2000, 2020) AS r(year);
		CREATE TABLE alike AS SELECT 'n' || i AS e, year, 10 + hash(i) % 2000 / 100 + hash(i, year) % 300 / 100 AS v
			FROM range(500) AS a(i), range(2000, 2020) AS r(year);
		CREATE TABLE zeros AS SELECT e, year, if(year < 2005, 0, v) AS v FROM many WHERE e IN ('n2', 'n3');`)
	with := func(value, from string) string { return "SELECT * REPLACE (" + value + " AS v) FROM " + from }
	const earlier = "lag(v, 1, v) OVER (PARTITION BY e ORDER BY year)"
	const numbered = "SELECT row_number() OVER (ORDER BY e, year) AS id, * FROM "
	for _, c := range []struct {
		name, before, after string
		want                []string // a part of each fault's detail
	}{
		{"two entities change places", "FROM t", "SELECT * REPLACE (translate(e, 'AB', 'BA') AS e) FROM t", []string{"rewritten in 2 of 5"}},
		{"two of many change places", "FROM many", "SELECT * REPLACE (if(e IN ('n1', 'n2'), translate(e, '12', '21'), e) AS e) FROM many",
			[]string{"rewritten in 2 of 99 series: n1 has the old values of n2"}},
		{"two that start with zeros change places", "FROM zeros", "SELECT * REPLACE (translate(e, '23', '32') AS e) FROM zeros", []string{"rewritten"}},
		{"one of many is redrawn", "FROM many", with("if(e = 'n1', v + 40, v)", "many"), nil},
		{"a few are redrawn, to the level of others", "FROM alike", with("if(e LIKE 'n1_' OR e LIKE 'n2_', 1.25 + hash(e, year) % 30 / 100, 1) * v", "alike"), nil},
		{"a rate is inverted", "FROM rate", with("1 / v", "rate"), []string{"20 of 20 values"}},
		{"a rate with one infinity is inverted", with("if(year = 2000, 'inf'::DOUBLE, v)", "rate"), with("if(year = 2000, 'inf'::DOUBLE, 1 / v)", "rate"),
			[]string{"rewritten"}},
		{"another baseline", "FROM near_zero", with("v + 0.7", "near_zero"), []string{"rewritten"}},
		{"rewritten as whole numbers", "FROM old WHERE e = 'A'", with("round(v * (1.3 + year % 5 / 5))", "t WHERE e = 'A'"), []string{"rewritten"}},

		{"every year is one late", "FROM t", "SELECT * REPLACE (year + 1 AS year) FROM t", []string{"shifted in 5 of 5"}},
		{"a slip that starts part of the way through", "FROM old", with("if(year >= 1985, "+earlier+", v)", "t"), []string{"shifted in 5 of 5"}},
		{"one entity takes the next year's values", "FROM old", with("if(e = 'B', lead(v) OVER (PARTITION BY e ORDER BY year), v)", "t QUALIFY year < 2020"),
			[]string{"B has its old values one period earlier"}},
		{"row numbers, when a year is added", numbered + "old", numbered + "t", nil},
		{"a straight line is corrected by one step", with("500 + year / 10", "rate"), with("500.1 + year / 10", "rate"), nil},
		{"a cycle that matches by chance", with("1000 + [0, 5, 3, 9][1 + year % 4]", "rate"), with("1000 + [5, 3, 9, 0][1 + year % 4]", "rate"), nil},
		{"a slip hides no other fault", "FROM many", with("CASE WHEN e = 'n99' THEN "+earlier+" WHEN length(e) = 2 THEN v * (1.3 + year % 5 / 5) ELSE v END", "many"),
			[]string{"shifted in 1 of 99", "rewritten in 9 of 99"}},

		{"decimals are cut off", "FROM t", with("trunc(v)", "t"), []string{"lost its decimals"}},
		{"decimals near one are cut off", with("year - 1900 + 0.95", "rate"), with("year - 1900", "rate"), []string{"119.95 is now 119"}},
		{"decimals that are nothing beside the values", with("v + 1e6", "t"), with("round(v + 1e6)", "t"), nil},
		{"fewer decimals", "FROM rate", with("round(v, 2)", "rate"), nil},
	} {
		kinds, details := d.judge(c.before, c.after, Releases{})
		matches := len(kinds) == len(c.want)
		for _, part := range c.want {
			matches = matches && strings.Contains(details, part)
		}
		if !matches {
			t.Errorf("%s: want %q, got %s", c.name, c.want, details)
		}
	}
	if kinds, details := d.judge("FROM rate", with("1 / v", "rate"), Releases{Limits: meta.Gate{RescaleFactor: 3}}); len(kinds) > 0 {
		t.Errorf("rewritten within rescale_factor: %s", details)
	}
}

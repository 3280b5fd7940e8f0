package warehouse

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestTableNames(t *testing.T) {
	const u = "warehouse://garden/un-wpp/2024-07-15/population"
	for table, want := range map[string]string{
		"population": "garden_un_wpp_population", `By "age"`: "garden_un_wpp_population_by__age_",
	} {
		if got := tableName(u, table); got != want {
			t.Errorf("%s is named %s, want %s", table, got, want)
		}
	}
}

func TestLongNamesStayApart(t *testing.T) {
	for n := range 70 {
		stem := strings.Repeat("x", n) + strings.Repeat("語", 10)
		a, b := shorten(stem+"a"), shorten(stem+"b")
		if a == b || len(a) > 63 || !utf8.ValidString(a) || shorten(a) != a {
			t.Errorf("%s gives %s and %s", stem, a, b)
		}
	}
}

package duck

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestLastGivesTheLastRowAfterASpill(t *testing.T) {
	// There is a value for each size of state. The filter leaves some parts of a group without one.
	var right []string
	for _, value := range []string{
		"(%% % 100)::TINYINT", "(%% % 999)::SMALLINT", "%%::INTEGER", "%% / 7", "%%::HUGEINT", "%%::DECIMAL(9, 1)",
		"'a text too long to inline ' || %%", "[%%]", "nullif(%% % 3, 0)",
	} {
		of := func(row string) string { return "(" + strings.ReplaceAll(value, "%%", row) + ")" }
		right = append(right, "last"+of("i")+" IS NOT DISTINCT FROM "+of("max(i)"))
	}
	right = append(right, "last(i) FILTER (i < 200000) IS NOT DISTINCT FROM max(i) FILTER (i < 200000)")
	query := "SELECT count(*) FILTER (NOT is_right) FROM (SELECT " + strings.Join(right, " AND ") +
		" AS is_right FROM range(900000) r(i) GROUP BY hash(i) % 400000)"
	spill := filepath.Join(t.TempDir(), "spill")
	wrong, err := openForTest(t, Options{Threads: 1, Memory: 120e6, Spill: spill}).Strings(t.Context(), query)
	if err != nil || wrong[0] != "0" {
		t.Errorf("groups with a wrong value: %v, %v", wrong, err)
	}
	if _, err := os.Stat(spill); err != nil {
		t.Errorf("nothing spilled: %v", err)
	}
}

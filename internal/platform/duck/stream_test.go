package duck

import (
	"strconv"
	"strings"
	"testing"
)

func TestStreamGivesEveryRowInOrder(t *testing.T) {
	const rows = 5000
	var next int64
	query := "SELECT i, repeat('é', i % 20) || i FROM range(5000) AS r(i) ORDER BY i"
	err := openForTest(t, Options{}).Stream(t.Context(), query, func(chunk Chunk) error {
		texts := chunk.Texts(1)
		for row, i := range Numbers[int64](chunk, 0) {
			if i != next || texts[row] != strings.Repeat("é", int(i%20))+strconv.FormatInt(i, 10) {
				t.Fatalf("row %d is %d, %q", next, i, texts[row])
			}
			next++
		}
		return nil
	})
	if err != nil || next != rows {
		t.Errorf("got %d rows, %v", next, err)
	}
}

func TestStreamNeverEndsEarlyInSilence(t *testing.T) {
	conn := openForTest(t, Options{})
	for query, want := range map[string]string{
		"SELECT if(i < 2000000, i, error('late')) FROM range(3000000) AS r(i)": "late",
		"SELECT nullif(i, 3000) FROM range(5000) AS r(i)":                      "null",
		"FROM nowhere": "nowhere",
	} {
		err := conn.Stream(t.Context(), query, func(Chunk) error { return nil })
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", query, err)
		}
	}
}

func TestAStreamNamesTheFailureOfAnotherThread(t *testing.T) {
	conn := openForTest(t, Options{Threads: 8})
	for range 40 {
		err := conn.Stream(t.Context(), "SELECT if(range = 299999, error('late'), range) FROM range(300000)",
			func(Chunk) error { return nil })
		if err == nil || !strings.Contains(err.Error(), "late") {
			t.Fatalf("got %v, want the query's own error", err)
		}
	}
}

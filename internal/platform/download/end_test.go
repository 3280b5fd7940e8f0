package download

import (
	"io"
	"net/http"
	"strings"
	"testing"
)

// closing answers as an old server does, with no length and no chunks.
func closing(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		conn, _, _ := http.NewResponseController(w).Hijack()
		_, _ = io.WriteString(conn, "HTTP/1.0 200 OK\r\n\r\n"+body)
		conn.Close()
	}
}

func TestAReplyWithNoMarkedEndIsConfirmed(t *testing.T) {
	const whole, cut, shorter = "year,n\n2020,1\n2021,2\n", "year,n\n2020,1\n", "year,n\n"
	type replies []http.HandlerFunc
	for name, c := range map[string]struct {
		replies replies
		want    string
		calls   int32
	}{
		"whole":              {replies{closing(whole)}, whole, 2},
		"cut at a line end":  {replies{closing(cut), closing(whole)}, whole, 4},
		"cut in a last cell": {replies{closing("year,n\n2020,1\n2021,"), closing(whole)}, whole, 4},
		"cut the next time":  {replies{closing(whole), closing(cut), closing(whole)}, whole, 4},
		"with the time":      {replies{closing("# 9:59\n" + whole), closing("# 10:00\n" + whole)}, "# 10:00\n" + whole, 2},
		"never the same":     {replies{closing(cut), closing(shorter), closing(whole), closing(cut)}, "sent 3 lines and then 2", 4},
		"XML":                {replies{closing("<a>\n</a>")}, "<a>\n</a>", 1},
		"a zip":              {replies{closing("PK\x03\x04\n")}, "PK", 1},
		"with a length":      {replies{answer(http.StatusOK, whole)}, whole, 1},
	} {
		address, calls := serve(t, c.replies...)
		got, err := get(t, Options{Attempts: 2}, Request{URL: address})
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) || calls.Load() != c.calls {
			t.Errorf("%s: got %q in %d requests, want %q in %d", name, got, calls.Load(), c.want, c.calls)
		}
	}
}

package status

import "testing"

func TestForRecordKeepsNoSecret(t *testing.T) {
	t.Setenv("PRODUCER_LOGIN", "open sesame")
	t.Setenv("API_KEY", "k3y5")
	for text, want := range map[string]string{
		"denied for open+sesame and k3y5":                     "denied for ${PRODUCER_LOGIN} and ${API_KEY}",
		"https://me:pw@host.test/a.csv?key=abc: HTTP 403":     "https://host.test/a.csv: HTTP 403",
		"x.sh: exit status 1\nwhat it printed":                "x.sh: exit status 1",
		"does not build\ndata://garden/a/b/c: bad key\n  A 7": "does not build; data://garden/a/b/c: bad key",
		"nothing was downloaded, because:\n  no store":        "nothing was downloaded, because: no store",
	} {
		if got := forRecord(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

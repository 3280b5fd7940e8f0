package cli

import (
	"strings"
	"testing"
)

func TestAProvidersTextCannotSteerTheTerminal(t *testing.T) {
	var out strings.Builder
	(&app{stderr: &out}).sdmxWarnings([]string{"cut\x1b[2J\noff"})
	if err := printColumns(&out, [][]string{{"ID", "NAME"}, {"a\tb", "c\r\nd"}}); err != nil {
		t.Fatal(err)
	}
	if want := "warning: cut [2J off\nID   NAME\na b  c d\n"; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}

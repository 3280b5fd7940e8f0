package testkit

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/etl/etl/internal/testkit/postgres"
)

// StartPostgres runs a real PostgreSQL on loopback until the test ends, and returns its URL.
func StartPostgres(t testing.TB) string {
	t.Helper()
	for _, name := range []string{"initdb", "postgres", "psql"} {
		Program(t, name)
	}
	server, err := postgres.Start("fsync=off")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Stop)
	return server.URL
}

// Psql runs SQL, and returns a line for each row, with | between cells.
func Psql(t testing.TB, url, sql string) string {
	t.Helper()
	cmd := exec.Command("psql", "-XAtq", "-v", "ON_ERROR_STOP=1", "-c", sql, url)
	cmd.Env = append(os.Environ(), "PGCLIENTENCODING=UTF8")
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", sql, err, out)
	}
	return strings.TrimSuffix(string(out), "\n")
}

package testkit

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// PostgresPassword is that of the server's one user.
const PostgresPassword = "pg-test-secret"

// StartPostgres runs a real PostgreSQL on loopback until the test ends, and returns its URL.
func StartPostgres(t testing.TB) string { return StartPostgresWith(t, "fsync=off") }

// StartPostgresWith is StartPostgres with one setting, written name=value, in place of the one that makes tests quick.
func StartPostgresWith(t testing.TB, setting string) string {
	t.Helper()
	Program(t, "psql")
	initdb, postgres := Program(t, "initdb"), Program(t, "postgres")
	dir, owner, err := postgresFolder()
	t.Cleanup(func() { os.RemoveAll(dir) })
	if err != nil {
		t.Fatal(err)
	}
	command := func(program string, args ...string) *exec.Cmd {
		cmd := exec.CommandContext(context.Background(), program, append(args, "-D", "data")...)
		cmd.Dir, cmd.SysProcAttr = dir, &syscall.SysProcAttr{Credential: owner}
		return cmd
	}
	setup := command(initdb, "-U", "etl", "--pwfile=password", "--auth=scram-sha-256", "--no-sync", "--no-locale", "-E", "UTF8")
	if out, err := setup.CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, out)
	}

	address := FreeAddress(t)
	host, port, _ := strings.Cut(address, ":")
	server := command(postgres, "-h", host, "-p", port, "-k", "", "-c", setting)
	// Unlike a kill, this signal also ends the server's children.
	server.Cancel = func() error { return server.Process.Signal(syscall.SIGQUIT) }
	Serve(t, server, func() bool {
		status, _ := os.ReadFile(filepath.Join(dir, "data", "postmaster.pid"))
		return bytes.Contains(status, []byte("\nready"))
	})
	return "postgres://etl:" + PostgresPassword + "@" + address + "/postgres"
}

// postgresFolder makes a folder with the password in it. PostgreSQL refuses to
// run as root, so root gives the folder to another user, who is returned.
func postgresFolder() (dir string, owner *syscall.Credential, err error) {
	dir, err = os.MkdirTemp("", "etl-postgres-")
	if err != nil {
		return "", nil, err
	}
	err = os.WriteFile(filepath.Join(dir, "password"), []byte(PostgresPassword), 0o644)
	if err != nil || os.Geteuid() != 0 {
		return dir, nil, err
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return dir, nil, err
	}
	uid, _ := strconv.Atoi(nobody.Uid)
	gid, _ := strconv.Atoi(nobody.Gid)
	return dir, &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, os.Chown(dir, uid, gid)
}

// Package postgres runs a throwaway PostgreSQL, from the programs on PATH, for tests and benchmarks.
package postgres

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"time"
)

// Password is that of the server's one user.
const Password = "pg-test-secret"

// Server listens on loopback only.
type Server struct {
	URL string

	dir   string
	owner *syscall.Credential
	cmd   *exec.Cmd
	ended chan struct{}
}

// Start makes an empty cluster and waits until it answers. Settings are name=value.
func Start(settings ...string) (*Server, error) {
	dir, err := os.MkdirTemp("", "etl-postgres-")
	if err != nil {
		return nil, err
	}
	s := &Server{dir: dir}
	err = s.initialise()
	if err == nil {
		err = s.listen(settings)
	}
	if err != nil {
		s.Stop()
		return nil, err
	}
	return s, nil
}

func (s *Server) initialise() error {
	if os.Geteuid() == 0 { // PostgreSQL refuses to run as root
		nobody, err := user.Lookup("nobody")
		if err != nil {
			return err
		}
		uid, _ := strconv.Atoi(nobody.Uid)
		gid, _ := strconv.Atoi(nobody.Gid)
		s.owner = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
		if err := os.Chown(s.dir, uid, gid); err != nil {
			return err
		}
	}
	if err := os.WriteFile(filepath.Join(s.dir, "password"), []byte(Password), 0o644); err != nil {
		return err
	}
	initdb := s.command("initdb", "-D", "data", "-U", "etl", "--pwfile=password", "--auth=scram-sha-256", "--no-sync", "--no-locale", "-E", "UTF8")
	if out, err := initdb.CombinedOutput(); err != nil {
		return fmt.Errorf("initdb: %w\n%s", err, out)
	}
	return nil
}

func (s *Server) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.SysProcAttr = s.dir, &syscall.SysProcAttr{Credential: s.owner}
	return cmd
}

func (s *Server) listen(settings []string) error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	address := listener.Addr().(*net.TCPAddr)
	listener.Close()
	s.URL = fmt.Sprintf("postgres://etl:%s@%s/postgres", Password, address)
	args := []string{"-D", "data", "-h", "127.0.0.1", "-p", strconv.Itoa(address.Port), "-k", ""}
	for _, setting := range settings {
		args = append(args, "-c", setting)
	}
	var log bytes.Buffer
	cmd := s.command("postgres", args...)
	cmd.Stderr, cmd.WaitDelay = &log, time.Second
	if err := cmd.Start(); err != nil {
		return err
	}
	s.cmd, s.ended = cmd, make(chan struct{})
	go func() { _ = cmd.Wait(); close(s.ended) }()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); {
		if status, _ := os.ReadFile(filepath.Join(s.dir, "data", "postmaster.pid")); bytes.Contains(status, []byte("\nready")) {
			return nil
		}
		select {
		case <-s.ended:
			return fmt.Errorf("postgres did not start:\n%s", &log)
		case <-time.After(20 * time.Millisecond):
		}
	}
	return fmt.Errorf("postgres did not answer on %s within a minute", address)
}

// Stop ends the server and deletes its data.
func (s *Server) Stop() {
	if s.cmd != nil {
		_ = s.cmd.Process.Signal(syscall.SIGQUIT) // unlike a kill, it takes the server's children along
		<-s.ended
	}
	_ = os.RemoveAll(s.dir)
}

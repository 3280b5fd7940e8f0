package testkit

import (
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// MinIO is a real S3 server on loopback.
type MinIO struct {
	// Env gives a process the server's address and keys.
	Env []string
}

// StartMinIO runs a server with these empty buckets until the test ends.
func StartMinIO(t testing.TB, buckets ...string) MinIO {
	t.Helper()
	const user, password = "etl-test", "etl-test-password"
	dir, address := t.TempDir(), FreeAddress(t)
	for _, bucket := range buckets { // on one drive, a folder is a bucket
		if err := os.Mkdir(filepath.Join(dir, bucket), 0o777); err != nil {
			t.Fatal(err)
		}
	}
	cmd := exec.Command(Program(t, "minio"), "server", "--quiet", "--address", address, "--certs-dir", t.TempDir(), dir)
	cmd.Env = []string{"HOME=" + t.TempDir(), "MINIO_ROOT_USER=" + user, "MINIO_ROOT_PASSWORD=" + password,
		"MINIO_BROWSER=off", "MINIO_UPDATE=off", "MINIO_CI_CD=on"}
	Serve(t, cmd, func() bool {
		response, err := http.Get("http://" + address + "/minio/health/cluster")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
	return MinIO{Env: []string{
		"AWS_ENDPOINT_URL_S3=http://" + address, "AWS_REGION=us-east-1", "AWS_EC2_METADATA_DISABLED=true",
		"AWS_ACCESS_KEY_ID=" + user, "AWS_SECRET_ACCESS_KEY=" + password, "AWS_SESSION_TOKEN=",
	}}
}

// Setenv points the test's own process, and those it starts, at the server.
func (m MinIO) Setenv(t testing.TB) {
	for _, variable := range m.Env {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
}

// FreeAddress returns a loopback address that nothing listens on.
func FreeAddress(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

// Serve starts a server, waits until it is ready, and kills it when the test ends, or calls its Cancel.
func Serve(t testing.TB, cmd *exec.Cmd, ready func() bool) {
	t.Helper()
	var log strings.Builder
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &log, &log, time.Second
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	ended := make(chan struct{})
	go func() { _ = cmd.Wait(); close(ended) }()
	end := cmd.Process.Kill
	if cmd.Cancel != nil {
		end = cmd.Cancel
	}
	stop := func() { _ = end(); <-ended }
	t.Cleanup(stop)
	for deadline := time.After(time.Minute); !ready(); {
		select {
		case <-time.After(20 * time.Millisecond):
			continue
		case <-ended:
		case <-deadline:
		}
		stop()
		t.Fatalf("%s did not start:\n%s", cmd, &log)
	}
}

// StartTemporal runs a real Temporal server on loopback until the test ends, and returns its address.
func StartTemporal(t testing.TB) string {
	t.Helper()
	program, address, env := Program(t, "temporal"), FreeAddress(t), []string{"HOME=" + t.TempDir()}
	host, port, _ := net.SplitHostPort(address) // well formed
	server := exec.Command(program, "server", "start-dev", "--headless", "--ip", host, "--port", port, "--log-level", "error",
		"--dynamic-config-value", "history.transferProcessorMaxPollRPS=1000") // else each hand-over waits 50 ms
	server.Env = env
	Serve(t, server, func() bool {
		if conn, err := net.Dial("tcp", address); err != nil || conn.Close() != nil {
			return false
		}
		// The port opens before the namespace can be used.
		probe := exec.Command(program, "workflow", "count", "--address", address)
		probe.Env = env
		return probe.Run() == nil
	})
	return address
}

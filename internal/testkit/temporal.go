package testkit

import (
	"net"
	"os/exec"
	"testing"
)

// StartTemporal runs a real Temporal server on loopback until the test ends, and returns its address.
func StartTemporal(t testing.TB) string {
	t.Helper()
	program, address, env := Program(t, "temporal"), FreeAddress(t), []string{"HOME=" + t.TempDir()}
	host, port, _ := net.SplitHostPort(address) // well formed
	server := exec.Command(program, "server", "start-dev", "--headless", "--ip", host, "--port", port, "--log-level", "error",
		"--dynamic-config-value", "history.transferProcessorMaxPollRPS=1000") // else each hand-over waits 50 ms
	server.Env = env
	Serve(t, server, func() bool {
		conn, err := net.Dial("tcp", address)
		if err != nil {
			return false
		}
		conn.Close()
		// The port opens before the namespace can be used.
		probe := exec.Command(program, "workflow", "count", "--address", address)
		probe.Env = env
		return probe.Run() == nil
	})
	return address
}

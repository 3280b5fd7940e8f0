package sdmx

import (
	"crypto/rand"
	"io"
	"strings"
	"testing"
)

func TestEndlessStreamIsRefused(t *testing.T) {
	if err := Stream("input", rand.Reader).copyStream(io.Discard, 1000); err == nil || !strings.Contains(err.Error(), "save it as a file") {
		t.Errorf("got %v", err)
	}
	if err := Stream("input", io.LimitReader(rand.Reader, 1000)).copyStream(io.Discard, 1000); err != nil {
		t.Error(err)
	}
}

package duck

import (
	"strings"
	"testing"

	"github.com/etl/etl/internal/platform/duck/floatsum"
)

func TestAnotherDuckDBIsRefusedBeforeItIsTouched(t *testing.T) {
	err := floatsum.Install(nil, "v9.9.9")
	if err == nil || !strings.Contains(err.Error(), "v9.9.9") || !strings.Contains(err.Error(), "Upgrading DuckDB") {
		t.Fatalf("got %v, want a refusal that names the version and the remedy", err)
	}
}

package cli

import (
	"runtime/debug"

	"github.com/etl/etl/internal/platform/duck"
)

// version is what the Go toolchain stamped: a release's tag, or the date and hash of a commit.
func version() string {
	stamp := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		stamp = info.Main.Version
	}
	return stamp + ", with DuckDB " + duck.Version
}

// Command write rewrites the mirror of samples, and the pins that point into
// it. Run it from the repository's root: go run ./internal/testkit/samples/write
package main

import (
	"fmt"
	"os"

	"github.com/etl/etl/internal/testkit/samples"
)

func main() {
	if err := samples.Write("."); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

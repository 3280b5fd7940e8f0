// Command etl-cluster builds a workspace's steps on many machines, through Temporal.
package main

import (
	"os"

	"github.com/etl/etl/internal/cli/clustercli"
)

func main() {
	os.Exit(clustercli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// Command etl keeps statistical datasets up to date.
package main

import (
	"os"

	"github.com/etl/etl/internal/cli"
)

func main() {
	os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

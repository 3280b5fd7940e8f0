package main

import (
	"os/exec"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/etl/etl/internal/testkit"
)

func TestQueryOutput(t *testing.T) {
	t.Parallel()
	stories(t, "output", testscript.Params{})
}

// These stories hand etl's files to readers that share no code with it.
func TestIndependentReaders(t *testing.T) {
	t.Parallel()
	check := exec.Command(testkit.Program(t, "python3"), "-c", "import datapackage, frictionless, openpyxl, pandas, pyarrow")
	if out, err := check.CombinedOutput(); err != nil {
		testkit.Missing(t, "python3 lacks a package: "+string(out))
	}
	stories(t, "delivery", testscript.Params{})
}

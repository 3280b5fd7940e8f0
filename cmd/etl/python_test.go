package main

import (
	"os/exec"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/etl/etl/internal/testkit"
)

// TestPythonSteps runs each story in a stand-in for a checkout of owid/etl.
func TestPythonSteps(t *testing.T) {
	t.Parallel()
	if exec.Command(testkit.Program(t, "python3"), "-c", "import pandas, pyarrow").Run() != nil {
		testkit.Missing(t, "python3 lacks pandas or pyarrow")
	}
	checkout, err := txtar.ParseFile("testdata/python/checkout.txtar")
	if err != nil {
		t.Fatal(err)
	}
	stories(t, "python/stories", testscript.Params{
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"ran": ran},
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, testkit.GitEnv()...)
			return txtar.Write(checkout, env.WorkDir)
		},
	})
}

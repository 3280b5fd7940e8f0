// Package owid prepares what owid/etl's Python code needs to run one step or snapshot script.
//
// That code reads and writes fixed paths from the root of its checkout. So each run gets a small
// checkout of its own in a scratch folder, where it can harm neither data/ nor a descriptor.
package owid

import (
	_ "embed"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/platform/process"
)

// Launcher is all the Python that etl ships. It is part of the key of each step that it runs.
//
//go:embed launch.py
var Launcher string

// Checkout is the scratch folder Dir, which stands in for the workspace at Root.
type Checkout struct{ Root, Dir string }

func (c Checkout) path(name string) string { return filepath.Join(c.Dir, filepath.FromSlash(name)) }

func (c Checkout) write(name string, text []byte) error {
	if err := os.MkdirAll(filepath.Dir(c.path(name)), 0o777); err != nil {
		return err
	}
	return os.WriteFile(c.path(name), text, 0o666)
}

// link makes a path of the workspace appear in the checkout, unless that has its own.
func (c Checkout) link(name string) error {
	if err := os.Symlink(filepath.Join(c.Root, name), c.path(name)); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// script returns the call that runs u, with the library in the folder of that name.
func (c Checkout) script(interpreter string, u dag.URI, library, output string) (process.Script, error) {
	const launcher = "launch.py"
	packages, _ := fs.Glob(os.DirFS(library), "lib/*/owid") // The pattern is valid.
	search := []string{library}
	for _, name := range packages {
		search = append(search, filepath.Join(library, filepath.Dir(name)))
	}
	search = append(search, c.Root) // The library imports apps/, for its database alone.
	if inherited := os.Getenv("PYTHONPATH"); inherited != "" {
		search = append(search, inherited)
	}
	script := process.Script{
		Interpreter: interpreter, Root: c.Root, Dir: c.Dir, Path: c.path(launcher),
		RealPaths: strings.NewReplacer(c.path(launcher), "<etl>", c.Dir, c.Root),
		Env: []string{
			"BASE_DIR=" + c.Dir, "PYTHONPATH=" + strings.Join(search, string(os.PathListSeparator)),
			"ETL_STEP=" + string(u), "ETL_OUTPUT=" + output, "PYTHONUNBUFFERED=1",
			// A developer may have set these. They would change the tables unknown to the key, or ask for a git branch.
			"SUBSET=", "STAGING=", "DEFAULT_FORMATS=feather",
		},
	}
	return script, c.write(launcher, []byte(Launcher))
}

package cli

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/cli/progress"
	"github.com/etl/etl/internal/executor/cache"
	"github.com/etl/etl/internal/platform/workspace"
)

// Program lends etl's command line to another binary, so that what that one links stays out of etl.
type Program struct{ app app }

// Remote replaces a builder's executors with ones that send steps elsewhere.
// The client's Cache is nil if the workspace has none.
type Remote func(ws *workspace.Workspace, b *build.Builder, client *cache.Client, display *progress.Display) (disconnect func(), err error)

// NewProgram returns a Program whose builds go through remote.
func NewProgram(stdin io.Reader, stdout, stderr io.Writer, remote Remote) *Program {
	return &Program{app{stdin: stdin, stdout: stdout, stderr: stderr, remote: remote}}
}

// RunCommand is etl run.
func (p *Program) RunCommand() *cobra.Command { return p.app.runCommand() }

// Dir is the value of -C.
func (p *Program) Dir() string { return p.app.dir }

// Execute runs one command line and returns its exit code.
func (p *Program) Execute(root *cobra.Command, args []string) int {
	root.Version = version()
	return p.app.execute(root, args)
}

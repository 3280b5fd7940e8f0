package cli

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/etl/etl/internal/engine"
)

// Program lets etl-cluster reuse etl's commands, so that etl itself need not link Temporal.
type Program struct{ app app }

// NewProgram returns a Program whose builds go through remote.
func NewProgram(stdin io.Reader, stdout, stderr io.Writer, remote engine.Remote) *Program {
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

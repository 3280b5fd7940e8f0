package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/etl/etl/internal/cli/buildkite"
	"github.com/etl/etl/internal/job/update"
)

func (a *app) updateLog() update.Log {
	if buildkite.Active() {
		return groupedLog{a.stderr}
	}
	return plainLog{a.stderr}
}

type plainLog struct{ w io.Writer }

func (l plainLog) Section(title string) { fmt.Fprintln(l.w, title) }
func (l plainLog) Note(line string)     { buildkite.Text(l.w, line) }
func (l plainLog) Failed()              {}

type groupedLog struct{ w io.Writer }

func (l groupedLog) Section(title string) { buildkite.Group(l.w, title) }
func (l groupedLog) Note(line string)     { buildkite.Text(l.w, line) }
func (l groupedLog) Failed()              { buildkite.Expand(l.w) }

// annotate puts a summary on Buildkite's page, if there is one. The work is done either way.
func (a *app) annotate(ctx context.Context, topic string, annotation buildkite.Annotation) {
	if err := annotation.Send(ctx, topic); err != nil {
		fmt.Fprintln(a.stderr, "Warning:", err)
	}
}

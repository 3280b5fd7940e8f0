package cluster

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/log"
)

// Address names a task queue. Where Server or Namespace is empty, and for TLS and
// API keys, Temporal's own TEMPORAL_* variables and temporal.toml apply.
type Address struct {
	Server    string
	Namespace string
	Queue     string
}

// Connection is a client of one task queue.
type Connection struct {
	client client.Client
	Address
}

// Connect dials the server. Temporal's own warnings go to warnings.
func Connect(ctx context.Context, a Address, warnings io.Writer) (*Connection, error) {
	options, err := envconfig.LoadDefaultClientOptions()
	if err != nil {
		return nil, fmt.Errorf("the settings for Temporal: %w", err)
	}
	a.Server = cmp.Or(a.Server, options.HostPort, client.DefaultHostPort)
	a.Namespace = cmp.Or(a.Namespace, options.Namespace, client.DefaultNamespace)
	options.HostPort, options.Namespace = a.Server, a.Namespace
	handler := slog.NewTextHandler(warnings, &slog.HandlerOptions{Level: slog.LevelWarn})
	options.Logger = log.NewStructuredLogger(slog.New(quiet{handler}))
	c, err := client.DialContext(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("cannot reach Temporal at %s; check --address, "+
			"and for a hosted one TEMPORAL_API_KEY or TEMPORAL_TLS_*: %w", a.Server, err)
	}
	return &Connection{c, a}, nil
}

// Close ends the connection.
func (c *Connection) Close() { c.client.Close() }

// quiet drops the library's note of a failed activity, which the worker reports in its own words.
type quiet struct{ slog.Handler }

func (q quiet) Handle(ctx context.Context, r slog.Record) error {
	if r.Message == "Activity error." {
		return nil
	}
	return q.Handler.Handle(ctx, r)
}

func (q quiet) WithAttrs(attrs []slog.Attr) slog.Handler { return quiet{q.Handler.WithAttrs(attrs)} }

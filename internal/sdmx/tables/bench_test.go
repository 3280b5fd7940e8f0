package tables_test

import (
	"io"
	"testing"

	"github.com/etl/etl/internal/sdmx"
	"github.com/etl/etl/internal/sdmx/tables"
	"github.com/etl/etl/internal/testkit/sdmxtest"
)

// BenchmarkStages is for profiling; the targets are in internal/testkit/bench.
func BenchmarkStages(b *testing.B) {
	d := sdmxtest.Dataset{Seed: 1, Observations: 1_000_000}
	read := func(b *testing.B, data []byte) *sdmx.Message {
		m, err := sdmx.Read(b.Context(), sdmx.Bytes("message", data), sdmx.Options{})
		if err != nil {
			b.Fatal(err)
		}
		return m
	}
	for _, format := range []sdmxtest.Format{sdmxtest.CSV1, sdmxtest.Specific, sdmxtest.Generic, sdmxtest.JSON2} {
		b.Run(string(format), func(b *testing.B) {
			data := d.Bytes(format)
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				read(b, data).Close()
			}
		})
	}
	m := read(b, d.Bytes(sdmxtest.CSV1))
	defer m.Close()
	for name, stage := range map[string]func() error{
		"to-parquet": func() error { return tables.Of(m, false).WriteParquet(b.Context(), io.Discard) },
		"to-csv":     func() error { return tables.Of(m, false).WriteCSV(b.Context(), io.Discard) },
		"hash":       func() error { _, err := m.ContentHash(b.Context()); return err },
		"current": func() error {
			current, _, err := m.Current(b.Context())
			if err != nil {
				return err
			}
			return current.Close()
		},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if err := stage(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

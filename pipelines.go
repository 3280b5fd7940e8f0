// Package etl holds the repository's own pipelines, which 'etl init' copies.
// The program is in cmd/etl.
package etl

import "embed"

// Pipelines is the repository's workspace.
//
//go:embed etl.yml dag steps snapshots scripts .buildkite/automatic_dataset_updates.yml .gitattributes
var Pipelines embed.FS

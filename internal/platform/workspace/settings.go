package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"
)

// Settings is etl.yml, with its defaults and variables applied. To add a setting,
// add a field: its yaml tag gives the key and the ETL_ variable, its default tag
// the value where neither is set, and its doc tag the reference and the editor schema.
type Settings struct {
	Store         string              `yaml:"store" doc:"Where snapshots are kept: a folder or s3://bucket/prefix. Default: .etl/store."`
	PrivateStore  string              `yaml:"private_store" doc:"Where private snapshots are kept. Default: .etl/store."`
	Mirrors       []string            `yaml:"mirrors" doc:"Read-only folders or URLs, tried after the store."`
	Cache         string              `yaml:"cache" doc:"Shares built datasets: a folder or s3://bucket/prefix. Default: none."`
	CacheReadOnly bool                `yaml:"cache_read_only" doc:"Restore from the cache, and upload nothing to it."`
	LockFiles     []string            `yaml:"lock_files" doc:"Files that pin the scripts' packages, such as uv.lock. A change to one rebuilds every script step."`
	Warehouse     string              `yaml:"warehouse" doc:"Where grapher:// steps load: postgres://host/db, or a .duckdb file. Default: a DuckDB file under data/."`
	SiteTitle     string              `yaml:"site_title" default:"Data catalogue" doc:"The name on the catalogue's pages."`
	MemoryLimit   Size                `yaml:"memory_limit" doc:"Memory for all SQL steps together, or for a query or a comparison, such as 4GB; past it they spill to disk. Default: 80% of the machine's."`
	Interpreters  map[string]string   `yaml:"interpreters" default:"py: python3, R: Rscript, sh: bash" doc:"The command that runs a script, by file extension."`
	Git           Git                 `yaml:"git" doc:"Where updates are pushed."`
	Notify        string              `yaml:"notify" doc:"An address that gets a JSON POST when a job's state changes. Write it as ${NAME}, a secret from the environment."`
	StatusID      string              `yaml:"status_id" doc:"Names the workspace in the store's record of runs. Default: the git remote's host and path."`
	Buildkite     Buildkite           `yaml:"buildkite" doc:"What 'etl buildkite' writes in each step."`
	Providers     map[string]Provider `yaml:"providers" doc:"SDMX providers, by id: new ones, or changes to the built-in ones."`
	Download      Download            `yaml:"download" doc:"Retries and limits of requests to producers."`
}

// Git names the branch that updates are pushed to.
type Git struct {
	Remote string `yaml:"remote" default:"origin" doc:"The name of the remote."`
	Branch string `yaml:"branch" doc:"Default: the remote's own default branch."`
}

// Buildkite adjusts the generated pipelines.
type Buildkite struct {
	ConcurrencyGroup string        `yaml:"concurrency_group" default:"etl/shared-checkout" doc:"Its steps run one at a time, in the whole organisation. Give each workspace its own."`
	Timeout          time.Duration `yaml:"timeout" default:"1h" doc:"How long a step may run."`
}

// MemoryBytes is MemoryLimit in bytes, or 0 where none is set.
func (s Settings) MemoryBytes() uint64 { return uint64(s.MemoryLimit) }

// LockPaths returns LockFiles as paths of the workspace's sources.
// It leaves out any that is outside the workspace, which a build refuses.
func (s Settings) LockPaths() []string {
	var paths []string
	for _, name := range s.LockFiles {
		if name := path.Clean(name); fs.ValidPath(name) {
			paths = append(paths, name)
		}
	}
	return paths
}

// FindSettings returns the settings of the workspace that holds dir or, outside
// any, the defaults with the environment applied.
func FindSettings(dir string) (Settings, error) {
	ws, err := Find(dir)
	if errors.Is(err, ErrNotFound) {
		return loadSettings(os.DirFS(dir))
	}
	if err != nil {
		return Settings{}, err
	}
	return ws.Settings, nil
}

// WarehouseIsFile reports whether the warehouse setting names a DuckDB file.
func (s Settings) WarehouseIsFile() bool {
	return strings.HasSuffix(s.Warehouse, ".duckdb") && !strings.ContainsAny(s.Warehouse, ":=")
}

// OwnsWarehouse reports whether the warehouse is a file inside the workspace, which nobody else loads or reads.
func (s Settings) OwnsWarehouse() bool {
	return s.Warehouse == "" || s.WarehouseIsFile() && filepath.IsLocal(s.Warehouse)
}

package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/viper"

	"github.com/etl/etl/internal/platform/yamlfile"
)

// Settings is etl.yml. The doc tags feed the reference and the editor schema.
type Settings struct {
	Store         string              `yaml:"store" doc:"Where snapshots are kept: a folder or s3://bucket/prefix. Default: .etl/store."`
	PrivateStore  string              `yaml:"private_store" doc:"Where private snapshots are kept. Default: .etl/store."`
	Mirrors       []string            `yaml:"mirrors" doc:"Read-only folders or URLs, tried after the store."`
	Cache         string              `yaml:"cache" doc:"Shares built datasets: a folder or s3://bucket/prefix. Default: none."`
	CacheReadOnly bool                `yaml:"cache_read_only" doc:"Restore from the cache, and upload nothing to it."`
	LockFiles     []string            `yaml:"lock_files" doc:"Files that pin the scripts' packages, such as uv.lock. A change to one rebuilds every script step."`
	Warehouse     string              `yaml:"warehouse" doc:"Where grapher:// steps load: postgres://host/db, or a .duckdb file. Default: a DuckDB file under data/."`
	SiteTitle     string              `yaml:"site_title" doc:"The name on the catalogue's pages. Default: Data catalogue."`
	MemoryLimit   string              `yaml:"memory_limit" doc:"Memory for all SQL steps together, such as 4GB; past it they spill to disk. Default: 80% of the machine's."`
	Interpreters  map[string]string   `yaml:"interpreters" doc:"The command that runs a script, by file extension. Default: py: python3, R: Rscript, sh: bash."`
	Git           Git                 `yaml:"git" doc:"Where updates are pushed."`
	Providers     map[string]Provider `yaml:"providers" doc:"SDMX providers, by id: new ones, or changes to the built-in ones."`
	Download      Download            `yaml:"download" doc:"Retries and limits of requests to producers."`
}

// Git names the branch that updates are pushed to.
type Git struct {
	Remote string `yaml:"remote" doc:"Default: origin."`
	Branch string `yaml:"branch" doc:"Default: the remote's own default branch."`
}

// MemoryBytes is MemoryLimit in bytes, or 0 where none is set.
func (s Settings) MemoryBytes() uint64 {
	n, _ := humanize.ParseBytes(s.MemoryLimit) // checked on load
	return n
}

func loadSettings(sources fs.FS) (Settings, error) {
	s := Settings{
		Interpreters: map[string]string{"py": "python3", "R": "Rscript", "sh": "bash"},
		Git:          Git{Remote: "origin"},
	}
	text, err := fs.ReadFile(sources, SettingsFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return s, err
	}
	// Viper would lower-case provider ids and file extensions, and has no line
	// numbers, so it is given the environment only.
	root, err := yamlfile.Parse(SettingsFile, text)
	if err != nil {
		return s, err
	}
	if err := yamlfile.DecodeStrict(SettingsFile, root, &s); err != nil {
		return s, err
	}
	s.applyEnvironment()
	if text := os.Getenv("ETL_CACHE_READ_ONLY"); text != "" {
		if s.CacheReadOnly, err = strconv.ParseBool(text); err != nil {
			return s, fmt.Errorf("ETL_CACHE_READ_ONLY is %q; write true or false", text)
		}
	}
	if _, err := humanize.ParseBytes(s.MemoryLimit); s.MemoryLimit != "" && err != nil {
		return s, fmt.Errorf("%s: memory_limit %q is not a size; write it like 4GB", SettingsFile, s.MemoryLimit)
	}
	return s, nil
}

// applyEnvironment lets ETL_STORE, ETL_GIT_BRANCH and the like override the file.
func (s *Settings) applyEnvironment() {
	env := viper.New()
	env.SetEnvPrefix("etl")
	env.SetEnvKeyReplacer(strings.NewReplacer(".", "_"))
	env.AllowEmptyEnv(true)
	env.AutomaticEnv()
	for key, field := range map[string]*string{
		"store":         &s.Store,
		"private_store": &s.PrivateStore,
		"cache":         &s.Cache,
		"warehouse":     &s.Warehouse,
		"memory_limit":  &s.MemoryLimit,
		"git.remote":    &s.Git.Remote,
		"git.branch":    &s.Git.Branch,

		"download.attempts":      &s.Download.Attempts,
		"download.backoff":       &s.Download.Backoff,
		"download.stall_timeout": &s.Download.StallTimeout,
		"download.max_size":      &s.Download.MaxSize,
	} {
		env.SetDefault(key, *field)
		*field = env.GetString(key)
	}
	if env.IsSet("mirrors") {
		s.Mirrors = strings.FieldsFunc(env.GetString("mirrors"), func(r rune) bool { return r == ',' })
	}
}

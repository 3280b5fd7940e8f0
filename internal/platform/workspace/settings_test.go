package workspace

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/etl/etl/internal/platform/yamlfile"
)

// load reads an etl.yml with only the given ETL_ variables set.
func load(t *testing.T, text string, variables ...string) (Settings, error) {
	t.Helper()
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "ETL_") {
			t.Setenv(name, "") // This restores it after the test.
			os.Unsetenv(name)
		}
	}
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	return loadSettings(fstest.MapFS{SettingsFile: {Data: []byte(text)}})
}

func expect(t *testing.T, want Settings, text string, variables ...string) {
	t.Helper()
	got, err := load(t, text, variables...)
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v, %v\nwant %+v", got, err, want)
	}
}

func defaults() Settings {
	return Settings{
		SiteTitle:    "Data catalogue",
		Git:          Git{Remote: "origin"},
		Buildkite:    Buildkite{ConcurrencyGroup: "etl/shared-checkout", Timeout: time.Hour},
		Interpreters: map[string]string{"py": "python3", "R": "Rscript", "sh": "bash"},
	}
}

const everySetting = `
store: &store 007
private_store: *store
mirrors: ['a,b', c]
cache: s3://b/c
cache_read_only: yes
lock_files: [uv.lock]
warehouse: w.duckdb
site_title: 1.50
memory_limit: 4GB
git: {remote: up, branch: trunk}
buildkite: {concurrency_group: ours, timeout: 2h}
download: {attempts: "2", backoff: 1s, stall_timeout: 2m, max_size: 1000}
`

func everyVariable() []string {
	return []string{
		"ETL_STORE=s", "ETL_PRIVATE_STORE=p", "ETL_MIRRORS=m, n,", "ETL_CACHE=c", "ETL_CACHE_READ_ONLY=0",
		"ETL_LOCK_FILES=x.lock", "ETL_WAREHOUSE=w", "ETL_SITE_TITLE=A: b", "ETL_MEMORY_LIMIT=1 MiB",
		"ETL_GIT_REMOTE=r", "ETL_GIT_BRANCH=b", "ETL_DOWNLOAD_ATTEMPTS=9", "ETL_DOWNLOAD_BACKOFF=1ms",
		"ETL_DOWNLOAD_STALL_TIMEOUT=1h", "ETL_DOWNLOAD_MAX_SIZE=2kB",
		"ETL_BUILDKITE_CONCURRENCY_GROUP=g", "ETL_BUILDKITE_TIMEOUT=1m",
	}
}

func TestDefaults(t *testing.T) {
	for _, text := range []string{"", "# nothing\n", "git:\nstore:\ninterpreters:\ndownload: {attempts: '', backoff: }"} {
		expect(t, defaults(), text)
	}
}

func TestFileOverridesDefaults(t *testing.T) {
	expect(t, Settings{
		Store: "007", PrivateStore: "007", Mirrors: []string{"a,b", "c"}, Cache: "s3://b/c", CacheReadOnly: true,
		LockFiles: []string{"uv.lock"}, Warehouse: "w.duckdb", SiteTitle: "1.50", MemoryLimit: 4e9,
		Interpreters: defaults().Interpreters, Git: Git{"up", "trunk"}, Download: Download{2, time.Second, 2 * time.Minute, 1000},
		Buildkite: Buildkite{"ours", 2 * time.Hour},
	}, everySetting)
}

func TestVariablesOverrideTheFile(t *testing.T) {
	expect(t, Settings{
		Store: "s", PrivateStore: "p", Mirrors: []string{"m", "n"}, Cache: "c",
		LockFiles: []string{"x.lock"}, Warehouse: "w", SiteTitle: "A: b", MemoryLimit: 1 << 20,
		Interpreters: defaults().Interpreters, Git: Git{"r", "b"}, Download: Download{9, time.Millisecond, time.Hour, 2000},
		Buildkite: Buildkite{"g", time.Minute},
	}, everySetting, everyVariable()...)
}

func TestEmptyVariablesBringBackDefaultsButKeepSwitches(t *testing.T) {
	var empty []string
	for _, variable := range everyVariable() {
		name, _, _ := strings.Cut(variable, "=")
		empty = append(empty, name+"=")
	}
	want := defaults()
	want.CacheReadOnly = true
	expect(t, want, everySetting, empty...)
}

func TestNamesKeepTheirCaseAndDots(t *testing.T) {
	want := defaults()
	want.Interpreters = map[string]string{"py": "uv run", "R": "Rscript", "r": "littler", "sh": "bash", "tar.JL": "julia"}
	want.Providers = map[string]Provider{
		"My.Bank": {Headers: map[string]string{"X-Api.Key": "${KEY}"}, Params: map[string]string{"startPeriod": "2020", "c.x": ""}},
		"my.bank": {PerMinute: 3},
	}
	expect(t, want, `
interpreters: {py: uv run, r: littler, tar.JL: julia}
providers:
  My.Bank: {headers: {X-Api.Key: '${KEY}'}, params: {startPeriod: 2020, c.x: ''}}
  my.bank: {requests_per_minute: 3}
`, "ETL_INTERPRETERS=x", "ETL_PROVIDERS=x", "ETL_GIT=x", "ETL_DOWNLOAD=x")
}

// A script may call etl, so no setting may take its value from what etl gives to scripts.
func TestOtherVariablesAreNoSettings(t *testing.T) {
	expect(t, defaults(), "", "ETL_OUTPUT=x", "ETL_URL=x", "ETL_STEP=x", "ETL_INPUTS=x", "ETL_GIT_TOKEN=x")
	for key := range yamlfile.Fields(reflect.TypeFor[Settings]()) {
		if strings.HasPrefix(variableOf(key), "ETL_INPUT") {
			t.Errorf("the variable of %s could be that of a script's input", key)
		}
	}
}

func TestMistakesNameTheirPlace(t *testing.T) {
	for _, c := range []struct{ text, variable, want string }{
		{"\nstroe: x", "", `etl.yml:2: unknown key "stroe"; did you mean store?`},
		{"Store: x", "", `etl.yml:1: unknown key "Store"; did you mean store?`},
		{"providers:\n  A:\n    uri: x", "", `etl.yml:3: unknown key "uri"; did you mean url?`},
		{"providers:\n  A:\n    parallel: x", "", "etl.yml:3: expected a whole number, found `x`"},
		{"store: a\nstore: b", "", `etl.yml:2: mapping key "store" already defined at line 1`},
		{"git: main", "", "etl.yml:1: expected a mapping, found `main`"},
		{"mirrors: one", "", "etl.yml:1: expected a list, found `one`"},
		{"cache_read_only: maybe", "", "etl.yml:1: expected true or false, found `maybe`"},
		{"\nmemory_limit: lots", "", `etl.yml:2: memory_limit is "lots"; write a size, like 4GB`},
		{"download:\n  backoff: 5", "", `etl.yml:2: download.backoff is "5"; write a time above zero, like 500ms or 5m`},
		{"download:\n  attempts: 0", "", `etl.yml:2: download.attempts is "0"; write a whole number above zero`},
		{"memory_limit: 1GB", "ETL_MEMORY_LIMIT=80%", `ETL_MEMORY_LIMIT is "80%"; write a size, like 4GB`},
		{"", "ETL_DOWNLOAD_MAX_SIZE=10EB", `ETL_DOWNLOAD_MAX_SIZE is "10EB"; write a size, like 4GB`},
		{"", "ETL_CACHE_READ_ONLY=yes", `ETL_CACHE_READ_ONLY is "yes"; write true or false`},
	} {
		got, err := load(t, c.text+"\ncache: kept", strings.Fields(c.variable)...)
		if err == nil || err.Error() != c.want {
			t.Errorf("%q %s:\ngot  %v\nwant %s", c.text, c.variable, err, c.want)
		}
		if got.Cache != "kept" {
			t.Errorf("%q %s: the other settings were lost", c.text, c.variable)
		}
	}
}

func TestFindLooksUpwards(t *testing.T) {
	root := t.TempDir()
	inner := filepath.Join(root, "steps", "data")
	if err := os.MkdirAll(inner, 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(root, SettingsFile), nil, 0o666); err != nil {
		t.Fatal(err)
	}
	if ws, err := Find(inner); err != nil || ws.Root != root {
		t.Errorf("got %+v, %v", ws, err)
	}
}

func BenchmarkLoadSettings(b *testing.B) {
	sources := fstest.MapFS{SettingsFile: {Data: []byte(everySetting)}}
	for b.Loop() {
		if _, err := loadSettings(sources); err != nil {
			b.Fatal(err)
		}
	}
}

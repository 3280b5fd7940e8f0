package main

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

const (
	goldenFolder = "testdata/golden"
	goldenFile   = goldenFolder + "/hashes.json"
)

// goldenStep records what a step made, and from what. Sources is worked out
// here and not taken from the key, so a new way to hash keys excuses no new table.
type goldenStep struct {
	Engine   string            `json:"engine"`  // covers engineEpoch, DuckDB's version and the built-in macros
	Sources  string            `json:"sources"` // covers the step's own files and its inputs
	TableKey string            `json:"table_key"`
	Tables   map[string]string `json:"tables"`
}

// Workspaces and caches reuse a table for as long as its key stays the same. If
// the engine writes other bytes under an old key, they serve the old table in silence.
func TestGoldenTablesChangeOnlyWithTheEngineEpoch(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		t.Skip("table keys cover the platform, and the recorded ones are those of Linux on x86-64")
	}
	recorded := parsedJSON[map[string]goldenStep](t, string(readFile(t, goldenFile)))
	built := goldenSteps(t, buildGoldenWorkspace(t))

	for _, name := range slices.Sorted(maps.Keys(built)) {
		was, now := recorded[name], built[name]
		sameCauses := was.Engine == now.Engine && was.Sources == now.Sources
		switch {
		case maps.Equal(was.Tables, now.Tables):
		case sameCauses:
			t.Errorf("%s: its tables changed, but its files, its inputs and the engine's identity did not.\nwas %v\nnow %v\n"+
				"If the change is meant, raise engineEpoch, and then regenerate with ETL_UPDATE=1.", name, was.Tables, now.Tables)
		case was.TableKey == now.TableKey:
			t.Errorf("%s: its tables changed, but its table key did not. Make the key cover what changed, or raise engineEpoch.", name)
		}
	}
	if t.Failed() {
		return // Not even ETL_UPDATE records such a change.
	}

	text, err := json.MarshalIndent(built, "", "  ")
	noError(t, err)
	text = append(text, '\n')
	if os.Getenv("ETL_UPDATE") != "" {
		noError(t, os.WriteFile(goldenFile, text, 0o666))
	} else if !slices.Equal(text, readFile(t, goldenFile)) {
		t.Errorf("The engine's identity, a key, or a step's files or inputs changed. Regenerate %s, and review its diff:\n"+
			"ETL_UPDATE=1 go test ./cmd/etl -run Golden", goldenFile)
	}
}

// buildGoldenWorkspace builds the shipped pipelines, and the steps that try each reader and helper.
func buildGoldenWorkspace(t *testing.T) string {
	dir := shipped(t)
	noError(t, os.CopyFS(dir, os.DirFS(goldenFolder+"/workspace")))
	for _, file := range []string{"plain.csv", "european.csv", "records.json", "sheet.xlsx"} {
		etl(t, dir, "snapshot", "golden/latest/"+file, "--path-to-file", filepath.Join(dir, "files", file))
	}
	etl(t, dir, "run", "--export", "--dag-path", "dag/golden.yml")
	return dir
}

// goldenSteps describes each output of a workspace, by its folder under data.
func goldenSteps(t *testing.T, dir string) map[string]goldenStep {
	steps := map[string]goldenStep{}
	noError(t, fs.WalkDir(os.DirFS(filepath.Join(dir, "data")), ".", func(name string, _ fs.DirEntry, err error) error {
		if path.Base(name) == "index.json" {
			steps[path.Dir(name)] = describeGoldenStep(t, dir, path.Dir(name))
		}
		return err
	}))
	if len(steps) == 0 {
		t.Fatal("nothing was built")
	}
	return steps
}

func describeGoldenStep(t *testing.T, dir, step string) goldenStep {
	index := parsedJSON[struct {
		Etl struct {
			TableKey string `json:"table_key"`
			Recipe   []string
		}
	}](t, string(readFile(t, dir, "data", step, "index.json")))
	recipe := strings.Join(index.Etl.Recipe, "\n")
	engine := regexp.MustCompile(`(?m)^the engine (.+)$`).FindStringSubmatch(recipe)
	if engine == nil || index.Etl.TableKey == "" {
		t.Fatalf("the index of %s lacks its table key or the engine's line: %+v", step, index)
	}

	sources := hashFiles(t, dir, "steps/"+step+".*")
	maps.Copy(sources, hashFiles(t, dir, "steps/macros/*.sql"))
	for _, input := range regexp.MustCompile(`(data|snapshot)://([\w./-]+)`).FindAllStringSubmatch(recipe, -1) {
		uri, scheme, name := input[0], input[1], input[2]
		if scheme == "snapshot" {
			sources[uri] = hashPin(t, readFile(t, dir, "snapshots", name+".dvc"))
		} else {
			sources[uri] = hashMap(t, hashTables(t, dir, name))
		}
	}
	return goldenStep{Engine: engine[1], Sources: hashMap(t, sources), TableKey: index.Etl.TableKey, Tables: hashTables(t, dir, step)}
}

// hashPin leaves out a descriptor's metadata, whose date of access moves.
func hashPin(t *testing.T, descriptor []byte) string {
	var pin struct {
		Read yaml.Node `yaml:",omitempty"`
		Outs []struct{ MD5 string }
	}
	noError(t, yaml.Unmarshal(descriptor, &pin))
	text, err := yaml.Marshal(pin)
	noError(t, err)
	return shortHash(text)
}

// hashTables hashes the files that a step wrote, other than its metadata.
func hashTables(t *testing.T, dir, step string) map[string]string {
	tables := hashFiles(t, filepath.Join(dir, "data", step), "*")
	maps.DeleteFunc(tables, func(name, _ string) bool {
		return name == "index.json" || name == "README.md" || strings.HasSuffix(name, ".meta.json")
	})
	if len(tables) == 0 {
		t.Fatalf("%s has no tables", step)
	}
	return tables
}

func hashFiles(t *testing.T, dir, pattern string) map[string]string {
	names, err := fs.Glob(os.DirFS(dir), pattern)
	noError(t, err)
	hashes := map[string]string{}
	for _, name := range names {
		hashes[name] = shortHash(readFile(t, dir, name))
	}
	return hashes
}

func hashMap(t *testing.T, hashes map[string]string) string {
	text, err := json.Marshal(hashes) // which sorts the keys
	noError(t, err)
	return shortHash(text)
}

func shortHash(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:16])
}

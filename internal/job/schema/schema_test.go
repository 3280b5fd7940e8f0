package schema

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"github.com/etl/etl"
)

func validate(t *testing.T, kind string, text []byte) error {
	t.Helper()
	asJSON := func(value any) any {
		data, err := json.Marshal(value)
		if err == nil {
			value, err = jsonschema.UnmarshalJSON(bytes.NewReader(data))
		}
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
	var document any
	if err := yaml.Unmarshal(text, &document); err != nil {
		t.Fatal(err)
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource(kind, asJSON(Named(kind))); err != nil {
		t.Fatal(err)
	}
	return compiler.MustCompile(kind).Validate(asJSON(document))
}

func TestShippedFilesFit(t *testing.T) {
	for kind, pattern := range map[string]string{"dag": "dag/*", "descriptor": "snapshots/*/*/*.dvc", "meta": "steps/*/*/*/*.meta.yml", "settings": "etl.yml", "test": "steps/*/*/*/*.test.yml"} {
		files, _ := fs.Glob(etl.Pipelines, pattern)
		if len(files) == 0 {
			t.Errorf("no file matches %s", pattern)
		}
		for _, file := range files {
			text, _ := fs.ReadFile(etl.Pipelines, file)
			if err := validate(t, kind, text); err != nil {
				t.Errorf("%s: %v", file, err)
			}
		}
	}
}

func TestMistakesDoNotFit(t *testing.T) {
	for _, mistake := range []string{
		"dag step: {}", "dag steps: {garden/a/1/x: []}", "dag steps: {'data://a/b/c/d': [{'data://a/b/c/e': [nonsense]}]}",
		"descriptor read: {shet: a}", "descriptor read: {header: first}", "settings mirrors: one",
		"test tests: [{expected: {}}]", "test tests: [{expect: {x: {row: []}}}]",
		"meta tables: {x: {primary_key: country}}", "meta definitions: {common: {unti: kg}}",
	} {
		if kind, text, _ := strings.Cut(mistake, " "); validate(t, kind, []byte(text)) == nil {
			t.Errorf("%s fits", mistake)
		}
	}
}

package build

import (
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/etl/etl/internal/platform/workspace"
)

func TestAPythonStepReachesWhatItImports(t *testing.T) {
	const garden = "etl/steps/data/garden/"
	sources := fstest.MapFS{"etl/steps/__init__.py": {}, "etl/scripts/once.py": {}, "lib/x/owid/x/a.py": {}, "lib/x/tests/t.py": {}}
	for name, text := range map[string]string{
		"a/1/step.py": "import os, one as uno\r\nfrom . import (\n    two,  # (why)\n)\n\ndef f():\n    from ..up import x\n" +
			"from etl.steps.data.garden.b.latest import far\n'''\nfrom the docstring\nimport\n'''",
		"a/1/one.py":            "from package.inner import y\nimport step",
		"a/1/one.meta.yml":      "",
		"a/1/two.py":            "",
		"a/1/package/inner.py":  "",
		"a/1/shared.meta.yml":   "",
		"a/1/codes.csv":         "",
		"a/up.py":               "",
		"b/latest/far.py":       "",
		"a/1/other.py":          "",
		"a/1/other.meta.yml":    "",
		"b/latest/unrelated.py": "",
	} {
		sources[garden+name] = &fstest.MapFile{Data: []byte(text)}
	}
	l, err := NewFinder(new(workspace.Workspace).WithSources(sources), nil).List("data://garden/a/1/step")
	got := strings.ReplaceAll(strings.Join(l.Shared, " "), garden, "")
	const want = "a/1/codes.csv a/1/one.meta.yml a/1/one.py a/1/package/inner.py a/1/shared.meta.yml a/1/two.py a/up.py b/latest/far.py"
	if err != nil || got != want {
		t.Errorf("got %s, %v\nwant %s", got, err, want)
	}
	if !slices.Equal(l.Library, []string{"etl/steps/__init__.py", "lib/x/owid/x/a.py"}) {
		t.Errorf("the library is %v", l.Library)
	}
}

package cli

import (
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/etl/etl/internal/model/meta"
	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/workspace"
	"github.com/etl/etl/internal/platform/yamlfile"
)

// releasedNames reads what a release's reference lists: the names on each line, by the label that starts it.
func releasedNames(t *testing.T) map[string][]string {
	text, err := os.ReadFile("testdata/released.txt")
	if err != nil {
		t.Fatal(err)
	}
	names := map[string][]string{}
	for line := range strings.Lines(string(text)) {
		if !strings.HasPrefix(line, "#") {
			label, list, _ := strings.Cut(line, ":")
			names[label] = append(names[label], strings.Fields(list)...)
		}
	}
	return names
}

func TestReleasedCommandsTakeTheirFlags(t *testing.T) {
	for label, flags := range releasedNames(t) {
		words, isCommand := strings.CutPrefix(label, "etl ")
		if !isCommand {
			continue
		}
		cmd, _, err := (&app{}).rootCommand().Find(strings.Fields(words))
		if err != nil || cmd.CommandPath() != label {
			t.Errorf("%s is gone", label)
			continue
		}
		for _, flag := range flags {
			if !takesFlag(cmd, flag) {
				t.Errorf("%s no longer takes %s", label, flag)
			}
		}
	}
}

// takesFlag checks a flag such as -m,--message= whose equals sign says that it takes a value.
func takesFlag(cmd *cobra.Command, released string) bool {
	released, takesValue := strings.CutSuffix(released, "=")
	short, long, _ := strings.Cut(released, "--")
	flag := cmd.Flag(long)
	if flag == nil || takesValue != (flag.NoOptDefVal == "") {
		return false
	}
	return short == "" || short == "-"+flag.Shorthand+","
}

func TestReleasedKeysAreStillRead(t *testing.T) {
	released := releasedNames(t)
	for file, document := range map[string]reflect.Type{
		"settings":   reflect.TypeFor[workspace.Settings](),
		"descriptor": reflect.TypeFor[snapshot.Document](),
		"metadata":   reflect.TypeFor[meta.Spec](),
	} {
		if len(released[file]) == 0 {
			t.Errorf("no keys are listed for %s", file)
		}
		for _, key := range released[file] {
			if !hasKey(document, key) {
				t.Errorf("the %s key %s is gone", file, key)
			}
		}
	}
}

// hasKey follows a key such as tables.<name>.checks[].sql through the type that a file is read into.
func hasKey(t reflect.Type, key string) bool {
	for part := range strings.SplitSeq(strings.ReplaceAll(key, "[]", ".[]"), ".") {
		if t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
		switch {
		case part == "[]" && t.Kind() == reflect.Slice, part == "<name>" && t.Kind() == reflect.Map:
			t = t.Elem()
		case t.Kind() == reflect.Struct && yamlfile.Fields(t)[part].Type != nil:
			t = yamlfile.Fields(t)[part].Type
		default:
			return false
		}
	}
	return true
}

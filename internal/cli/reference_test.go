package cli

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"

	"github.com/etl/etl/internal/job/schema"
	"github.com/etl/etl/internal/model/meta"
	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/workspace"
	"github.com/etl/etl/internal/platform/yamlfile"
)

func TestReferenceIsCurrent(t *testing.T) {
	const page = "../../docs/reference.md"
	var want strings.Builder
	want.WriteString("# Reference\n\nGenerated from the code by `ETL_UPDATE=1 go test ./internal/cli`.\n\n## Commands\n\n" +
		"Each takes `-C DIR`, to look for the workspace from there. For `etl-cluster`, see [Scaling](scaling.md).\n")
	root := (&app{}).rootCommand()
	for _, group := range root.Groups() {
		fmt.Fprintf(&want, "\n### %s\n", group.ID)
		for _, cmd := range root.Commands() {
			if cmd.GroupID == group.ID {
				describeCommand(&want, cmd)
			}
		}
	}
	want.WriteString("\n## Settings\n\nEvery key of `etl.yml` is optional. A variable overrides the key of its name, as `ETL_STORE` does `store` and\n" +
		"`ETL_GIT_BRANCH` does `git.branch`; lists are separated by commas. `interpreters` and `providers` have none.\n" +
		"An empty variable brings back the default, except that it leaves a true-or-false key as the file has it.\n")
	describeKeys[workspace.Settings](&want)
	want.WriteString("\n## Descriptors\n\nThe older keys of owid/etl under `meta` load too.\n")
	describeKeys[snapshot.Document](&want)
	want.WriteString("\n## Step metadata\n\nThe keys of `<name>.meta.yml`.\n")
	describeKeys[meta.Spec](&want)

	if os.Getenv("ETL_UPDATE") != "" {
		if err := os.WriteFile(page, []byte(want.String()), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(page); err != nil || string(got) != want.String() {
		t.Errorf("docs/reference.md is out of date (%v); run ETL_UPDATE=1 go test ./internal/cli", err)
	}
}

// A command with no group would be missing from the reference.
func TestEveryCommandIsInAGroup(t *testing.T) {
	for _, cmd := range (&app{}).rootCommand().Commands() {
		if cmd.GroupID == "" {
			t.Errorf("etl %s is in no group; add it with addGroup", cmd.Name())
		}
	}
}

func cell(text string) string {
	return strings.NewReplacer("|", `\|`, "<", "&lt;", "*", `\*`).Replace(text)
}

func describeCommand(out *strings.Builder, cmd *cobra.Command) {
	for _, sub := range cmd.Commands() {
		describeCommand(out, sub)
	}
	if cmd.HasSubCommands() {
		return
	}
	fmt.Fprintf(out, "\n#### `%s`\n\n", strings.TrimSuffix(cmd.UseLine(), " [flags]"))
	fmt.Fprintf(out, "%s\n\n", cell(cmp.Or(cmd.Long, cmd.Short+".")))
	// Examples have an indent of two, and four make a block of code.
	fmt.Fprintf(out, "  %s\n", strings.ReplaceAll(cmd.Example, "\n", "\n  "))
	header := "\n| Flag | Meaning |\n|---|---|\n"
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		value, usage := pflag.UnquoteUsage(f)
		name := strings.TrimSpace("--" + f.Name + " " + value)
		if f.Shorthand != "" {
			name = "-" + f.Shorthand + ", " + name
		}
		if !slices.Contains([]string{"", "0", "0s", "false", "[]"}, f.DefValue) {
			usage += " (default " + f.DefValue + ")"
		}
		fmt.Fprintf(out, "%s| `%s` | %s |\n", header, name, cell(usage))
		header = ""
	})
}

func describeKeys[T any](out *strings.Builder) {
	out.WriteString("\n| Key | Meaning |\n|---|---|\n")
	seen := map[reflect.Type]string{}
	var walk func(prefix string, t reflect.Type)
	walk = func(prefix string, t reflect.Type) {
		fields := yamlfile.Fields(t)
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			if _, legacy := yamlfile.Fields(reflect.TypeFor[snapshot.Legacy]())[name]; legacy && prefix == "meta." {
				continue
			}
			inner, path, doc := fields[name].Type, prefix+name, schema.Describe(fields[name])
			for inner.Kind() == reflect.Pointer || inner.Kind() == reflect.Slice || inner.Kind() == reflect.Map {
				path += map[reflect.Kind]string{reflect.Slice: "[]", reflect.Map: ".<name>"}[inner.Kind()]
				inner = inner.Elem()
			}
			nested := inner.Kind() == reflect.Struct && strings.Contains(inner.PkgPath(), "/etl/") && !reflect.PointerTo(inner).Implements(reflect.TypeFor[yaml.Unmarshaler]())
			if first, again := seen[inner]; again {
				doc, nested = strings.TrimSpace(doc+" Has the keys of `"+first+"`."), false
			}
			fmt.Fprintf(out, "| `%s` | %s |\n", prefix+name, strings.ReplaceAll(cell(doc), "&lt;name>", "<name>"))
			if nested {
				seen[inner] = path
				walk(path+".", inner)
			}
		}
	}
	walk("", reflect.TypeFor[T]())
}

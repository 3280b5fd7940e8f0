package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/spf13/viper"
	"go.yaml.in/yaml/v3"

	"github.com/etl/etl/internal/platform/yamlfile"
)

// loadSettings resolves each field of [Settings] through viper: its variable
// wins over etl.yml, which wins over its default tag. Beside an error, it
// returns the settings that could be read.
func loadSettings(sources fs.FS) (Settings, error) {
	var root *yaml.Node
	text, err := fs.ReadFile(sources, SettingsFile)
	if err == nil {
		root, err = yamlfile.Parse(SettingsFile, text)
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	errs := []error{err}
	if root != nil {
		errs = append(errs, yamlfile.UnknownKeys[Settings](SettingsFile, root)...)
	}

	v := viper.New()
	v.AllowEmptyEnv(true)
	var settings Settings
	errs = append(errs, resolveSection(v, "", root, reflect.ValueOf(&settings).Elem()))
	return settings, errors.Join(errs...)
}

// resolveSection fills a struct of settings whose keys start with prefix. The
// node is its part of etl.yml, or nil.
func resolveSection(v *viper.Viper, prefix string, node *yaml.Node, section reflect.Value) error {
	var errs []error
	if !yamlfile.IsNull(node) {
		// This finds a key that is given twice, and a section that is no mapping.
		errs = append(errs, yamlfile.Decode(SettingsFile, node, new(map[string]yaml.Node)))
	}
	fields := yamlfile.Fields(section.Type())
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		_, written := yamlfile.Lookup(node, name)
		field := section.FieldByIndex(fields[name].Index)
		if field.Kind() == reflect.Struct {
			errs = append(errs, resolveSection(v, prefix+name+".", written, field))
		} else {
			errs = append(errs, resolve(v, prefix+name, fields[name].Tag.Get("default"), written, field))
		}
	}
	return errors.Join(errs...)
}

// resolve fills the field of one setting. The file's value is written, or nil.
func resolve(v *viper.Viper, key, byDefault string, written *yaml.Node, field reflect.Value) error {
	// The default is decoded on its own first, so that a mapping in the file adds
	// to it, and so that an empty value leaves it in place.
	v.SetDefault(key, byDefault)
	if err := assign(field, v.Get(key)); err != nil {
		return fmt.Errorf("the default of %s %w", key, err)
	}
	if !yamlfile.IsNull(written) {
		// Viper lower-cases the keys of a map and splits them at dots. It does not look
		// inside a node, so provider ids, extensions and header names stay as written.
		if err := v.MergeConfigMap(map[string]any{key: written}); err != nil {
			return err
		}
	}
	variable := variableOf(key)
	// An empty variable must not turn off a safeguard such as cache_read_only.
	emptySwitch := field.Kind() == reflect.Bool && os.Getenv(variable) == ""
	if field.Kind() != reflect.Map && !emptySwitch {
		v.MustBindEnv(key, variable)
	}

	err := assign(field, v.Get(key))
	if err == nil || errors.As(err, new(*yamlfile.Error)) {
		return err
	}
	if _, fromFile := v.Get(key).(*yaml.Node); fromFile {
		return yamlfile.Errorf(SettingsFile, written.Line, "%s %w", key, err)
	}
	return fmt.Errorf("%s %w", variable, err)
}

// variableOf returns the variable that overrides a key: ETL_GIT_BRANCH for git.branch.
func variableOf(key string) string {
	return "ETL_" + strings.ToUpper(strings.ReplaceAll(key, ".", "_"))
}

package workspace

import (
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"go.yaml.in/yaml/v3"

	"github.com/etl/etl/internal/platform/yamlfile"
)

// Size is a number of bytes, which people write like 4GB.
type Size int64

// decodeValue is viper's decode hook. It turns a node of etl.yml, or the text of
// a variable or a default, into the type of a setting.
func decodeValue(_, to reflect.Type, value any) (any, error) {
	switch value := value.(type) {
	case string:
		return parseText(value, to)
	case *yaml.Node:
		// Numbers have units and limits, so they are read as a variable's text is.
		if reflect.Zero(to).CanInt() {
			var text string
			if err := yamlfile.Decode(SettingsFile, value, &text); err != nil || text == "" {
				return nil, err
			}
			return parseText(text, to)
		}
		target := reflect.New(to)
		err := yamlfile.Decode(SettingsFile, value, &yamlTarget{target.Interface()})
		return target.Elem().Interface(), err
	}
	return value, nil
}

// yamlTarget lets yamlfile decode into a pointer whose type is known only at run time.
type yamlTarget struct{ pointer any }

func (t *yamlTarget) UnmarshalYAML(n *yaml.Node) error { return n.Decode(t.pointer) }

// parseText reads text as a value of a setting's type. Its error continues a
// sentence that starts with the setting's name.
func parseText(text string, to reflect.Type) (any, error) {
	checked := func(value any, valid bool, remedy string) (any, error) {
		if !valid {
			return nil, fmt.Errorf("is %q; write %s", text, remedy)
		}
		return value, nil
	}
	switch to {
	case reflect.TypeFor[Size]():
		n, err := humanize.ParseBytes(text)
		return checked(Size(n), err == nil && n <= math.MaxInt64, "a size, like 4GB")
	case reflect.TypeFor[time.Duration]():
		d, err := time.ParseDuration(text)
		return checked(d, err == nil && d > 0, "a time above zero, like 500ms or 5m")
	case reflect.TypeFor[int]():
		n, err := strconv.Atoi(text)
		return checked(n, err == nil && n > 0, "a whole number above zero")
	case reflect.TypeFor[bool]():
		b, err := strconv.ParseBool(text)
		return checked(b, err == nil, "true or false")
	case reflect.TypeFor[[]string]():
		var list []string
		for item := range strings.SplitSeq(text, ",") {
			if trimmed := strings.TrimSpace(item); trimmed != "" {
				list = append(list, trimmed)
			}
		}
		return list, nil
	case reflect.TypeFor[map[string]string]():
		var mapping map[string]string
		err := yaml.Unmarshal([]byte("{"+text+"}"), &mapping)
		return mapping, err
	}
	return text, nil
}

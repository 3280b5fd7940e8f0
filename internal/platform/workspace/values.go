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

// assign puts a node of etl.yml, or the text of a variable or a default, in the
// field of a setting. An empty text leaves the field as it is.
func assign(field reflect.Value, value any) error {
	text, _ := value.(string)
	if node, ok := value.(*yaml.Node); ok {
		// Numbers have units and limits, so they are read as a variable's text is.
		if !field.CanInt() {
			return yamlfile.Decode(SettingsFile, node, &yamlTarget{field.Addr().Interface()})
		}
		if err := yamlfile.Decode(SettingsFile, node, &text); err != nil {
			return err
		}
	}
	if text == "" {
		return nil
	}
	parsed, err := parseText(text, field.Type())
	if err == nil {
		field.Set(reflect.ValueOf(parsed))
	}
	return err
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

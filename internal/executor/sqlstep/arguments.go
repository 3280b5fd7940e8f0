package sqlstep

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/etl/etl/internal/executor/sqlstep/sqltext"
	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/platform/suggest"
)

// checkNamed requires each argument to have one of the valid names, and no name to come twice.
func checkNamed(args []sqltext.Arg, valid []string) error {
	for i, arg := range args {
		switch {
		case arg.Name == "":
			return fmt.Errorf("give %s a name, as in %s := %[1]s", arg.SQL, valid[0])
		case !slices.Contains(valid, arg.Name):
			return fmt.Errorf("it has no argument %s, only %s%s", arg.Name, strings.Join(valid, ", "), suggest.Hint(arg.Name, valid))
		case slices.ContainsFunc(args[:i], func(earlier sqltext.Arg) bool { return earlier.Name == arg.Name }):
			return fmt.Errorf("%s is given twice; merge the two", arg.Name)
		}
	}
	return nil
}

// argumentsAsJSON has DuckDB evaluate named arguments, and returns them as one JSON object.
func (s *session) argumentsAsJSON(ctx context.Context, args []sqltext.Arg) (text string, err error) {
	var fields []string
	for _, arg := range args {
		fields = append(fields, duck.Literal(arg.Name), arg.SQL)
	}
	if err := s.QueryRowContext(ctx, "SELECT json_object("+strings.Join(fields, ", ")+")::VARCHAR").Scan(&text); err != nil {
		return "", fmt.Errorf("its arguments must be constants, with names in quotes as in ['cases']: %s", cause(err))
	}
	return text, nil
}

// decodeArguments fills the struct's fields that have the arguments' names as their JSON names.
func (s *session) decodeArguments(ctx context.Context, args []sqltext.Arg, into any) error {
	text, err := s.argumentsAsJSON(ctx, args)
	if err != nil {
		return err
	}
	err = json.Unmarshal([]byte(text), into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		want := map[reflect.Kind]string{
			reflect.Slice: "a list, as in ['a', 'b']", reflect.String: "text in quotes",
			reflect.Int: "a whole number", reflect.Bool: "true or false",
		}
		return fmt.Errorf("%s needs %s", wrong.Field, want[wrong.Type.Kind()])
	}
	return err
}

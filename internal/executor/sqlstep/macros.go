package sqlstep

import (
	"cmp"
	"context"
	"slices"

	"github.com/etl/etl/internal/executor/sqlstep/sqltext"
	"github.com/etl/etl/internal/platform/yamlfile"
)

const builtinFile = "built-in macros"

// usedMacros returns the definitions that named leads to, each after those that it uses.
func (s *session) usedMacros(ctx context.Context, named mentions) ([]sqltext.Statement, error) {
	definitions := sqltext.Split(builtinFile, helperMacros(), 1)
	for _, file := range s.task.Macros {
		text, err := s.text(ctx, file)
		if err != nil {
			return nil, err
		}
		definitions = append(definitions, s.read(file.Name, text)...)
	}
	names := helperNames(func(h helper) bool { return h.macro == "" })
	byName := map[string]sqltext.Statement{}
	for _, st := range definitions {
		kind, at, _ := created(st)
		name := st.At(at).Name()
		if kind != "macro" && kind != "function" {
			return nil, yamlfile.Errorf(st.File, st.Line, "a macro file holds only CREATE MACRO statements")
		}
		if slices.Contains(names, name) {
			return nil, yamlfile.Errorf(st.File, st.Line, "%s is already defined in %s; rename one",
				name, cmp.Or(byName[name].File, builtinFile))
		}
		byName[name] = st
		names = append(names, name)
	}
	var used []sqltext.Statement
	var need func(name string)
	need = func(name string) {
		if name == harmonize {
			need("is_excluded") // dropExcluded may put it beside the call.
		}
		if st, defined := byName[name]; defined {
			delete(byName, name)
			for _, t := range st.Tokens {
				need(t.Name())
			}
			used = append(used, st)
		}
	}
	for _, name := range names {
		if named[name] {
			need(name)
		}
	}
	named.add(used...)
	return used, nil
}

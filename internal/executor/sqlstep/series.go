package sqlstep

import (
	"context"
	"errors"
	"slices"

	"github.com/etl/etl/internal/executor/sqlstep/series"
	"github.com/etl/etl/internal/executor/sqlstep/sqltext"
)

// seriesHelpers yield, since their names are plain words that authors may have used first.
func seriesHelpers() (all []helper) {
	for _, h := range series.Helpers() {
		expand := func(s *session, ctx context.Context, args []sqltext.Arg) (string, error) {
			return s.expandSeries(ctx, h, args)
		}
		all = append(all, helper{name: h.Name, expand: expand, yields: true})
	}
	return all
}

func (s *session) expandSeries(ctx context.Context, h series.Helper, args []sqltext.Arg) (string, error) {
	var tables []string
	for ; len(args) > 0 && args[0].Name == ""; args = args[1:] {
		if unbracketed(args[0].SQL) {
			return "", errors.New("give a table by its name, or as a query in brackets")
		}
		tables = append(tables, args[0].Written)
	}
	if err := checkNamed(args, h.Options()); err != nil {
		return "", err
	}
	var arguments series.Arguments
	if err := s.decodeArguments(ctx, args, &arguments); err != nil {
		return "", err
	}
	return h.SQL(tables, arguments)
}

// ownMacros lists the macros that some statements define.
func ownMacros(statements ...[]sqltext.Statement) (names []string) {
	for _, st := range slices.Concat(statements...) {
		if name := definedMacro(st); name != "" {
			names = append(names, name)
		}
	}
	return names
}

// definedMacro is the name of the macro that a statement defines, or "".
func definedMacro(st sqltext.Statement) string {
	kind, at, _ := created(st)
	if kind != "macro" && kind != "function" {
		return ""
	}
	for st.At(at + 1).Is(".") {
		at += 2
	}
	return st.At(at).Name()
}

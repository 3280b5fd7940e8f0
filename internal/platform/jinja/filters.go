package jinja

import (
	"cmp"
	"maps"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/nikolalohinski/gonja/v2/builtins"
	"github.com/nikolalohinski/gonja/v2/exec"
)

// globals are the functions that a template may call.
func globals() *exec.Context {
	context := exec.EmptyContext()
	namespace, _ := builtins.GlobalFunctions.Get("namespace")
	context.Set("namespace", namespace)
	context.Set("raise", func(params *exec.VarArgs) *exec.Value {
		fail("%s", text(arguments(params.Args).at(0)))
		return nil
	})
	context.Set("range", func(params *exec.VarArgs) *exec.Value { return exec.AsValue(numberRange(params.Args)) })
	return context
}

// numberRange stops just past the limit on lists, which the budget then reports.
func numberRange(args arguments) exec.ValuesList {
	start, end, step := 0, integer(args.at(0)), 1
	if len(args) > 1 {
		start, end = end, integer(args[1])
	}
	if len(args) > 2 {
		step = integer(args[2])
	}
	list := exec.ValuesList{}
	for i := start; (step >= 0 && i < end || step <= 0 && i > end) && len(list) <= maxItems; i += step {
		list = append(list, exec.AsValue(i))
	}
	return list
}

// filters are those that a template may use, and those that rewrite inserts.
func filters() map[string]exec.FilterFunction {
	all := operations()
	// These of gonja's agree with Jinja2.
	for _, name := range []string{"abs", "list", "sort", "unique", "min", "max"} {
		all[name], _ = builtins.Filters.Get(name)
	}
	// add takes the names of a filter's parameters, so that arguments may be given either way.
	add := func(name, parameters string, filter func(*exec.Value, arguments) *exec.Value) {
		names := strings.Fields(parameters)
		all[name] = func(_ *exec.Evaluator, in *exec.Value, params *exec.VarArgs) *exec.Value {
			args, used := arguments(params.Args), len(params.Args)
			args.atMost(len(names), name)
			for _, parameter := range names[len(args):] {
				value, given := params.KwArgs[parameter]
				if given {
					used++
				}
				args = append(args, cmp.Or(value, exec.AsValue(nil)))
			}
			if used != len(params.Args)+len(params.KwArgs) {
				fail("the filter %s takes only (%s) here", name, strings.Join(names, ", "))
			}
			return filter(in, args)
		}
	}
	for name, same := range map[string][2]string{
		"lower": {"lower"}, "upper": {"upper"}, "capitalize": {"capitalize"}, "trim": {"strip", "chars"}, "replace": {"replace", "old new count"},
	} {
		add(name, same[1], func(in *exec.Value, args arguments) *exec.Value { return method(exec.AsValue(text(in)), same[0], args) })
	}
	add("title", "", func(in *exec.Value, _ arguments) *exec.Value {
		return exec.AsValue(capitalized(text(in), func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("-({[<", r) }))
	})
	add("string", "", func(in *exec.Value, _ arguments) *exec.Value { return exec.AsValue(text(in)) })
	add("as_value", "", func(in *exec.Value, _ arguments) *exec.Value { return exec.AsValue(ValueMark + text(in)) })
	add("length", "", func(in *exec.Value, _ arguments) *exec.Value { return exec.AsValue(len(items(in))) })
	add("first", "", func(in *exec.Value, _ arguments) *exec.Value { return item(exec.AsValue(items(in)), exec.AsValue(0)) })
	add("last", "", func(in *exec.Value, _ arguments) *exec.Value { return item(exec.AsValue(items(in)), exec.AsValue(-1)) })
	add("join", "d", func(in *exec.Value, args arguments) *exec.Value {
		return exec.AsValue(join(items(in), text(orElse(args[0], ""))))
	})
	add("default", "default_value boolean", func(in *exec.Value, args arguments) *exec.Value {
		if in.IsError() || args[1].IsTrue() && !in.IsTrue() {
			return orElse(args[0], "")
		}
		return in
	})
	add("int", "default", func(in *exec.Value, args arguments) *exec.Value {
		if x, ok := readNumber(in); ok {
			return whole(x)
		}
		return orElse(args[0], 0)
	})
	add("float", "default", func(in *exec.Value, args arguments) *exec.Value {
		if x, ok := readNumber(in); ok {
			return exec.AsValue(x)
		}
		return orElse(args[0], 0.0)
	})
	add("round", "precision", round)
	add("reverse", "", func(in *exec.Value, _ arguments) *exec.Value {
		return slice(in, exec.AsValue(nil), exec.AsValue(nil), exec.AsValue(-1))
	})
	add("sum", "", func(in *exec.Value, _ arguments) *exec.Value {
		total := exec.AsValue(0)
		for _, v := range items(in) {
			total = binary("+", total, v)
		}
		return total
	})
	all["format"] = func(_ *exec.Evaluator, in *exec.Value, params *exec.VarArgs) *exec.Value {
		if len(params.KwArgs) > 0 {
			fail("the filter format takes its arguments by position here")
		}
		return exec.AsValue(percentFormat(text(in), params.Args))
	}
	all["map"] = mapItems
	all["d"], all["count"] = all["default"], all["length"]
	return all
}

// mapItems is map("filter", arguments) or map(attribute="key").
func mapItems(e *exec.Evaluator, in *exec.Value, params *exec.VarArgs) *exec.Value {
	key, byKey := params.KwArgs["attribute"]
	name := text(arguments(params.Args).at(0))
	isFilter := e.Environment.Filters.Exists(name) && !strings.Contains(name, " ")
	if byKey && len(params.Args)+len(params.KwArgs) > 1 || !byKey && !isFilter {
		fail("map takes the name of a filter, or else attribute alone")
	}
	list := items(in)
	for i, v := range list {
		if byKey {
			list[i] = item(v, key)
		} else {
			list[i] = e.ExecuteFilterByName(name, v, &exec.VarArgs{Args: params.Args[1:], KwArgs: maps.Clone(params.KwArgs)})
		}
		if list[i].IsError() {
			return list[i]
		}
		budgetOf(e).spend(list[i])
	}
	return exec.AsValue(list)
}

func orElse[T string | int | float64](v *exec.Value, otherwise T) *exec.Value {
	if v.IsNil() {
		return exec.AsValue(otherwise)
	}
	return v
}

func readNumber(v *exec.Value) (float64, bool) {
	if !v.IsString() {
		return number(v)
	}
	x, err := strconv.ParseFloat(strings.ReplaceAll(strings.TrimSpace(v.String()), "_", ""), 64)
	return x, err == nil && !math.IsNaN(x) && !math.IsInf(x, 0)
}

// round goes through decimal text, which settles halves as Python does.
func round(in *exec.Value, args arguments) *exec.Value {
	digits := integer(orElse(args[0], 0))
	if !in.IsNumber() || digits < 0 || digits > 20 {
		fail("round needs a number, and from 0 to 20 digits")
	}
	if in.IsInteger() {
		return in
	}
	x, _ := strconv.ParseFloat(strconv.FormatFloat(in.Float(), 'f', digits, 64), 64) // It was just written.
	return exec.AsValue(x)
}

func operations() map[string]exec.FilterFunction {
	return map[string]exec.FilterFunction{
		opChecked: func(e *exec.Evaluator, in *exec.Value, p *exec.VarArgs) *exec.Value {
			if name := p.Args[0].String(); in.IsError() && name != "" {
				panic(failure{Undefined{Name: name}})
			}
			if in.IsError() {
				// gonja starts the message with its path through the tree, which rewrite has changed.
				message := in.Error()
				fail("%s", message[strings.LastIndex(": "+message, ": "):])
			}
			budgetOf(e).spend(in)
			if dict, ok := in.Interface().(*exec.Dict); ok && len(dict.Pairs) == 0 {
				return exec.AsValue(map[string]string{}) // gonja's own empty mapping counts as true.
			}
			return in
		},
		opText: func(e *exec.Evaluator, in *exec.Value, _ *exec.VarArgs) *exec.Value {
			budgetOf(e).spend(in)
			return exec.AsValue(text(in))
		},
		opDescend: func(e *exec.Evaluator, in *exec.Value, p *exec.VarArgs) *exec.Value {
			budgetOf(e).descend(p.Args[0].Integer())
			return in
		},
		opNot: func(_ *exec.Evaluator, in *exec.Value, _ *exec.VarArgs) *exec.Value {
			return exec.AsValue(!in.IsTrue())
		},
		opBinary: func(_ *exec.Evaluator, in *exec.Value, p *exec.VarArgs) *exec.Value {
			return binary(p.Args[0].String(), in, p.Args[1])
		},
		opItem:  func(_ *exec.Evaluator, in *exec.Value, p *exec.VarArgs) *exec.Value { return item(in, p.Args[0]) },
		opItems: func(_ *exec.Evaluator, in *exec.Value, _ *exec.VarArgs) *exec.Value { return exec.AsValue(items(in)) },
		opSlice: func(_ *exec.Evaluator, in *exec.Value, p *exec.VarArgs) *exec.Value {
			return slice(in, p.Args[0], p.Args[1], p.Args[2])
		},
		opMethod: func(_ *exec.Evaluator, in *exec.Value, p *exec.VarArgs) *exec.Value {
			return method(in, p.Args[0].String(), p.Args[1:])
		},
		opTest: func(e *exec.Evaluator, in *exec.Value, p *exec.VarArgs) *exec.Value {
			switch name := p.Args[0].String(); name {
			case "defined", "undefined":
				return exec.AsValue(in.IsError() == (name == "undefined"))
			case "even", "odd":
				return exec.AsValue((integer(in)%2 == 0) == (name == "even"))
			default:
				return e.ExecuteTestByName(name, in, exec.NewVarArgs())
			}
		},
	}
}

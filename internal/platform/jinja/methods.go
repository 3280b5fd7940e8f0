package jinja

import (
	"strings"
	"unicode"

	"github.com/nikolalohinski/gonja/v2/exec"
	"golang.org/x/text/cases"
	"golang.org/x/text/language"
)

const methodNames = "lower upper capitalize title strip lstrip rstrip startswith endswith removeprefix removesuffix " +
	"replace format split join get items keys values"

// arguments are those of a call, by position.
type arguments []*exec.Value

// at returns an argument, or None.
func (args arguments) at(i int) *exec.Value {
	if i < len(args) {
		return args[i]
	}
	return exec.AsValue(nil)
}

func (args arguments) atMost(count int, name string) {
	if len(args) > count {
		fail("%s takes at most %d arguments here", name, count)
	}
}

// limit returns an optional count, which is -1 for no limit.
func (args arguments) limit(i int) int {
	if args.at(i).IsNil() {
		return -1
	}
	return integer(args[i])
}

func mustText(v *exec.Value) string {
	if !v.IsString() {
		fail("expected a text, found %s; write | string after it", text(v))
	}
	return v.String()
}

// method is Python's v.name(args).
func method(v *exec.Value, name string, args arguments) *exec.Value {
	if v.IsDict() {
		return mappingMethod(v, name, args)
	}
	s := mustText(v)
	switch name {
	case "replace":
		args.atMost(3, name)
		old, with := mustText(args.at(0)), mustText(args.at(1))
		if strings.Count(s, old)*len(with) > maxText {
			failTooLong()
		}
		return exec.AsValue(strings.Replace(s, old, with, args.limit(2)))
	case "format":
		return exec.AsValue(braceFormat(s, args))
	case "split":
		if len(args) == 0 {
			return exec.AsValue(texts(strings.Fields(s)))
		}
		args.atMost(2, name)
		if mustText(args[0]) == "" {
			fail("split needs a separator that is not empty")
		}
		if cuts := args.limit(1); cuts >= 0 {
			return exec.AsValue(texts(strings.SplitN(s, args[0].String(), cuts+1)))
		}
		return exec.AsValue(texts(strings.Split(s, args[0].String())))
	case "startswith", "endswith":
		args.atMost(1, name)
		return exec.AsValue(hasEnd(s, name == "startswith", args.at(0)))
	}
	args.atMost(1, name)
	return exec.AsValue(textMethod(s, name, args.at(0)))
}

func hasEnd(s string, atStart bool, wanted *exec.Value) bool {
	choices := exec.ValuesList{wanted}
	if wanted.IsList() {
		choices = items(wanted)
	}
	for _, choice := range choices {
		if atStart && strings.HasPrefix(s, mustText(choice)) || !atStart && strings.HasSuffix(s, mustText(choice)) {
			return true
		}
	}
	return false
}

func textMethod(s, name string, arg *exec.Value) string {
	stripped := func(r rune) bool {
		if arg.IsNil() {
			return unicode.IsSpace(r)
		}
		return strings.ContainsRune(mustText(arg), r)
	}
	switch name {
	case "lower":
		return cases.Lower(language.Und).String(s)
	case "upper":
		return cases.Upper(language.Und).String(s)
	case "capitalize":
		return capitalized(s, func(rune) bool { return false })
	case "title":
		return capitalized(s, func(r rune) bool { return !unicode.In(r, unicode.Upper, unicode.Lower, unicode.Title) })
	case "strip":
		return strings.TrimFunc(s, stripped)
	case "lstrip":
		return strings.TrimLeftFunc(s, stripped)
	case "rstrip":
		return strings.TrimRightFunc(s, stripped)
	case "removeprefix":
		return strings.TrimPrefix(s, mustText(arg))
	case "removesuffix":
		return strings.TrimSuffix(s, mustText(arg))
	case "join":
		return join(items(arg), s)
	}
	fail("a text has no method %s", name)
	return ""
}

// capitalized puts s in lower case, but for its first letter and each that follows the end of a word.
func capitalized(s string, endsWord func(rune) bool) string {
	startsWord := true
	return strings.Map(func(r rune) rune {
		change := unicode.ToLower
		if startsWord {
			change = unicode.ToTitle
		}
		startsWord = endsWord(r)
		return change(r)
	}, s)
}

func mappingMethod(v *exec.Value, name string, args arguments) *exec.Value {
	if name == "get" {
		if found := item(v, args.at(0)); !found.IsError() {
			return found
		}
		return args.at(1)
	}
	list := exec.ValuesList{}
	v.Iterate(func(_, _ int, key, value *exec.Value) bool {
		switch name {
		case "keys":
			list = append(list, key)
		case "values":
			list = append(list, value)
		case "items":
			list = append(list, exec.AsValue(exec.ValuesList{key, value}))
		default:
			fail("a mapping has no method %s", name)
		}
		return true
	}, func() {})
	return exec.AsValue(list)
}

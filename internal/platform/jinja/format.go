package jinja

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/nikolalohinski/gonja/v2/exec"
)

// gonja formats with Go's verbs, which write "%!s(int=5)" where Python writes "5". So the common fields are done here.

// percentFormat is Python's format % args.
func percentFormat(format string, args arguments) string {
	used, size := 0, 0
	out := syntax().percentField.ReplaceAllStringFunc(format, func(field string) string {
		switch field {
		case "%%":
			return "%"
		case "%":
			fail("there is no format %q here, only %%s, %%d, %%f and %%%%, as in %%02d or %%.1f", format)
		}
		used++
		return formatted(field, args.needed(used-1), &size)
	})
	if used < len(args) {
		fail("the format %q has fewer fields than values", format)
	}
	return out
}

// braceFormat is Python's format.format(args).
func braceFormat(format string, args arguments) string {
	next, size := 0, 0
	return syntax().braceField.ReplaceAllStringFunc(format, func(field string) string {
		switch field {
		case "{{", "}}":
			return field[:1]
		case "{", "}":
			fail("there is no format %q here, only {}, {0}, {:,} and {:.1f}", format)
		}
		parts := syntax().braceField.FindStringSubmatch(field)
		position, grouped, verb := parts[1], parts[2] != "", parts[3]
		i, err := strconv.Atoi(position)
		if err != nil {
			i = next
			next++
		}
		v := args.needed(i)
		if grouped && !v.IsNumber() || verb == "d" && !v.IsInteger() {
			fail("%s cannot format %q; write | int after it", field, text(v))
		}
		if verb == "" {
			verb = "s"
		}
		if grouped {
			return withCommas(formatted("%"+verb, v, &size))
		}
		return formatted("%"+verb, v, &size)
	})
}

func (args arguments) needed(i int) *exec.Value {
	if i >= len(args) {
		fail("a format has more fields than values")
	}
	return args[i]
}

// formatted writes one field, and adds its length to size.
func formatted(verb string, v *exec.Value, size *int) (out string) {
	x, isNumber := number(v)
	switch {
	case verb == "%s":
		out = text(v)
	case !isNumber:
		fail("%s needs a number, and has %q; write | float after it", verb, text(v))
	case strings.HasSuffix(verb, "d"):
		out = fmt.Sprintf(verb, whole(x).Integer())
	default:
		out = fmt.Sprintf(verb, x)
	}
	*size += len(out)
	if *size > maxText {
		failTooLong()
	}
	return out
}

// withCommas parts the thousands of a written number.
func withCommas(written string) string {
	start := len(written) - len(strings.TrimPrefix(written, "-"))
	end := len(written) - len(strings.TrimLeft(written[start:], "0123456789"))
	for at := end - 3; at > start; at -= 3 {
		written = written[:at] + "," + written[at:]
	}
	return written
}

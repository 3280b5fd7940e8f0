package jinja

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/nikolalohinski/gonja/v2/exec"
)

// text is Python's str. A list or a mapping is refused, since Python's way of writing one is no text for readers.
func text(v *exec.Value) string {
	switch {
	case v.IsNil():
		return "None"
	case v.IsFloat():
		size := math.Abs(v.Float())
		if size != 0 && (size < 1e-4 || size >= 1e16) {
			return strconv.FormatFloat(v.Float(), 'e', -1, 64)
		}
		if size == math.Trunc(size) {
			return strconv.FormatFloat(v.Float(), 'f', 1, 64)
		}
		return strconv.FormatFloat(v.Float(), 'f', -1, 64)
	case !v.IsString() && !v.IsInteger() && !v.IsBool():
		fail("only a text or a number can be written; use join for a list, and () to call a macro")
	}
	return v.String()
}

// items is what a loop over v would see: characters, items or keys.
func items(v *exec.Value) (list exec.ValuesList) {
	if v.IsString() {
		return texts(strings.Split(v.String(), ""))
	}
	if !v.IsList() && !v.IsDict() {
		fail("%s is not a text, a list or a mapping", text(v))
	}
	v.Iterate(func(_, _ int, item, _ *exec.Value) bool {
		list = append(list, exec.ToValue(item))
		return true
	}, func() {})
	return list
}

func texts(parts []string) exec.ValuesList {
	list := make(exec.ValuesList, len(parts))
	for i, part := range parts {
		list[i] = exec.AsValue(part)
	}
	return list
}

func number(v *exec.Value) (x float64, ok bool) {
	if v.IsBool() && v.Bool() {
		return 1, true
	}
	if v.IsBool() || !v.IsNumber() {
		return 0, v.IsBool()
	}
	return v.Float(), true
}

func integer(v *exec.Value) int {
	if !v.IsInteger() {
		fail("expected a whole number, found %q", text(v))
	}
	return v.Integer()
}

func whole(x float64) *exec.Value {
	if !(math.Abs(x) < 1<<53) {
		fail("the number %g is too large for a template", x)
	}
	return exec.AsValue(int(x))
}

func equal(a, b *exec.Value) bool {
	if a.IsString() || b.IsString() {
		return a.IsString() && b.IsString() && a.String() == b.String()
	}
	x, aIsNumber := number(a)
	y, bIsNumber := number(b)
	switch {
	case aIsNumber || bIsNumber:
		return aIsNumber && bIsNumber && x == y
	case a.IsList() && b.IsList():
		return slices.EqualFunc(items(a), items(b), equal)
	case !a.IsNil() && !b.IsNil():
		fail("mappings cannot be compared here; compare their items")
	}
	return a.IsNil() && b.IsNil()
}

func compare(a, b *exec.Value) int {
	if a.IsString() && b.IsString() {
		return strings.Compare(a.String(), b.String())
	}
	return cmp.Compare(numbers("a comparison", a, b))
}

func numbers(operator string, a, b *exec.Value) (x, y float64) {
	x, aIsNumber := number(a)
	y, bIsNumber := number(b)
	if !aIsNumber || !bIsNumber {
		fail("%s needs two numbers, and has %q and %q; use ~ to join texts, and | int or | float to read a number",
			operator, a.String(), b.String())
	}
	return x, y
}

func contains(all, item *exec.Value) bool {
	if all.IsString() {
		return strings.Contains(all.String(), mustText(item))
	}
	return slices.ContainsFunc(items(all), func(other *exec.Value) bool { return equal(item, other) })
}

func binary(operator string, a, b *exec.Value) *exec.Value {
	switch {
	case operator == "==", operator == "!=":
		return exec.AsValue(equal(a, b) == (operator == "=="))
	case operator == "in", operator == "not in":
		return exec.AsValue(contains(b, a) == (operator == "in"))
	case strings.ContainsAny(operator, "<>"):
		return exec.AsValue(strings.Contains(operator, []string{"<", "=", ">"}[compare(a, b)+1]))
	case operator == "~", operator == "+" && a.IsString() && b.IsString():
		return exec.AsValue(text(a) + text(b))
	case operator == "+" && a.IsList() && b.IsList():
		return exec.AsValue(append(items(a), items(b)...))
	case operator == "%" && a.IsString() && b.IsList():
		return exec.AsValue(percentFormat(a.String(), arguments(items(b))))
	case operator == "%" && a.IsString():
		return exec.AsValue(percentFormat(a.String(), arguments{b}))
	case operator == "*" && a.IsString():
		count := max(0, integer(b))
		if count > maxText/max(1, len(a.String())) {
			failTooLong()
		}
		return exec.AsValue(strings.Repeat(a.String(), count))
	}
	x, y := numbers(operator, a, b)
	result := arithmetic(operator, x, y)
	if math.IsNaN(result) || math.IsInf(result, 0) {
		fail("%s %s %s is no number", text(a), operator, text(b))
	}
	if a.IsFloat() || b.IsFloat() || operator == "/" || operator == "**" && y < 0 {
		return exec.AsValue(result)
	}
	return whole(result)
}

func arithmetic(operator string, x, y float64) float64 {
	// In Python a remainder has the sign of the divisor.
	remainder := math.Mod(x, y)
	if remainder*y < 0 {
		remainder += y
	}
	switch operator {
	case "+":
		return x + y
	case "-":
		return x - y
	case "*":
		return x * y
	case "/":
		return x / y
	case "//":
		return math.Round((x - remainder) / y)
	case "%":
		return remainder
	}
	return math.Pow(x, y)
}

// item is v[key]. One that is missing is an error value, for "is defined" and default to see.
func item(v, key *exec.Value) *exec.Value {
	var found *exec.Value
	if v.IsDict() {
		v.Iterate(func(_, _ int, name, value *exec.Value) bool {
			if equal(name, key) {
				found = value
			}
			return true // Of two equal keys, the last counts.
		}, func() {})
	} else if list, i := items(v), integer(key); i >= -len(list) && i < len(list) {
		found = list[(i+len(list))%len(list)]
	}
	if found == nil {
		return exec.AsValue(fmt.Errorf("there is no item %q", text(key)))
	}
	return found
}

// slice is v[start:end:step], with None for what is left out.
func slice(v, start, end, step *exec.Value) *exec.Value {
	list, stride := items(v), 1
	if !step.IsNil() {
		stride = integer(step)
	}
	if stride == 0 {
		fail("the step of a slice cannot be 0")
	}
	low, high := 0, len(list)
	from, to := low, high
	if stride < 0 {
		low, high = -1, len(list)-1
		from, to = high, low
	}
	bound := func(given *exec.Value, otherwise int) int {
		switch {
		case given.IsNil():
			return otherwise
		case integer(given) < 0:
			return max(low, given.Integer()+len(list))
		}
		return min(high, given.Integer())
	}
	picked := exec.ValuesList{}
	for i, last := bound(start, from), bound(end, to); cmp.Compare(last, i) == cmp.Compare(stride, 0); i += stride {
		picked = append(picked, list[i])
	}
	if v.IsString() {
		return exec.AsValue(join(picked, ""))
	}
	return exec.AsValue(picked)
}

func join(list exec.ValuesList, separator string) string {
	var out strings.Builder
	for i, v := range list {
		if i > 0 {
			out.WriteString(separator)
		}
		out.WriteString(text(v))
		if out.Len() > maxText {
			failTooLong()
		}
	}
	return out.String()
}

package diff

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/etl/etl/internal/platform/duck"
)

func rowCount(n int64) string { return english.Plural(int(n), "row", "") }

// some lists values or, of too many, the first few and the last, which for periods gives the range.
func some(values []string, most int) string {
	switch n := len(values); {
	case n <= most:
		return strings.Join(values, ", ")
	case most == 1:
		return fmt.Sprintf("%s and %d more", values[0], n-1)
	default:
		return fmt.Sprintf("%s, ..., %s (%s in all)", strings.Join(values[:most/2], ", "), values[n-1], humanize.Comma(int64(n)))
	}
}

func orNull(text *string) string {
	if text == nil {
		return "null"
	}
	return cmp.Or(*text, `""`)
}

// shorten rounds long fractions, unless that would hide how they differ.
func shorten(before, after string) (string, string) {
	round := func(text string) string {
		_, fraction, _ := strings.Cut(text, ".")
		if value, err := strconv.ParseFloat(text, 64); err == nil && len(fraction) > 8 && !strings.Contains(text, "e") {
			value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'g', 8, 64), 64)
			return strconv.FormatFloat(value, 'f', -1, 64)
		}
		return text
	}
	if round(before) == round(after) {
		return before, after
	}
	return round(before), round(after)
}

// excerpts cuts long texts down to where they begin to differ.
func excerpts(before, after string) (string, string) {
	const width, lead = 48, 12
	a, b := []rune(before), []rune(after)
	start := 0
	for max(len(a), len(b)) > width && start < min(len(a), len(b)) && a[start] == b[start] {
		start++
	}
	start = max(0, start-lead)
	cut := func(text []rune) string {
		out := string(text[start:min(len(text), start+width)])
		if start > 0 {
			out = "..." + out
		}
		if start+width < len(text) {
			out += "..."
		}
		return out
	}
	return cut(a), cut(b)
}

// align lays a grid out in columns.
func align(rows [][]string) string {
	var out strings.Builder
	w := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprint(w, "  ")
		for _, cell := range row {
			fmt.Fprint(w, "\t", duck.Printable(cell))
		}
		fmt.Fprintln(w)
	}
	_ = w.Flush() // a Builder never fails
	return out.String()
}

// escape keeps a producer's text from becoming markup, a link or a mention.
func escape(text string) string {
	text = regexp.MustCompile("[][\\\\`*_<>|&~#$!]").ReplaceAllString(duck.Printable(text), `\$0`)
	return strings.ReplaceAll(text, "@", "@&#8203;")
}

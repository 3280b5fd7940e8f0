package tabular

import (
	"strconv"
	"strings"

	"golang.org/x/text/width"
)

func isDigit(b byte) bool { return b-'0' < 10 }

// digitsAt returns where the run of digits from i ends.
func digitsAt(s string, i int) int {
	for i < len(s) && isDigit(s[i]) {
		i++
	}
	return i
}

func allDigits(s string) bool { return s != "" && digitsAt(s, 0) == len(s) }

// plainNumberShape knows -12 and 12.5, which is nearly every number, and returns 0 for the rest.
func plainNumberShape(s string) shape {
	start := 0
	if s[0] == '-' {
		start = 1
	}
	point := digitsAt(s, start)
	n := point - start
	switch {
	case n == 0 || n > 18 || n > 1 && s[start] == '0':
		return 0
	case point == len(s) && len(s) == 4 && s >= "1800" && s <= "2100":
		return year
	case point == len(s) && len(s) == 5 && s[0] >= '2' && s[0] <= '5':
		return serial
	case point == len(s):
		return integer
	case s[point] != '.' || point+1 == len(s) || digitsAt(s, point+1) != len(s):
		return 0
	case len(s)-point == 4 && n <= 3 && s[start] != '0':
		return pointOrGroup
	case s[len(s)-1] == '0' && strings.Trim(s[point+1:], "0") == "":
		return integer | pointMark
	case len(s)-point == 2:
		return fraction | pointMark | tenths
	case len(s)-point == 3 && s[len(s)-1] == '0':
		return fraction | pointMark | paddedTenths
	}
	return fraction | pointMark
}

// commaNumberShape is a short cut to numberShape for -12,5, and returns 0 for the rest.
func commaNumberShape(s string) shape {
	s = strings.TrimPrefix(s, "-")
	comma := digitsAt(s, 0)
	if comma == 0 || comma > 18 || comma == len(s) || s[comma] != ',' || !allDigits(s[comma+1:]) {
		return 0
	}
	switch {
	case comma > 1 && s[0] == '0' || s[len(s)-1] == '0' && strings.Trim(s[comma+1:], "0") == "":
		return 0
	case len(s)-comma == 4 && comma <= 3 && s[0] != '0':
		return respelled | commaOrGroup
	}
	return respelled | fraction | commaMark
}

// numberShape knows every spelling of a number, and returns text for the rest.
func numberShape(cell string) shape {
	_, unsigned, s := cutSign(cell)
	if equalASCII(unsigned, "inf") || equalASCII(unsigned, "infinity") {
		return s | infinite
	}
	mantissa := unsigned
	if e := strings.IndexAny(unsigned, "eE"); e >= 0 {
		mantissa = unsigned[:e]
		if _, err := strconv.ParseFloat(strings.Replace(unsigned, ",", ".", 1), 64); err != nil || strings.ContainsAny(unsigned, "_xX") {
			return text
		}
	}
	byPoint, byComma := readAs(mantissa, "."), readAs(mantissa, ",")
	if strings.ContainsAny(mantissa, ", '") || strings.Count(mantissa, ".") > 1 {
		s |= respelled
	}
	switch hasPoint := strings.Contains(mantissa, "."); {
	case byPoint == 0 && byComma == 0:
		return text
	case mantissa != unsigned && hasPoint:
		return s | byPoint&zeroLed | fraction | pointMark
	case mantissa != unsigned && strings.Contains(mantissa, ","):
		return s | byComma&zeroLed | fraction | commaMark
	case mantissa != unsigned:
		return s | byPoint&zeroLed | fraction
	case byComma == 0:
		return s | byPoint | pointMark
	case byPoint == 0:
		return s | byComma | commaMark
	case hasPoint:
		return s | pointOrGroup
	case strings.Contains(mantissa, ","):
		return s | commaOrGroup
	}
	return s | byPoint
}

// narrow turns typographic digits, signs and spaces into ASCII.
func narrow(cell string) string {
	if isPrintableASCII(cell) {
		return cell
	}
	return strings.Map(func(r rune) rune {
		switch r {
		case '−', '–':
			return '-'
		case '\u00A0', '\u2009', '\u202F':
			return ' '
		case '’':
			return '\''
		}
		if r >= '！' && r <= '～' {
			return width.LookupRune(r).Narrow()
		}
		return r
	}, cell)
}

// cutSign also narrows the number.
func cutSign(cell string) (negative bool, unsigned string, s shape) {
	unsigned = narrow(cell)
	if unsigned != cell {
		s = respelled
	}
	switch last := len(unsigned) - 1; {
	case unsigned[0] == '-':
		return true, unsigned[1:], s
	case unsigned[0] == '+':
		return false, unsigned[1:], respelled
	case unsigned[0] == '(' && unsigned[last] == ')':
		return true, unsigned[1:last], bookkeeping | respelled
	case unsigned[last] == '-':
		return true, unsigned[:last], bookkeeping | respelled
	}
	return false, unsigned, s
}

// readAs returns the kind of an unsigned number under one decimal mark, or 0.
func readAs(number, mark string) shape {
	digits, decimals, marked := strings.Cut(number, mark)
	if marked && !allDigits(decimals) || number == "" {
		return 0
	}
	if n := digitsAt(digits, 0); n < len(digits) {
		separator := digits[n : n+1]
		if n == 0 || n > 3 || digits[0] == '0' || !strings.Contains(".,' ", separator) {
			return 0
		}
		for group := range strings.SplitSeq(digits[n+1:], separator) {
			if len(group) != 3 || !allDigits(group) {
				return 0
			}
		}
		digits = strings.ReplaceAll(digits, separator, "")
	}
	var s shape
	if len(digits) > 1 && digits[0] == '0' {
		s = zeroLed
	}
	const largest, mostDigits = "9223372036854775807", 300
	switch {
	case len(digits) > mostDigits:
		return 0
	case digits == "" || strings.Trim(decimals, "0") != "":
		return s | fraction
	case len(digits) > len(largest) || len(digits) == len(largest) && digits > largest:
		return s | huge
	}
	return s | integer
}

// appendNumber writes a number as strconv reads it.
func appendNumber(out []byte, cell string, mark byte) []byte {
	negative, unsigned, _ := cutSign(cell)
	if negative {
		out = append(out, '-')
	}
	for _, b := range []byte(unsigned) {
		switch b {
		case mark:
			out = append(out, '.')
		case '.', ',', ' ', '\'':
		default:
			out = append(out, b)
		}
	}
	return out
}

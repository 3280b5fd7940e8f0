package scan

import (
	"bytes"
	"fmt"
	"strconv"
	"unicode/utf8"
)

// decode appends raw character data as XML defines its value: line ends become
// \n, and in an attribute all literal white space becomes a space.
func decode(dst, raw []byte, entities, attribute bool) ([]byte, error) {
	for i := 0; i < len(raw); i++ {
		c := raw[i]
		if c == '&' && entities {
			name, _, closed := bytes.Cut(raw[i+1:], []byte{';'})
			r, known := entity(name)
			if !closed || !known {
				return dst, fmt.Errorf("%.12q is no XML entity; an & must be written &amp;", raw[i:])
			}
			dst = utf8.AppendRune(dst, r)
			i += len(name) + 1
			continue
		}
		if c == '\r' {
			c = '\n'
			if i+1 < len(raw) && raw[i+1] == '\n' {
				i++
			}
		}
		if attribute && (c == '\n' || c == '\t') {
			c = ' '
		}
		dst = append(dst, c)
	}
	return dst, nil
}

func entity(name []byte) (rune, bool) {
	switch string(name) {
	case "lt":
		return '<', true
	case "gt":
		return '>', true
	case "amp":
		return '&', true
	case "quot":
		return '"', true
	case "apos":
		return '\'', true
	}
	digits, numeric := bytes.CutPrefix(name, []byte{'#'})
	base := 10
	if hex, ok := bytes.CutPrefix(digits, []byte{'x'}); ok {
		digits, base = hex, 16
	}
	n, err := strconv.ParseUint(string(digits), base, 21)
	return rune(n), numeric && err == nil && n > 0 && n <= utf8.MaxRune
}

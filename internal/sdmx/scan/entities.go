package scan

import (
	"bytes"
	"fmt"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

// decode appends raw character data as XML defines its value: line ends become
// \n, and in an attribute all literal white space becomes a space.
func (x *XML) decode(dst, raw []byte, entities, attribute bool) ([]byte, error) {
	for i := 0; i < len(raw); i++ {
		c := raw[i]
		if c == '&' && entities {
			r, length := character(raw[i:])
			switch {
			case length == 0:
				return dst, fmt.Errorf("%.12q is no XML entity; an & must be written &amp;", raw[i:])
			case utf16.IsSurrogate(r) && x.RefusesHalfCharacters:
				return dst, fmt.Errorf("%q is half of a character; ask the provider for another format", raw[i:i+length])
			}
			dst = utf8.AppendRune(dst, r)
			i += length - 1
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

// character reads the entity at the start of raw. Its length is 0 if there is none.
func character(raw []byte) (r rune, length int) {
	r, length = entity(raw)
	if !utf16.IsSurrogate(r) {
		return r, length
	}
	// Some Java programs write an emoji or a rare ideograph as two entities, one for each half of its UTF-16 form.
	second, secondLength := entity(raw[length:])
	if whole := utf16.DecodeRune(r, second); whole != utf8.RuneError {
		return whole, length + secondLength
	}
	return r, length
}

func entity(raw []byte) (r rune, length int) {
	rest, opened := bytes.CutPrefix(raw, []byte{'&'})
	name, _, closed := bytes.Cut(rest, []byte{';'})
	if r, known := entityNamed(name); opened && closed && known {
		return r, len(name) + len("&;")
	}
	return 0, 0
}

func entityNamed(name []byte) (rune, bool) {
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

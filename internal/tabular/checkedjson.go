package tabular

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// checkedJSON is text that jsontext has found to be valid. Taking it apart then needs no grammar and copies
// nothing, which is several times faster than asking jsontext for each token.
type checkedJSON struct {
	text string
	at   int
}

// peek moves to the next key, value or closing bracket, and returns its first byte, or 0 at the end.
func (j *checkedJSON) peek() byte {
	for i := j.at; i < len(j.text); i++ {
		if c := j.text[i]; c > ' ' && c != ',' && c != ':' {
			j.at = i
			return c
		}
	}
	j.at = len(j.text)
	return 0
}

// value passes the value that peek found, and returns it as it is written.
func (j *checkedJSON) value() string {
	start := j.at
	for depth := 0; j.at == start || depth > 0; {
		switch j.peek() {
		case 0:
			return j.text[start:]
		case '{', '[':
			depth++
			j.at++
		case '}', ']':
			depth--
			j.at++
		case '"':
			j.quoted()
		default:
			j.word()
		}
	}
	return j.text[start:j.at]
}

// word passes a number, true, false or null.
func (j *checkedJSON) word() string {
	start, end := j.at, j.at+1
	for end < len(j.text) && j.text[end] > ' ' && j.text[end] != ',' && j.text[end] != '}' && j.text[end] != ']' {
		end++
	}
	j.at = end
	return j.text[start:end]
}

// quoted passes a string, and returns what it says.
func (j *checkedJSON) quoted() string {
	start, end, hasEscapes := j.at, j.at+1, false
	for ; end < len(j.text) && j.text[end] != '"'; end++ {
		if j.text[end] == '\\' {
			hasEscapes = true
			end++
		}
	}
	j.at = min(end+1, len(j.text))
	if !hasEscapes {
		return j.text[start+1 : end]
	}
	text, _ := jsontext.AppendUnquote(nil, j.text[start:j.at]) // The escapes have been checked.
	return string(text)
}

// compact passes a value, and returns it without the spaces between its tokens.
func (j *checkedJSON) compact() (string, error) {
	text := j.value()
	if !strings.ContainsAny(text, " \t\r\n") {
		return text, nil
	}
	value := jsontext.Value(text)
	err := value.Compact()
	return string(value), err
}

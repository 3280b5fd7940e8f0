package scan

import (
	"bytes"
	"errors"
	"fmt"
	"io"
)

// Attr is an attribute, with its entities decoded.
type Attr struct {
	Name     []byte // without its prefix
	Value    []byte
	Prefixed bool
}

// XML walks a UTF-8 document by recursive descent:
//
//	for x.Child() {
//		// Consume the element: with another such loop, Text or Skip.
//	}
//
// The first error ends every loop, and Err returns it. Namespaces are ignored.
type XML struct {
	// Name and Attrs describe the latest start tag, until the next call.
	Name  []byte
	Attrs []Attr
	// RefusesHalfCharacters makes an entity such as &#xD800; an error. Otherwise it is U+FFFD.
	RefusesHalfCharacters bool

	window
	empty   bool   // the latest start tag closed itself
	open    []byte // the names of the open elements, end to end
	starts  []int  // where each begins in open
	decoded []byte
	text    []byte
	keep    bool // collect character data in text
	class   [256]uint8
}

const (
	isSpace = 1 << iota
	endsName
	needsCare // in an attribute's value
)

// errShort means that the window ends inside a token.
var errShort = errors.New("short")

// NewXML starts before the root element, which the first Child enters.
func NewXML(r io.Reader) *XML {
	x := &XML{window: window{r: r}}
	for class, members := range map[uint8]string{isSpace: " \t\r\n", endsName: " \t\r\n/>=<\"'&:", needsCare: "\t\r\n<&\"'"} {
		for _, c := range []byte(members) {
			x.class[c] |= class
		}
	}
	return x
}

// Attr returns the value of the attribute with this local name, or nil.
func (x *XML) Attr(name string) []byte {
	for i := range x.Attrs {
		if string(x.Attrs[i].Name) == name {
			return x.Attrs[i].Value
		}
	}
	return nil
}

// Skip leaves the current element.
func (x *XML) Skip() {
	for x.Child() {
		x.Skip()
	}
}

// Text leaves the current element and returns all the text inside it, which is
// valid until the next call.
func (x *XML) Text() []byte {
	x.text, x.keep = x.text[:0], true
	x.Skip()
	x.keep = false
	return x.text
}

// ChildAfterText is Child, and also returns the text that it passed.
func (x *XML) ChildAfterText() (text []byte, entered bool) {
	x.text, x.keep = x.text[:0], true
	entered = x.Child()
	x.keep = false
	return x.text, entered
}

// End checks that no element follows the root, and returns Err.
func (x *XML) End() error {
	if text, entered := x.ChildAfterText(); entered || len(bytes.TrimSpace(text)) > 0 {
		x.Fail(errors.New("more follows the end of the XML document; keep one message to a file"))
	}
	return x.err
}

// Child enters the next child of the current element, or else leaves that
// element and returns false.
func (x *XML) Child() bool {
	if x.empty {
		x.empty = false
		return false
	}
	for x.err == nil {
		b := x.buf[x.pos:]
		at := 0
		if len(b) == 0 || b[0] != '<' {
			at = bytes.IndexByte(b, '<')
		}
		n, err := 0, errShort
		switch {
		case at < 0 && x.eof && len(x.starts) == 0:
			x.collect(b, true)
			x.pos = len(x.buf)
			return false
		case at < 0 || at+1 >= len(b):
		default:
			if x.keep && at > 0 {
				x.collect(b[:at], true)
			}
			x.pos += at
			b = b[at:]
			switch b[1] {
			case '/':
				n, err = x.endTag(b)
				if err == nil {
					x.pos += n
					return false
				}
			case '!', '?':
				n, err = x.markup(b)
			default:
				n, err = x.startTag(b)
				if err == nil {
					x.pos += n
					return x.err == nil
				}
			}
		}
		x.pos += n
		if errors.Is(err, errShort) {
			err = ErrCutOff
			if !x.eof {
				err = x.more()
			}
		}
		if err != nil {
			x.Fail(err)
		}
	}
	return false
}

func (x *XML) collect(raw []byte, entities bool) {
	if !x.keep {
		return
	}
	var err error
	if x.text, err = x.decode(x.text, raw, entities, false); err != nil {
		x.Fail(err)
	} else if len(x.text) > MaxToken {
		x.Fail(fmt.Errorf("one text is longer than the limit of %d MB", MaxToken>>20))
	}
}

// name returns the end of the name at b[i:], and the start of its local part.
func (x *XML) name(b []byte, i int) (local, end int) {
	local = i
	for ; i < len(b); i++ {
		if c := b[i]; x.class[c]&endsName != 0 {
			if c != ':' {
				break
			}
			local = i + 1
		}
	}
	return local, i
}

func (x *XML) space(b []byte, i int) int {
	for i < len(b) && x.class[b[i]]&isSpace != 0 {
		i++
	}
	return i
}

func (x *XML) startTag(b []byte) (int, error) {
	local, i := x.name(b, 1)
	full := b[1:i]
	x.Name, x.Attrs, x.decoded = b[local:i], x.Attrs[:0], x.decoded[:0]
	for {
		i = x.space(b, i)
		if i >= len(b) {
			return 0, errShort
		}
		switch {
		case len(full) == 0:
			return 0, errors.New("a < starts no tag; in text it must be written &lt;")
		case b[i] == '>':
			if len(x.starts) == MaxDepth {
				return 0, fmt.Errorf("elements nest deeper than the limit of %d", MaxDepth)
			}
			x.starts = append(x.starts, len(x.open))
			x.open = append(x.open, full...)
			return i + 1, nil
		case b[i] == '/' && i+1 == len(b):
			return 0, errShort
		case b[i] == '/' && b[i+1] == '>':
			x.empty = true
			return i + 2, nil
		}
		var err error
		if i, err = x.attribute(b, i); err != nil {
			return 0, err
		}
	}
}

func (x *XML) attribute(b []byte, start int) (int, error) {
	local, end := x.name(b, start)
	equals := x.space(b, end)
	i := x.space(b, equals+1)
	if i >= len(b) {
		return 0, errShort
	}
	quote := b[i]
	if end == start || b[equals] != '=' || quote != '"' && quote != '\'' {
		return 0, fmt.Errorf("<%.40s> has an attribute that is not name=\"value\"", x.Name)
	}
	from, plain := i+1, true
	for i = from; ; i++ {
		if i >= len(b) {
			return 0, errShort
		}
		if c := b[i]; x.class[c]&needsCare != 0 {
			if c == quote {
				break
			}
			if c == '<' {
				return 0, fmt.Errorf("attribute %.40s holds a <, which must be written &lt;", b[start:end])
			}
			plain = false
		}
	}
	value := b[from:i]
	if !plain {
		at := len(x.decoded)
		var err error
		if x.decoded, err = x.decode(x.decoded, value, true, true); err != nil {
			return 0, err
		}
		value = x.decoded[at:]
	}
	if len(x.Attrs) == MaxFields {
		return 0, fmt.Errorf("<%.40s> has more attributes than the limit of %d", x.Name, MaxFields)
	}
	x.Attrs = append(x.Attrs, Attr{b[local:end], value, local != start})
	return i + 1, nil
}

func (x *XML) endTag(b []byte) (int, error) {
	if len(x.starts) == 0 {
		return 0, errors.New("an end tag closes nothing")
	}
	start := x.starts[len(x.starts)-1]
	want := x.open[start:]
	end := 2 + len(want)
	i := x.space(b, end)
	if i >= len(b) && bytes.IndexByte(b, '>') < 0 {
		return 0, errShort
	}
	if i >= len(b) || b[i] != '>' || !bytes.Equal(b[2:end], want) {
		_, end = x.name(b, 2)
		return 0, fmt.Errorf("<%.40s> is closed by </%.40s>", want, b[2:end])
	}
	x.starts, x.open = x.starts[:len(x.starts)-1], x.open[:start]
	return i + 1, nil
}

// markup passes a comment, CDATA section, processing instruction or DOCTYPE.
func (x *XML) markup(b []byte) (int, error) {
	for _, m := range [...][2]string{{"<!--", "-->"}, {"<![CDATA[", "]]>"}, {"<?", "?>"}, {"<!DOCTYPE", ">"}} {
		if !bytes.HasPrefix(b, []byte(m[0])) {
			continue
		}
		inside, _, closed := bytes.Cut(b[len(m[0]):], []byte(m[1]))
		switch {
		case !closed:
			return 0, errShort
		case m[1] == "]]>":
			x.collect(inside, false)
		case m[1] == ">" && bytes.ContainsAny(inside, "[<"):
			return 0, errors.New("the DOCTYPE declares entities or elements, which SDMX never does")
		}
		return len(m[0]) + len(inside) + len(m[1]), nil
	}
	if len(b) < len("<![CDATA[") {
		return 0, errShort
	}
	return 0, fmt.Errorf("%.12q is not XML", b)
}

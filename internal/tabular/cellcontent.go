package tabular

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/etl/etl/internal/sdmx/scan"
)

// cellContent is what a cell of a workbook holds, or one of the texts that its cells share.
type cellContent struct {
	value      []byte
	hasValue   bool
	hasFormula bool

	hasEscapes bool // _x000D_ stands for a carriage return, and so on
	isRaised   bool // the current run of text is a superscript
}

// read replaces the content with that of the current element.
func (c *cellContent) read(x *scan.XML) {
	c.value, c.hasValue, c.hasFormula = c.value[:0], false, false
	c.add(x)
}

func (c *cellContent) add(x *scan.XML) {
	for x.Child() {
		switch string(x.Name) {
		case "v", "t":
			text := x.Text()
			if err := checkXMLText(text); err != nil {
				x.Fail(err)
			}
			c.addText(text)
		case "f":
			c.hasFormula = true
			x.Skip()
		case "r":
			c.add(x)
			c.isRaised = false
		case "vertAlign":
			c.isRaised = string(x.Attr("val")) == "superscript"
			x.Skip()
		case "rPh": // This says how the text is pronounced.
			x.Skip()
		default:
			c.add(x)
		}
	}
}

func (c *cellContent) addText(text []byte) {
	if c.hasEscapes {
		text = withoutEscapes(text)
	}
	if c.isRaised {
		text = []byte(raised(string(c.value), string(text)))
	}
	c.value, c.hasValue = append(c.value, text...), true
}

// checkXMLText refuses the bytes that XML does not allow, which the scanner lets pass.
func checkXMLText(text []byte) error {
	isASCII := true
	for _, c := range text {
		if c < ' ' && c != '\t' && c != '\n' && c != '\r' {
			return fmt.Errorf("illegal character code %U", c)
		}
		isASCII = isASCII && c < utf8.RuneSelf
	}
	if !isASCII && !utf8.Valid(text) {
		return errors.New("invalid UTF-8")
	}
	return nil
}

// withoutEscapes turns each _xHHHH_ into its character. Half of a surrogate pair is none, and is left out.
func withoutEscapes(text []byte) []byte {
	var plain []byte
	for {
		before, after, found := bytes.Cut(text, []byte("_x"))
		if !found && plain == nil {
			return text
		} else if !found || len(after) < len("HHHH_") {
			return append(plain, text...)
		}
		plain = append(plain, before...)
		code, err := strconv.ParseUint(string(after[:4]), 16, 16)
		if err != nil || after[4] != '_' {
			plain, text = append(plain, "_x"...), after
			continue
		}
		if utf8.ValidRune(rune(code)) {
			plain = utf8.AppendRune(plain, rune(code))
		}
		text = after[5:]
	}
}

// textSpace makes many short strings in one allocation.
type textSpace struct{ block strings.Builder }

func (s *textSpace) keep(text []byte) string {
	if s.block.Cap()-s.block.Len() < len(text) {
		s.block.Reset()
		s.block.Grow(max(len(text), 16<<10))
	}
	s.block.Write(text)
	return s.block.String()[s.block.Len()-len(text):]
}

package scan

import (
	"encoding/csv"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
)

// Literal white space in an attribute is a space by the standard, but not to encoding/xml.
func spaced(text string) string {
	return strings.NewReplacer("\n", " ", "\t", " ", "\r", " ").Replace(text)
}

func ourTokens(document string) (tokens []string, err error) {
	x := NewXML(strings.NewReader(document))
	var walk func(depth int)
	walk = func(depth int) {
		for {
			text, entered := x.ChildAfterText()
			if len(text) > 0 && depth > 0 {
				tokens = append(tokens, "text "+string(text))
			}
			if !entered {
				return
			}
			tokens = append(tokens, "start "+string(x.Name))
			for _, a := range x.Attrs {
				tokens = append(tokens, fmt.Sprintf("attr %s=%s", a.Name, spaced(string(a.Value))))
			}
			walk(depth + 1)
			tokens = append(tokens, "end")
		}
	}
	walk(0)
	return tokens, x.Err()
}

var errIncomparable = errors.New("the two differ here by design")

func theirTokens(document string) (tokens []string, err error) {
	d, depth, text := xml.NewDecoder(strings.NewReader(document)), 0, ""
	flush := func() {
		if text != "" && depth > 0 {
			tokens = append(tokens, "text "+text)
		}
		text = ""
	}
	for {
		token, err := d.Token()
		if errors.Is(err, io.EOF) {
			return tokens, nil
		} else if err != nil {
			return nil, err
		}
		switch token := token.(type) {
		case xml.Directive:
			return nil, errIncomparable
		case xml.CharData:
			text += string(token)
		case xml.EndElement:
			flush()
			tokens, depth = append(tokens, "end"), depth-1
		case xml.StartElement:
			flush()
			tokens, depth = append(tokens, "start "+token.Name.Local), depth+1
			names := token.Name.Local
			for _, a := range token.Attr {
				tokens, names = append(tokens, fmt.Sprintf("attr %s=%s", a.Name.Local, spaced(a.Value))), names+a.Name.Local
			}
			if strings.Contains(names, ":") || depth > MaxDepth {
				return nil, errIncomparable
			}
		}
	}
}

// FuzzXML demands the same tokens for whatever encoding/xml accepts, and an
// error for whatever it finds unbalanced or cut off. The padding moves the
// edge of the scanner's first buffer through the document.
func FuzzXML(f *testing.F) {
	for _, document := range []string{
		`<?xml version="1.0"?><!-- a > b --><m:a xmlns:m="u" x='1"' y = "a>b&amp;&#233;&#x41;"><b/>t&lt;<![CDATA[<&]]>` + "\r\n" + `<c ></c ></m:a >`,
		`<a><b></a>`, `<a b="1`, `<a>&nbsp;</a>`, `<a b=c/>`, "<a b='x\r\ny'/>", `<a/></a>`, `<a><!--`,
	} {
		for edge := range len(document) {
			f.Add(document, uint8(edge))
		}
	}
	f.Fuzz(func(t *testing.T, document string, edge uint8) {
		want, theirs := theirTokens(document)
		got, ours := ourTokens(strings.Repeat(" ", 16<<10-int(edge)) + document)
		var syntax *xml.SyntaxError
		switch {
		case theirs == nil && (ours != nil || !slices.Equal(got, want)):
			t.Errorf("got %q, %v\nwant %q", got, ours, want)
		case ours == nil && errors.As(theirs, &syntax) && (strings.Contains(syntax.Msg, "EOF") || strings.Contains(syntax.Msg, "closed by")) && !strings.Contains(document, "<!DOCTYPE"):
			t.Errorf("accepted, though: %v", theirs)
		}
	})
}

func FuzzCSV(f *testing.F) {
	for _, document := range []string{"a,b,c\r\na,b,d\n\na,\"b\",\"x\"\"\r\ny\",e\na,\"b\",\"x\"\"\r\ny\",f\n,,", `a,"b`, "a,b\na,bc\na\n\"a\",\"\""} {
		for edge := range len(document) {
			f.Add(document, uint8(edge))
		}
	}
	f.Fuzz(func(t *testing.T, document string, edge uint8) {
		c := NewCSV(strings.NewReader(strings.Repeat("\n", 16<<10-int(edge))+document), ',')
		var got [][]string
		for c.Next() {
			var row []string
			for _, cell := range c.Cells {
				row = append(row, string(cell))
			}
			if c.Same > 0 && !slices.Equal(row[:c.Same], got[len(got)-1][:c.Same]) {
				t.Errorf("%q does not share %d cells with the row before", row, c.Same)
			}
			got = append(got, row)
		}
		reference := csv.NewReader(strings.NewReader(document))
		reference.FieldsPerRecord = -1
		want, err := reference.ReadAll()
		switch {
		case strings.Contains(strings.ReplaceAll(document, "\r\n", ""), "\r"): // a line end to us, and text to them
		case err == nil && (c.Err() != nil || !slices.EqualFunc(got, want, slices.Equal)):
			t.Errorf("got %q, %v\nwant %q", got, c.Err(), want)
		case errors.Is(err, csv.ErrQuote) && c.Err() == nil:
			t.Errorf("accepted, though: %v", err)
		}
	})
}

package sdmx

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/etl/etl/internal/sdmx/obs"
	"github.com/etl/etl/internal/sdmx/scan"
)

// node is an XML element held whole: a header, a footer or one artefact.
// A nil node is empty, so that paths need no checks.
type node struct {
	name     string
	attrs    []string // name, value, name, value...
	text     string
	children []*node
}

// MaxElements is the most XML elements in one header, footer, code or other artefact.
const MaxElements = 2_000_000

// readNode consumes the element that x has just entered.
func readNode(x *scan.XML) *node { return readNodeWithin(x, new(MaxElements)) }

func readNodeWithin(x *scan.XML, room *int) *node {
	*room--
	if *room < 0 {
		x.Fail(fmt.Errorf("one header or artefact has more elements than the limit of %d", MaxElements))
	}
	n := startNode(x)
	if n.name == "StructuredText" { // XHTML, of which only the words are kept
		n.text = strings.TrimSpace(string(x.Text()))
		return n
	}
	for {
		text, entered := x.ChildAfterText()
		if !entered {
			if len(n.children) == 0 {
				n.text = strings.TrimSpace(string(text))
			}
			if !utf8.ValidString(n.text) {
				x.Fail(obs.ErrEncoding)
			}
			return n
		}
		n.children = append(n.children, readNodeWithin(x, room))
	}
}

func startNode(x *scan.XML) *node {
	n := &node{name: string(x.Name), attrs: make([]string, 0, 2*len(x.Attrs))}
	for _, a := range x.Attrs {
		n.attrs = append(n.attrs, string(a.Name), string(a.Value))
	}
	return n
}

func (n *node) attr(name string) string {
	for i := 0; n != nil && i < len(n.attrs); i += 2 {
		if n.attrs[i] == name {
			return n.attrs[i+1]
		}
	}
	return ""
}

func (n *node) content() string {
	if n == nil {
		return ""
	}
	return n.text
}

func (n *node) kids() []*node {
	if n == nil {
		return nil
	}
	return n.children
}

func (n *node) child(name string) *node {
	for _, c := range n.kids() {
		if c.name == name {
			return c
		}
	}
	return nil
}

func (n *node) all(name string) (found []*node) {
	for _, c := range n.kids() {
		if c.name == name {
			found = append(found, c)
		}
	}
	return found
}

// find returns n or its first descendant with this name.
func (n *node) find(name string) *node {
	if n == nil || n.name == name {
		return n
	}
	for _, c := range n.children {
		if found := c.find(name); found != nil {
			return found
		}
	}
	return nil
}

// texts gathers the children with this name by language.
func (n *node) texts(name string) Text {
	var t Text
	for _, c := range n.kids() {
		if c.name == name {
			if t == nil {
				t = Text{}
			}
			t[cmp.Or(c.attr("lang"), "en")] = c.text
		}
	}
	return t
}

// ref reads a reference: a Ref or URN child in SDMX 2.1, a URN as text in 3.
func (n *node) ref() Ref {
	r := n.child("Ref")
	switch {
	case r == nil:
		return ParseRef(cmp.Or(n.child("URN").content(), n.content()))
	case r.attr("maintainableParentID") != "":
		return Ref{r.attr("agencyID"), r.attr("maintainableParentID"), r.attr("maintainableParentVersion"), r.attr("id"), r.attr("class")}
	}
	return Ref{Agency: r.attr("agencyID"), ID: r.attr("id"), Version: r.attr("version"), Class: r.attr("class")}
}

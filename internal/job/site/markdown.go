package site

import (
	"bytes"
	"html"
	"html/template"
	"regexp"
	"strings"
	"sync"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/etl/etl/internal/platform/weblink"
)

// markdown renders descriptions, each once, since many indicators share theirs. It is safe for concurrent use.
type markdown struct {
	converter goldmark.Markdown
	tag       *regexp.Regexp
	rendered  sync.Map // source to template.HTML
}

// newMarkdown leaves out the parsers of HTML, which therefore stays text.
func newMarkdown() *markdown {
	p := parser.NewParser(
		parser.WithBlockParsers(inOrder(
			parser.NewSetextHeadingParser(), parser.NewThematicBreakParser(), parser.NewListParser(), parser.NewListItemParser(),
			parser.NewCodeBlockParser(), parser.NewATXHeadingParser(), parser.NewFencedCodeBlockParser(),
			parser.NewBlockquoteParser(), parser.NewParagraphParser())...),
		parser.WithInlineParsers(inOrder(
			parser.NewCodeSpanParser(), parser.NewLinkParser(), parser.NewAutoLinkParser(), parser.NewEmphasisParser())...),
		parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
		parser.WithASTTransformers(util.Prioritized(confiner{}, 0)),
	)
	return &markdown{converter: goldmark.New(goldmark.WithParser(p)), tag: regexp.MustCompile(`<[^>]*>`)}
}

func inOrder[T any](parsers ...T) (list []util.PrioritizedValue) {
	for i, p := range parsers {
		list = append(list, util.Prioritized(p, i))
	}
	return list
}

// blocks renders paragraphs, lists and so on.
func (m *markdown) blocks(source string) template.HTML {
	if source == "" {
		return ""
	}
	if known, found := m.rendered.Load(source); found {
		return known.(template.HTML)
	}
	var out bytes.Buffer
	_ = m.converter.Convert([]byte(source), &out) // Only the writer could fail.
	rendered := template.HTML(out.String())
	m.rendered.Store(source, rendered)
	return rendered
}

// line renders a text for a place that has no room for blocks. One that has several is shown without its formatting.
func (m *markdown) line(source string) template.HTML {
	inner, isParagraph := strings.CutPrefix(string(m.blocks(source)), "<p>")
	inner, rest, _ := strings.Cut(inner, "</p>\n")
	if isParagraph && rest == "" {
		return template.HTML(inner)
	}
	return template.HTML(html.EscapeString(source))
}

// plain returns the words alone.
func (m *markdown) plain(source string) string {
	words := html.UnescapeString(m.tag.ReplaceAllString(string(m.blocks(source)), ""))
	return strings.Join(strings.Fields(words), " ")
}

// confiner keeps a description from loading anything, from linking to anything but the web, and from outranking the page's headings.
type confiner struct{}

func (confiner) Transform(document *ast.Document, reader text.Reader, _ parser.Context) {
	var nodes []ast.Node
	_ = ast.Walk(document, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if entering {
			nodes = append(nodes, n)
		}
		return ast.WalkContinue, nil
	})
	for _, node := range nodes {
		switch n := node.(type) {
		case *ast.Heading:
			n.Level = min(n.Level+3, 6)
		case *ast.Image:
			unwrap(n)
		case *ast.Link:
			n.Destination = []byte(web(string(n.Destination)))
			if len(n.Destination) == 0 {
				unwrap(n)
			}
		case *ast.AutoLink:
			// Its address is also its text, so one that cannot be linked as it is becomes plain text.
			if address := string(n.URL(reader.Source())); web(address) != address {
				n.Parent().ReplaceChild(n.Parent(), n, ast.NewString([]byte(weblink.Publishable(address))))
			}
		}
	}
}

// unwrap puts a node's children in its place.
func unwrap(n ast.Node) {
	parent := n.Parent()
	for n.HasChildren() {
		parent.InsertBefore(parent, n, n.FirstChild())
	}
	parent.RemoveChild(parent, n)
}

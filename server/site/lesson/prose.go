package lesson

import (
	"bytes"
	"html"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	goldhtml "github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"lockstep/server/format/scenario"
	"lockstep/server/site/library"
	"lockstep/server/site/urls"
)

var (
	blockParser = parser.NewParser(
		parser.WithBlockParsers(scenario.BlockParsers()...),
		parser.WithInlineParsers(limitedInlineParsers()...),
		parser.WithParagraphTransformers(scenario.ParagraphTransformers()...),
		parser.WithParagraphTransformers(util.Prioritized(limitedTables{extension.NewTableParagraphTransformer()}, 200)),
		parser.WithASTTransformers(util.Prioritized(extension.NewTableASTTransformer(), 0)),
	)
	// inlineParser knows no blocks, so that a choice such as "1. It waits" is not a list.
	inlineParser = parser.NewParser(
		parser.WithBlockParsers(util.Prioritized(parser.NewParagraphParser(), 0)),
		parser.WithInlineParsers(limitedInlineParsers()...),
	)
)

// Parse reads Markdown, with tables.
func Parse(markdown []byte) ast.Node { return blockParser.Parse(text.NewReader(markdown)) }

// Prose renders the Markdown of one file for one page. It shows raw HTML as text.
type Prose struct {
	Library *library.Library
	// File is where relative links start from. It is named as Library.FileName names files.
	File string
	URLs urls.Builder
	// Listing, if set, renders the code blocks.
	Listing renderer.NodeRendererFunc
}

// RegisterFuncs replaces goldmark's renderers with ours.
func (p Prose) RegisterFuncs(registry renderer.NodeRendererFuncRegisterer) {
	registry.Register(ast.KindLink, p.renderLink)
	registry.Register(ast.KindImage, p.renderImage)
	registry.Register(ast.KindRawHTML, renderRawHTML)
	registry.Register(ast.KindHTMLBlock, renderRawHTML)
	if p.Listing != nil {
		registry.Register(ast.KindFencedCodeBlock, p.Listing)
		registry.Register(ast.KindCodeBlock, p.Listing)
	}
}

// Render gives the HTML of nodes that were parsed from source. It does not change them.
func (p Prose) Render(source []byte, nodes ...ast.Node) string {
	// The default aligns with style attributes, which the Content-Security-Policy forbids.
	tables := extension.NewTableHTMLRenderer(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute))
	// The lowest number wins.
	with := renderer.NewRenderer(renderer.WithNodeRenderers(
		util.Prioritized(p, 0), util.Prioritized(tables, 1), util.Prioritized(goldhtml.NewRenderer(), 2)))
	var out strings.Builder
	for _, node := range nodes {
		_ = with.Render(&out, source, node) // writing to memory cannot fail
	}
	return out.String()
}

func (p Prose) blocks(markdown string) HTML {
	return HTML(strings.TrimSpace(p.Render([]byte(markdown), Parse([]byte(markdown)))))
}

func (p Prose) inline(markdown string) HTML {
	paragraph := p.Render([]byte(markdown), inlineParser.Parse(text.NewReader([]byte(markdown))))
	return HTML(strings.TrimSuffix(strings.TrimPrefix(paragraph, "<p>"), "</p>\n"))
}

// Nodes lists the nodes of one type under root, in the order of the text.
func Nodes[T ast.Node](root ast.Node) []T {
	var found []T
	_ = ast.Walk(root, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if node, ok := node.(T); ok && entering {
			found = append(found, node)
		}
		return ast.WalkContinue, nil
	})
	return found
}

// LineOf is the line of source, from 1, on which a node starts.
func LineOf(node ast.Node, source []byte) int {
	return 1 + bytes.Count(source[:max(node.Pos(), 0)], []byte("\n"))
}

func unescape(markdown []byte) string {
	return html.UnescapeString(string(util.UnescapePunctuations(markdown)))
}

// PlainText is what a reader sees of a node, on one line.
func PlainText(root ast.Node, source []byte) string {
	var out strings.Builder
	for _, node := range Nodes[ast.Node](root) {
		if node.Type() == ast.TypeBlock {
			out.WriteByte(' ')
		}
		switch node := node.(type) {
		case *ast.Text:
			if node.IsRaw() {
				out.Write(node.Value(source))
			} else {
				out.WriteString(unescape(node.Value(source)))
			}
			if node.SoftLineBreak() || node.HardLineBreak() {
				out.WriteByte(' ')
			}
		case *ast.RawHTML:
			out.Write(node.Segments.Value(source))
		case *ast.AutoLink:
			out.Write(node.Label(source))
		case *ast.FencedCodeBlock, *ast.CodeBlock, *ast.HTMLBlock:
			out.Write(node.Lines().Value(source))
		}
	}
	return strings.Join(strings.Fields(out.String()), " ")
}

// renderRawHTML shows HTML as it was typed. goldmark would drop it, and List<T> with it.
func renderRawHTML(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	if !entering {
		return ast.WalkContinue, nil
	}
	var out string
	switch node := node.(type) {
	case *ast.RawHTML:
		out = html.EscapeString(string(node.Segments.Value(source)))
	case *ast.HTMLBlock:
		typed := string(node.Lines().Value(source))
		if node.HasClosure() {
			typed += string(node.ClosureLine.Value(source))
		}
		out = "<p>" + html.EscapeString(strings.TrimSpace(typed)) + "</p>\n"
	}
	_, err := w.WriteString(out)
	return ast.WalkSkipChildren, err
}

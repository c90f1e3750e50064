package lesson

import (
	"html"
	"net/url"
	"path"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"lockstep/server/library"
)

// prose renders the Markdown of one file.
type prose struct {
	library *library.Library
	id      string
	full    goldmark.Markdown
	// phrase knows no blocks, so that a choice such as "1. It waits" is not a list.
	phrase goldmark.Markdown
}

func newProse(from *library.Library, id string) *prose {
	p := &prose{library: from, id: id}
	// A lower number wins over goldmark's own renderer, at 1000.
	const priority = 100
	safety := goldmark.WithRendererOptions(renderer.WithNodeRenderers(util.Prioritized(htmlAsText{}, priority)))
	links := goldmark.WithParserOptions(parser.WithASTTransformers(util.Prioritized(p, priority)))
	// The default aligns with style attributes, which the Content-Security-Policy forbids.
	tables := extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute))
	p.full = goldmark.New(goldmark.WithExtensions(tables), safety, links)
	p.phrase = goldmark.New(goldmark.WithParser(parser.NewParser(
		parser.WithBlockParsers(util.Prioritized(parser.NewParagraphParser(), priority)),
		parser.WithInlineParsers(parser.DefaultInlineParsers()...),
	)), safety, links)
	return p
}

func (p *prose) blocks(markdown string) HTML { return HTML(render(p.full, markdown)) }

func (p *prose) inline(markdown string) HTML {
	return HTML(strings.TrimSuffix(strings.TrimPrefix(render(p.phrase, markdown), "<p>"), "</p>"))
}

func render(with goldmark.Markdown, markdown string) string {
	var out strings.Builder
	if err := with.Convert([]byte(markdown), &out); err != nil {
		return html.EscapeString(markdown)
	}
	return strings.TrimSpace(out.String())
}

// Transform points links at pages, and turns images into links so that reading loads nothing.
func (p *prose) Transform(doc *ast.Document, _ text.Reader, _ parser.Context) {
	var images []*ast.Image
	_ = ast.Walk(doc, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Link:
			node.Destination = []byte(p.resolve(string(node.Destination)))
		case *ast.Image:
			images = append(images, node)
		}
		return ast.WalkContinue, nil
	})
	for _, image := range images {
		image.Parent().ReplaceChild(image.Parent(), image, linkTo(image))
	}
}

func linkTo(image *ast.Image) ast.Node {
	// Links do not nest.
	var link ast.Node = ast.NewEmphasis(1)
	if image.Parent().Kind() != ast.KindLink {
		outer := ast.NewLink()
		outer.Destination = image.Destination
		link = outer
	}
	if !image.HasChildren() {
		link.AppendChild(link, ast.NewString([]byte("image")))
	}
	for image.HasChildren() {
		link.AppendChild(link, image.FirstChild())
	}
	return link
}

// resolve gives the page of a relative link to a scenario file, and any other link as it is.
func (p *prose) resolve(destination string) string {
	u, err := url.Parse(destination)
	if err != nil || u.Scheme != "" || u.Host != "" || path.IsAbs(u.Path) {
		return destination
	}
	extension := path.Ext(u.Path)
	id := path.Join(path.Dir(p.id), strings.TrimSuffix(u.Path, extension))
	if extension != ".md" && extension != ".mdx" || p.library.Find(id) == nil {
		return destination
	}
	u.Path = "/s/" + id
	return u.String()
}

// htmlAsText shows raw HTML as it was typed. goldmark would drop it, and List<T> with it.
type htmlAsText struct{}

func (htmlAsText) RegisterFuncs(registry renderer.NodeRendererFuncRegisterer) {
	registry.Register(ast.KindRawHTML, renderRawHTML)
	registry.Register(ast.KindHTMLBlock, renderRawHTML)
}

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

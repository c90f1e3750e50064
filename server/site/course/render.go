package course

import (
	"go/token"
	"html"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/util"

	"lockstep/server/site/lesson"
	"lockstep/server/site/library"
	"lockstep/server/site/urls"
)

// Passage is some of a page's parsed Markdown. It is rendered for each page that shows it, with that page's addresses.
type Passage struct {
	Library *library.Library
	// File is named as Library.FileName names files, and Source is its text.
	File   string
	Source []byte
	Nodes  []ast.Node
}

// tableBoxes can work on the rendered text because every tag in it is the renderer's own.
var tableBoxes = strings.NewReplacer(
	"<table>", `<div class="table-box" role="group" aria-label="Table" tabindex="0"><table>`,
	"</table>", "</table></div>",
	"<th></th>", "<td></td>",
	`<th align="left"></th>`, "<td></td>",
)

// HTML renders the passage. It is safe for concurrent use.
func (p Passage) HTML(links urls.Builder) lesson.HTML {
	prose := lesson.Prose{Library: p.Library, File: p.File, URLs: links, Listing: renderListing}
	// goldmark appends a line end to a source that lacks one. Clipping makes that a copy.
	return lesson.HTML(tableBoxes.Replace(prose.Render(slices.Clip(p.Source), p.Nodes...)))
}

func linkToItself(heading *ast.Heading, anchor string) {
	heading.SetAttributeString("id", anchor)
	if len(lesson.Nodes[*ast.Link](heading)) > 0 {
		return
	}
	link := ast.NewLink()
	link.Destination = []byte("#" + anchor)
	link.SetAttributeString("class", "anchor")
	for heading.HasChildren() {
		link.AppendChild(link, heading.FirstChild())
	}
	heading.AppendChild(heading, link)
}

// language finds comments (the first group), and words that may be keywords (the second), outside quotes.
type language struct {
	tokens    *regexp.Regexp
	isKeyword func(word string) bool
}

var languages = map[string]language{
	// SQL's keywords are the words that the author wrote in capitals.
	"sql": {regexp.MustCompile(`(--.*|(?s:/\*.*?\*/))|'[^']*'|"[^"]*"|(\w+)`), regexp.MustCompile(`^[A-Z][A-Z_]+$`).MatchString},
	"go":  {regexp.MustCompile(`(//.*|(?s:/\*.*?\*/))|'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|` + "`[^`]*`" + `|(\w+)`), token.IsKeyword},
	"python": {
		regexp.MustCompile(`(#.*)|(?s:""".*?""")|'(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*"|(\w+)`),
		oneOf("and as async await class def elif else except finally for from if import in is not or raise return try while with"),
	},
	"js": {
		regexp.MustCompile(`(//.*|(?s:/\*.*?\*/))|'(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*"|` + "`[^`]*`" + `|(\w+)`),
		oneOf("async await catch class const else export finally for from function if import let new of return throw try while"),
	},
}

func oneOf(words string) func(word string) bool {
	return regexp.MustCompile("^(" + strings.ReplaceAll(words, " ", "|") + ")$").MatchString
}

// Highlight gives HTML that shows code as the lesson screen does: keywords bold, comments italic.
func Highlight(code, name string) string {
	lang, known := languages[strings.ToLower(name)]
	if !known {
		return html.EscapeString(code)
	}
	var out strings.Builder
	done := 0
	for _, at := range lang.tokens.FindAllStringSubmatchIndex(code, -1) {
		word, tag := code[at[0]:at[1]], "i"
		isComment, isWord := at[2] >= 0, at[4] >= 0
		if isWord && lang.isKeyword(word) {
			tag = "b"
		} else if !isComment {
			continue
		}
		out.WriteString(html.EscapeString(code[done:at[0]]) + "<" + tag + ">" + html.EscapeString(word) + "</" + tag + ">")
		done = at[1]
	}
	return out.String() + html.EscapeString(code[done:])
}

// renderListing puts code in a box that the keyboard can scroll.
func renderListing(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	if !entering {
		return ast.WalkContinue, nil
	}
	name := ""
	if fence, ok := node.(*ast.FencedCodeBlock); ok {
		name = string(fence.Language(source))
	}
	code := Highlight(string(node.Lines().Value(source)), name)
	_, err := w.WriteString(`<div class="listing"><pre tabindex="0"><code>` + code + "</code></pre></div>\n")
	return ast.WalkSkipChildren, err
}

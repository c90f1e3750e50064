package scenario

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

const (
	containerIndent = 4
	// maxNesting bounds the work on a line, which each container around it reads.
	maxNesting = 16
	shortcodes = "tabs|tabpane|tab|details|expand|notice|hint|callout|alert|admonition"
)

// markdownParser tries containers before fences, since MyST's look like one.
var markdownParser = parser.NewParser(
	parser.WithBlockParsers(append(BlockParsers(), util.Prioritized(containerParser{}, 650))...),
	parser.WithParagraphTransformers(ParagraphTransformers()...),
	parser.WithASTTransformers(util.Prioritized(optionBlanker{}, 0)),
)

var (
	// indentedOpening is an admonition or a tab of MkDocs, or a line that opens or closes one of Docusaurus or VitePress.
	// Those need no indent, and what has none is read as if they were not there.
	indentedOpening = regexp.MustCompile(`^(?:(?:!!!|\?\?\?\+?) *(\w.*)|===[!+]* +(".*")|(?::{3,}|/{3,})(.*)|</?(?:Tabs|TabItem)\b([^>]*)>)$`)
	// shortcode opens or closes a tab or an admonition of Hugo or of a Hugo theme, and is read in the same way.
	shortcode   = regexp.MustCompile(`^\{\{[<%]\s*(?:/\s*(?:` + shortcodes + `)|((?:` + shortcodes + `)(?:\s.*?)?))\s*[>%]\}\}$`)
	quotedTitle = regexp.MustCompile(`^(?:[\w -]*|.*\b(?:label|title|summary|header|name)=)"([^"]*)"`)
	namedTitle  = regexp.MustCompile(`^\{?([\w-]*)\}?[\s|]*\[?(.*?)\]?$`)
	oneIndent   = regexp.MustCompile(`^([ >]*?)(?: {4}| {0,3}\t)`)

	// groups have no title of their own.
	groups = strings.Fields("tabs tabpane tab-set tab-set-code code-group grid grid-item card div container mdx-code-block")
)

// container is an admonition or a tab, as site generators add them to Markdown.
type container struct {
	ast.BaseBlock
	title string
	// refusal says why the file is refused at this line. It then holds nothing.
	refusal string
	// marker is the opening run of one that is a fence. Without one, it holds what is indented.
	marker string
	// last is the offset of its last line, which is the closing marker if isClosed.
	last     int
	isClosed bool
}

var containerKind = ast.NewNodeKind("Container")

func (c *container) Kind() ast.NodeKind { return containerKind }

func (c *container) Dump(source []byte, level int) { ast.DumpHelper(c, source, level, nil, nil) }

type containerParser struct{}

func (containerParser) Trigger() []byte { return []byte("!?=:/<{`~") }

func (containerParser) CanInterruptParagraph() bool { return true }

func (containerParser) CanAcceptIndentedLine() bool { return false }

func (containerParser) Close(ast.Node, text.Reader, parser.Context) {}

func (containerParser) Open(parent ast.Node, reader text.Reader, _ parser.Context) (ast.Node, parser.State) {
	line, segment := reader.PeekLine()
	written := strings.TrimSpace(string(line))
	opened := &container{last: segment.Start}
	if unfencedBlock.MatchString(written) {
		opened.refusal = needsFence
	} else if match := indentedOpening.FindStringSubmatch(written); match != nil {
		opened.title = titleIn(strings.Join(match[1:], ""))
	} else if match := shortcode.FindStringSubmatch(written); match != nil {
		opened.title = titleIn(match[1])
	} else if match := fenceOpening.FindStringSubmatch(written); match != nil && match[1] == "" && HoldsMarkdown(match[3]) {
		opened.marker, opened.title = match[2], titleIn(match[3])
	} else {
		return nil, parser.NoChildren
	}
	reader.AdvanceToEOL()
	if depthOf(parent) > maxNesting {
		opened.refusal = fmt.Sprintf("this stands inside more than %d others; close those above it", maxNesting-1)
	}
	if opened.refusal != "" {
		return opened, parser.NoChildren
	}
	return opened, parser.HasChildren
}

func (containerParser) Continue(node ast.Node, reader text.Reader, _ parser.Context) parser.State {
	open, _ := node.(*container)
	line, segment := reader.PeekLine()
	indent, _ := util.IndentWidth(line, reader.LineOffset())
	switch {
	case open.refusal != "":
		return parser.Close
	case util.IsBlank(line):
		reader.AdvanceToEOL()
	case open.marker == "" && indent < containerIndent:
		return parser.Close
	case open.marker == "":
		reader.AdvanceAndSetPadding(util.IndentPosition(line, reader.LineOffset(), containerIndent))
	case indent < containerIndent && closesFence(string(line), open.marker):
		open.last, open.isClosed = segment.Start, true
		reader.AdvanceToEOL()
		return parser.Close
	}
	open.last = segment.Start
	return parser.Continue | parser.HasChildren
}

func depthOf(node ast.Node) (depth int) {
	for ; node != nil; node = node.Parent() {
		depth++
	}
	return depth
}

func closesFence(line, marker string) bool {
	line = strings.TrimSpace(line)
	return strings.HasPrefix(line, marker) && strings.Trim(line, marker[:1]) == ""
}

// titleIn reads what follows a container's mark: note "Title", tip[Title], {tab-item} Title, or a kind alone.
func titleIn(opening string) string {
	opening = strings.TrimSpace(strings.TrimPrefix(opening, "admonish "))
	if match := quotedTitle.FindStringSubmatch(opening); match != nil {
		return match[1]
	}
	match := namedTitle.FindStringSubmatch(opening)
	kind, title := match[1], match[2]
	if kind == "" || strings.HasPrefix(title, "=") || title == "" && slices.Contains(groups, kind) {
		return ""
	}
	return cmp.Or(title, strings.ToUpper(kind[:1])+kind[1:])
}

// addContainer reads what it holds, and leaves plain Markdown for the story: its title in bold, then its text.
func (d *document) addContainer(node *container) *Error {
	first, last := d.lineAt(node.Pos()), d.lineAt(node.last)
	if node.refusal != "" {
		return d.refuse(first, last, errorAt(first, "%s", node.refusal))
	}
	if node.isClosed {
		d.fenced[last], d.shown[last-1] = true, ""
	}
	lead := d.shown[first-1][:len(d.shown[first-1])-len(strings.TrimLeft(d.shown[first-1], " \t>"))]
	d.fenced[first], d.shown[first-1] = true, lead
	if title := strings.TrimSpace(node.title); title != "" {
		d.shown[first-1] = lead + "\n" + lead + "**" + title + "**\n" + lead
	}
	for line := first; line < last && directiveOption.MatchString(d.lines[line]); line++ {
		d.shown[line] = ""
	}
	for line := first; line < last && node.marker == ""; line++ {
		d.shown[line] = oneIndent.ReplaceAllString(d.shown[line], "$1")
	}
	before := len(d.fences)
	inside := d.visit(node)
	if node.isClosed && len(d.fences) > before && d.fences[len(d.fences)-1].Close == last {
		const format = "this fence ends with the block inside it; make it longer than that one, with %s"
		return join(inside, errorAt(first, format, node.marker+node.marker[:1]))
	}
	return inside
}

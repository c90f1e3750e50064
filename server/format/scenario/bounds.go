package scenario

import (
	"regexp"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// maxDepth is of quotes, lists and their items, so it allows 16 lists within each other or 32 quotes.
// Each one reads the rest of every line inside it.
const maxDepth = 32

var (
	tooDeepAt     = parser.NewContextKey()
	nestedOpening = regexp.MustCompile(`^ {0,3}(?:>|(?:[-*+]|\d{1,9}[.)])\s)`)
)

// BlockParsers are goldmark's own, but read what is nested past maxDepth as the text of a paragraph.
func BlockParsers() []util.PrioritizedValue {
	all := parser.DefaultBlockParsers()
	for i, each := range all {
		block, _ := each.Value.(parser.BlockParser)
		if block == parser.NewBlockquoteParser() || block == parser.NewListParser() {
			all[i].Value = shallowParser{block}
		}
	}
	return all
}

type shallowParser struct{ parser.BlockParser }

func (p shallowParser) Open(parent ast.Node, reader text.Reader, context parser.Context) (ast.Node, parser.State) {
	if depthOf(parent) <= maxDepth {
		return p.BlockParser.Open(parent, reader, context)
	}
	line, segment := reader.PeekLine()
	if context.Get(tooDeepAt) == nil && nestedOpening.Match(line) {
		context.Set(tooDeepAt, segment.Start)
	}
	return nil, parser.NoChildren
}

func (d *document) checkDepth(context parser.Context) *Error {
	offset, isTooDeep := context.Get(tooDeepAt).(int)
	if !isTooDeep {
		return nil
	}
	return errorAt(d.lineAt(offset), "this is nested more than %d quotes or %d lists deep; nest it less", maxDepth, maxDepth/2)
}

// maxDefinitions is of links, on lines that follow each other. goldmark's time grows with the square of their number.
const maxDefinitions = 1000

// ParagraphTransformers are goldmark's own, but leave a paragraph of more than maxDefinitions lines as text.
func ParagraphTransformers() []util.PrioritizedValue {
	return []util.PrioritizedValue{util.Prioritized(fewDefinitions{}, 100)}
}

type fewDefinitions struct{}

func (fewDefinitions) Transform(paragraph *ast.Paragraph, reader text.Reader, context parser.Context) {
	if paragraph.Lines().Len() <= maxDefinitions {
		parser.LinkReferenceParagraphTransformer.Transform(paragraph, reader, context)
	}
}

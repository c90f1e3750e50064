package lesson

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"lockstep/server/format/scenario"
)

// These bound the work of showing prose, and the size of its HTML. What goes past one is shown as plain text.
const (
	// maxMarks is for a paragraph or a cell. goldmark may read all the rest of it at each one.
	maxMarks = 500
	maxCells = 20_000
	// linkGrowth is how many times its own length a text's addresses may add up to. A reference repeats one.
	linkGrowth = 8
	// maxElements is for the nodes of a visitor's scenario, each of which adds a tag at most. It allows 1 MiB of ordinary prose.
	maxElements = 100_000
)

// usage is what one parse has spent of the limits.
type usage struct {
	block                   ast.Node
	marks, cells, linkBytes int
	// problem is about the first limit that was passed, at this offset.
	problem string
	offset  int
}

var usageKey = parser.NewContextKey()

func usageOf(context parser.Context) *usage {
	used, _ := context.ComputeIfAbsent(usageKey, func() any { return &usage{} }).(*usage)
	return used
}

func (u *usage) pass(offset int, format string, args ...any) {
	if u.problem == "" {
		u.problem, u.offset = fmt.Sprintf(format, args...), offset
	}
}

func limitedInlineParsers() []util.PrioritizedValue {
	all := parser.DefaultInlineParsers()
	for i, each := range all {
		inline, _ := each.Value.(parser.InlineParser)
		all[i].Value = limitedInline{inline}
	}
	return all
}

type limitedInline struct{ parser.InlineParser }

func (p limitedInline) Parse(block ast.Node, reader text.Reader, context parser.Context) ast.Node {
	used := usageOf(context)
	if used.block != block {
		used.block, used.marks = block, 0
	}
	_, at := reader.Position()
	used.marks++
	switch {
	case used.marks > maxMarks:
		used.pass(at.Start, "this paragraph has more than %d signs of markup, such as [ and *; split it", maxMarks)
		return nil
	case used.linkBytes > linkGrowth*len(reader.Source()):
		used.pass(at.Start, "the links here add up to more than %d times the text; shorten their addresses", linkGrowth)
		return nil
	}
	node := p.InlineParser.Parse(block, reader, context)
	switch link := node.(type) {
	case *ast.Link:
		used.linkBytes += len(link.Destination) + len(link.Title)
	case *ast.Image:
		used.linkBytes += len(link.Destination) + len(link.Title)
	}
	return node
}

// CloseBlock lets the parser of links give up those that were never closed.
func (p limitedInline) CloseBlock(block ast.Node, reader text.Reader, context parser.Context) {
	if closer, closes := p.InlineParser.(parser.CloseBlocker); closes {
		closer.CloseBlock(block, reader, context)
	}
}

// limitedTables counts before there is a table, since goldmark fills each short row up to the header's length.
type limitedTables struct{ parser.ParagraphTransformer }

func (t limitedTables) Transform(paragraph *ast.Paragraph, reader text.Reader, context parser.Context) {
	used, lines := usageOf(context), paragraph.Lines()
	columns := 0
	for _, line := range lines.Sliced(0, lines.Len()) {
		columns = max(columns, bytes.Count(line.Value(reader.Source()), []byte("|")))
	}
	used.cells += columns * lines.Len()
	// The second bound holds a file with many texts to its own size.
	if columns > 0 && used.cells > min(maxCells, len(reader.Source())) {
		used.pass(lines.At(0).Start, "the tables have more than %d cells, or are mostly empty; leave out rows", maxCells)
		return
	}
	t.ParagraphTransformer.Transform(paragraph, reader, context)
}

// CheckProse refuses a visitor's file that a page could not show as it is written.
func CheckProse(file *scenario.File) *scenario.Error {
	for _, s := range file.Scenarios {
		texts := []string{s.Closing}
		if s.Challenge != nil {
			texts = append(texts, s.Challenge.Story, s.Challenge.Briefing)
		}
		for _, block := range s.Blocks {
			texts = append(texts, block.Story)
		}
		elements := 0
		for _, markdown := range texts {
			context := parser.NewContext()
			elements += len(Nodes[ast.Node](blockParser.Parse(text.NewReader([]byte(markdown)), parser.WithContext(context))))
			if used := usageOf(context); used.problem != "" {
				return used.fault(markdown, file.Source, s.Line)
			}
			if elements > maxElements {
				message := fmt.Sprintf("this scenario's prose has more than %d lines, items and cells; shorten it", maxElements)
				return &scenario.Error{Line: s.Line, Message: message}
			}
		}
	}
	return nil
}

// fault finds the problem's line in source, or else gives the scenario's.
func (u *usage) fault(markdown, source string, scenarioLine int) *scenario.Error {
	fault := &scenario.Error{Line: scenarioLine, Message: u.problem}
	line, _, _ := strings.Cut(markdown[1+strings.LastIndexByte(markdown[:u.offset], '\n'):], "\n")
	if before, _, isFound := strings.Cut(source, line); isFound {
		fault.Line = 1 + strings.Count(before, "\n")
	}
	return fault
}

package scenario

import (
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// fence is one lockstep block. Its body starts on the line after Open.
type fence struct {
	Fence
	kind       blockKind
	body       string
	prediction *Prediction
}

// document is what goldmark finds in a file. Lines are counted from 1.
type document struct {
	source     []byte
	lines      []string
	lineStarts []int
	title      string
	fences     []fence
	headings   []int
	hints      []hint
	// shown is each line as the story has it, which is without a container's marks and indent.
	shown []string
	// fenced marks the lines of every code fence; taken marks those that are not prose.
	fenced, taken []bool
	// prediction waits here for its block.
	prediction *Prediction
}

func readDocument(lines []string) (*document, *Error) {
	doc := &document{
		source: []byte(strings.Join(lines, "\n") + "\n"),
		lines:  lines,
		shown:  slices.Clone(lines),
		fenced: make([]bool, len(lines)+2),
		taken:  make([]bool, len(lines)+2),
	}
	offset := 0
	for _, line := range lines {
		doc.lineStarts = append(doc.lineStarts, offset)
		offset += len(line) + 1
	}
	context := parser.NewContext()
	root := markdownParser.Parse(text.NewReader(doc.source), parser.WithContext(context))
	if fault := doc.checkDepth(context); fault != nil {
		return doc, fault
	}
	faults := doc.visit(root)
	faults = join(faults, doc.findHiddenBlocks())
	slices.SortStableFunc(doc.fences, func(a, b fence) int { return a.Open - b.Open })
	if p := doc.prediction; p != nil && len(doc.fences) > 0 {
		faults = join(faults, errorAt(p.Line, "no steps follow this prediction; put it before the block that it asks about"))
	}
	return doc, faults
}

// refuse notes that these lines may hold a block, so that its absence is not a fault too.
func (d *document) refuse(first, last int, fault *Error) *Error {
	mark(d.fenced, first, min(last, len(d.lines)))
	d.fences = append(d.fences, fence{Fence: Fence{Open: first}, kind: unreadableBlock})
	if d.prediction != nil && d.prediction.Line < first {
		d.prediction = nil
	}
	return fault
}

func (d *document) visit(parent ast.Node) (faults *Error) {
	for node := parent.FirstChild(); node != nil && node.Type() == ast.TypeBlock; node = node.NextSibling() {
		var fault *Error
		switch node := node.(type) {
		case *ast.FencedCodeBlock:
			fault = d.addFence(node)
		case *container:
			fault = d.addContainer(node)
		case *ast.Heading:
			d.addHeading(node)
		default:
			switch {
			case d.isPrediction(node):
				fault = d.addPrediction(node)
			case strings.HasPrefix(d.quoteLead(node), hintLead):
				d.addHint(node)
			default:
				fault = d.visit(node)
			}
		}
		if fault != nil {
			faults = join(faults, fault)
		}
	}
	return faults
}

func (d *document) lineAt(offset int) int {
	line, _ := slices.BinarySearch(d.lineStarts, offset+1)
	return line
}

func mark(flags []bool, first, last int) {
	for line := first; line <= last; line++ {
		flags[line] = true
	}
}

func (d *document) addHeading(heading *ast.Heading) {
	if heading.Lines().Len() == 0 {
		return
	}
	first := d.lineAt(heading.Lines().At(0).Start)
	if heading.Level != 1 || d.title != "" || len(d.fences) > 0 {
		d.headings = append(d.headings, first)
		return
	}
	d.title = d.inlineText(heading)
	last := first + heading.Lines().Len() - 1
	if !strings.Contains(string(d.source[d.lineStarts[first-1]:heading.Lines().At(0).Start]), "#") {
		last++ // the underline
	}
	mark(d.taken, first, last)
}

// inlineText is the Markdown of a heading or a paragraph, on one line.
func (d *document) inlineText(node ast.Node) string {
	var words []string
	for _, segment := range node.Lines().Sliced(0, node.Lines().Len()) {
		words = append(words, strings.TrimSpace(string(segment.Value(d.source))))
	}
	return strings.Join(words, " ")
}

var (
	fenceOpening = regexp.MustCompile("^((?:[ \t>]|[-*+:][ \t]|\\d+[.)][ \t]|<[^>]*>)*)(`{3,}|~{3,})((?:\"[^\"]*\"|[^`])*)$")
	listMarker   = regexp.MustCompile(`[^ \t>]`)
)

func (d *document) addFence(node *ast.FencedCodeBlock) *Error {
	open := d.lineAt(node.Pos())
	block := fence{Fence: Fence{Open: open, Close: open + node.Lines().Len() + 1}}
	opening := fenceOpening.FindStringSubmatch(d.lines[open-1])
	if opening == nil {
		mark(d.fenced, open, block.Close-1)
		return nil
	}
	block.Indent, block.Marker = listMarker.ReplaceAllString(opening[1], " "), opening[2]
	if count := len(d.fences); count > 0 && d.fences[count-1].Close == open {
		fault := errorAt(open, "this line opens a new block; to end the one above, indent it as that one's first line")
		return d.refuse(open, block.Close-1, fault)
	}
	isClosed := block.Close <= len(d.lines) && closesFence(strings.TrimLeft(d.lines[block.Close-1], " \t>"), block.Marker)
	var fault *Error
	block.kind, fault = kindOf(opening[3], open)
	if fault != nil {
		return d.refuse(open, block.Close-1, fault)
	}
	block.body = string(node.Lines().Value(d.source))
	// A fence left open swallows the next block's opening, and ends at that block's end.
	if (block.kind != notOurs && !isClosed) || swallowsBlock(block, isClosed) {
		return d.refuse(open, block.Close-1, errorAt(open, "this fence is never closed; end the block with a line of %s", block.Marker))
	}
	if fault := checkDirective(directiveName(opening[3]), block); fault != nil {
		return d.refuse(open, block.Close-1, fault)
	}
	mark(d.fenced, open, block.Close-1)
	if block.kind == notOurs {
		return nil
	}
	// A claim or a worker stays in the prose, which goes on to speak of it.
	if !slices.Contains([]blockKind{alwaysBlock, sometimesBlock, neverBlock, workerBlock}, block.kind) {
		mark(d.taken, open, block.Close)
	}
	if block.kind == stepsBlock || block.kind == workerBlock {
		block.prediction, d.prediction = d.prediction, nil
	}
	d.fences = append(d.fences, block)
	return nil
}

// checkDirective refuses a block in a MyST directive of which it is not known whether it renders its text or shows it.
func checkDirective(name string, holder fence) *Error {
	if holder.kind != notOurs || name == "" || slices.Contains(shownDirectives, name) || !swallowsBlock(holder, false) {
		return nil
	}
	return errorAt(holder.Open, "Lockstep does not know the directive {%s}, which holds a block; "+
		"write {note} to run the block, or markdown to only show it", name)
}

// swallowsBlock reports whether the body holds a lockstep opening that is not shown inside a longer fence.
func swallowsBlock(block fence, isClosed bool) bool {
	for line := range strings.SplitSeq(block.body, "\n") {
		if marker, found := opensBlock(line); found && (!isClosed || strings.HasPrefix(line, block.Marker) && marker[0] == block.Marker[0]) {
			return true
		}
	}
	return false
}

func opensBlock(line string) (marker string, found bool) {
	opening := fenceOpening.FindStringSubmatch(line)
	if opening == nil {
		return "", false
	}
	kind, fault := kindOf(opening[3], 0)
	return opening[2], kind != notOurs || fault != nil
}

// findHiddenBlocks refuses what the author meant as a block and Markdown does not read as one.
func (d *document) findHiddenBlocks() (faults *Error) {
	shownUntil := "" // the marker of a longer fence that is itself hidden
	for i, line := range d.lines {
		opening := fenceOpening.FindStringSubmatch(line)
		switch {
		case d.fenced[i+1] || opening == nil:
		case shownUntil != "":
			if strings.HasPrefix(opening[2], shownUntil) {
				shownUntil = ""
			}
		default:
			advice := "remove its indentation, or put a blank line between it and the HTML above"
			if strings.Contains(opening[3], "`") {
				advice = "remove the backticks from its attributes"
			}
			if _, found := opensBlock(line); found {
				faults = join(faults, d.refuse(i+1, i+1, errorAt(i+1, "Markdown does not read this as a code block; %s", advice)))
			} else if len(opening[2]) > 3 && strings.TrimSpace(opening[3]) != "" && !HoldsMarkdown(opening[3]) {
				shownUntil = opening[2]
			}
		}
	}
	return faults
}

// prose is the Markdown of lines from up to end, less what belongs to the scenario.
func (d *document) prose(from, end int) string {
	var out strings.Builder
	for line := from; line < end; line++ {
		if !d.taken[line] {
			out.WriteString(d.shown[line-1])
		}
		if !d.taken[line] || !d.taken[line-1] {
			out.WriteByte('\n')
		}
	}
	return strings.TrimRight(strings.TrimLeft(out.String(), "\n"), " \t\n")
}

// scenarioBoundary divides the prose between two scenarios at its first heading.
// With no heading, all of it introduces the later one.
func (d *document) scenarioBoundary(from, end int) int {
	if at, _ := slices.BinarySearch(d.headings, from); at < len(d.headings) && d.headings[at] < end {
		return d.headings[at]
	}
	return from
}

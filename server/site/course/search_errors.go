package course

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	extension "github.com/yuin/goldmark/extension/ast"

	"lockstep/server/site/lesson"
)

// errorPage is a page such as sqlstate/40P01.md.
type errorPage struct {
	document *document
	code     string
	// messages are the lines of its text blocks, and its condition's name.
	messages []string
	// patterns find those messages in a folded query.
	patterns []*regexp.Regexp
	// labelled finds the code where it is said to be one, and bare finds it anywhere.
	labelled, bare *regexp.Regexp
}

// pastedError is an error that a query has.
type pastedError struct {
	*errorPage
	// message is the one that was found, as the page has it. It is empty if only the code was.
	message string
	offset  int
}

var (
	errorPageID = regexp.MustCompile(`(^|/)sqlstate/[0-9A-Z]{5}$`)
	// messagePart is a gap for a name, a gap for any words, or a word.
	messagePart = regexp.MustCompile(`"\.\.\."|\.\.\.|[\pL\pN]+`)
	// otherNumber is five digits that are no SQLSTATE.
	otherNumber = regexp.MustCompile(`(process|pid|transaction|port|id)\W{1,3}\d{5}|\[\d{5}\]`)
)

func errorPages(documents []*document) []*errorPage {
	var pages []*errorPage
	for _, doc := range documents {
		if doc.page == nil || !errorPageID.MatchString(doc.page.ID) {
			continue
		}
		page := &errorPage{document: doc, code: path.Base(doc.page.ID), messages: quotedMessages(doc.page)}
		if list := first(documents, func(d *document) bool { return d.page != nil && d.page.ID == path.Dir(doc.page.ID) }); list != nil {
			page.messages = append(page.messages, conditionNames(list.page, page.code)...)
		}
		for _, message := range page.messages {
			page.patterns = append(page.patterns, messagePattern(message))
		}
		page.labelled = regexp.MustCompile(`(?:state|code|error:|fatal:)\W{0,6}` + fold(page.code))
		page.bare = regexp.MustCompile(`\b` + fold(page.code) + `\b`)
		pages = append(pages, page)
	}
	return pages
}

// nodesOf calls visit with each node of one kind on a page, and the page's Markdown.
func nodesOf[T ast.Node](page *Page, visit func(node T, source []byte)) {
	for _, block := range page.Blocks {
		if block.Text == nil {
			continue
		}
		for _, root := range block.Text.Nodes {
			for _, node := range lesson.Nodes[T](root) {
				visit(node, block.Text.Source)
			}
		}
	}
}

func quotedMessages(page *Page) []string {
	var messages []string
	nodesOf(page, func(block *ast.FencedCodeBlock, source []byte) {
		if string(block.Language(source)) != "text" {
			return
		}
		for line := range strings.Lines(string(block.Lines().Value(source))) {
			// A single word would be found in too many queries.
			if len(wordsOf(line)) > 1 {
				messages = append(messages, strings.TrimSpace(line))
			}
		}
	})
	return messages
}

// conditionNames are in the row of a table that starts with the code. Drivers name their exceptions after them.
func conditionNames(list *Page, code string) []string {
	var names []string
	nodesOf(list, func(row *extension.TableRow, source []byte) {
		if !strings.HasPrefix(lesson.PlainText(row, source), code) {
			return
		}
		for _, span := range lesson.Nodes[*ast.CodeSpan](row.LastChild()) {
			if words := piecesOf(lesson.PlainText(span, source)); len(words) > 1 {
				names = append(names, strings.Join(words, " "))
			}
		}
	})
	return names
}

// messagePattern needs nothing between or around the words. An <input> drops a paste's line ends, and
// deadlock_detected is DeadlockDetected in a driver. It stops at a comma, as people who quote a message do.
func messagePattern(message string) *regexp.Regexp {
	if clause, _, _ := strings.Cut(message, ","); len(wordsOf(clause)) > 3 {
		message = clause
	}
	var parts []string
	for _, part := range messagePart.FindAllString(fold(strings.Trim(message, `." `)), -1) {
		switch part {
		case `"..."`:
			part = `(?:"[^"]*"|\S*)`
		case "...":
			part = `.{0,40}`
		}
		parts = append(parts, part)
	}
	return regexp.MustCompile(strings.Join(parts, `[\W_]*`))
}

// recognize gives the errors of a folded query in its order, since the first is most often the cause of the others.
func recognize(pages []*errorPage, text string) []pastedError {
	var found []pastedError
	for _, page := range pages {
		if pasted, ok := page.find(text); ok {
			found = append(found, pasted)
		}
	}
	if len(found) == 0 {
		found = bareCodes(pages, text)
	}
	slices.SortStableFunc(found, func(a, b pastedError) int { return cmp.Compare(a.offset, b.offset) })
	return found
}

func (p *errorPage) find(text string) (pastedError, bool) {
	for at, pattern := range p.patterns {
		if span := pattern.FindStringIndex(text); span != nil {
			return pastedError{p, fold(p.messages[at]), span[0]}, true
		}
	}
	if !strings.Contains(text, fold(p.code)) {
		return pastedError{}, false
	}
	if span := p.labelled.FindStringIndex(text); span != nil {
		return pastedError{errorPage: p, offset: span[0]}, true
	}
	return pastedError{}, false
}

// bareCodes is wary of a code that is all digits: in a log, 23505 is more likely a process id.
func bareCodes(pages []*errorPage, text string) []pastedError {
	isTyped := len(wordsOf(text)) <= maxTypedWords
	text = otherNumber.ReplaceAllString(text, " ")
	var found []pastedError
	for _, page := range pages {
		hasLetter := fold(page.code) != page.code
		if !isTyped && !hasLetter || !strings.Contains(text, fold(page.code)) {
			continue
		}
		if span := page.bare.FindStringIndex(text); span != nil {
			found = append(found, pastedError{errorPage: page, offset: span[0]})
		}
	}
	return found
}

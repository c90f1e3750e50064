package export

import (
	"fmt"
	"hash/fnv"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"

	"lockstep/server/format/scenario"
	"lockstep/server/site/lesson"
)

// highlightMark is a comment that Docusaurus or VitePress acts on, and takes out of the page.
var highlightMark = regexp.MustCompile(`--[ \t]*(?:highlight-(?:next-line|start|end)|\[!code [^\]]*\])[ \t\r\n]*$`)

// fingerprint names a code block by its words and lines, which is all of it that every generator keeps.
// It is empty for a blank block. web/src/embed/blocks.ts computes the same.
func fingerprint(code string) string {
	var lines []string
	for line := range strings.Lines(code) {
		line = highlightMark.ReplaceAllString(line, "")
		words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t\r\n\u00a0", r) })
		if len(words) > 0 {
			lines = append(lines, strings.Join(words, " "))
		}
	}
	if lines == nil {
		return ""
	}
	sum := fnv.New64a()
	sum.Write([]byte(strings.Join(lines, "\n")))
	return fmt.Sprintf("%016x", sum.Sum64())
}

// fenceOpening takes any indentation, because generators have containers that CommonMark lacks.
var fenceOpening = regexp.MustCompile("^((?:[ \t>]|[-*+:][ \t]|\\d+[.)][ \t])*)(`{3,}|~{3,})((?:\"[^\"]*\"|[^`])*)$")

// codeBlocks are the code blocks of one file.
type codeBlocks struct {
	lines []string
	// left has the fingerprints that have not been taken, by the block's first line.
	left map[int]string
}

func findCode(source string) codeBlocks {
	c := codeBlocks{lines: strings.Split(source, "\n"), left: map[int]string{}}
	endsContainer := map[int]bool{}
	for line := 1; line <= len(c.lines); line++ {
		if endsContainer[line] {
			continue
		}
		if body, isFence := c.fenceAt(line); isFence && scenario.HoldsMarkdown(c.info(line)) {
			endsContainer[line+len(body)+1] = true
		} else if isFence {
			c.left[line] = c.fingerprintAt(line)
			line += len(body) + 1
		}
	}
	data := []byte(source)
	for _, indented := range lesson.Nodes[*ast.CodeBlock](lesson.Parse(data)) {
		if line := 1 + strings.Count(source[:indented.Lines().At(0).Start], "\n"); c.left[line] == "" {
			c.left[line] = fingerprint(string(indented.Lines().Value(data)))
		}
	}
	return c
}

func (c codeBlocks) fenceAt(open int) (body []string, isFence bool) {
	opening := fenceOpening.FindStringSubmatch(c.lines[open-1])
	if opening == nil {
		return nil, false
	}
	for _, line := range c.lines[open:] {
		for range strings.Count(opening[1], ">") {
			line = strings.TrimPrefix(strings.TrimLeft(line, " \t"), ">")
		}
		if marker := strings.TrimSpace(line); strings.HasPrefix(marker, opening[2]) && strings.Trim(marker, opening[2][:1]) == "" {
			break
		}
		body = append(body, line)
	}
	return body, true
}

func (c codeBlocks) info(open int) string {
	if opening := fenceOpening.FindStringSubmatch(c.lines[open-1]); opening != nil {
		return opening[3]
	}
	return ""
}

func (c codeBlocks) isSetup(open int) bool { return scenario.IsSetup(c.info(open)) }

// take gives the fingerprint of the fence that opens on this line.
func (c codeBlocks) take(open int) string {
	delete(c.left, open)
	return c.fingerprintAt(open)
}

func (c codeBlocks) fingerprintAt(open int) string {
	body, _ := c.fenceAt(open)
	return fingerprint(strings.Join(body[scenario.OptionLines(c.info(open), body):], "\n"))
}

func (c codeBlocks) rest() []string {
	return append([]string{}, slices.Compact(slices.Sorted(maps.Values(c.left)))...)
}

package scenario

import (
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

const needsFence = "a block needs a code fence that says lockstep on its first line; write this one so"

var (
	directive       = regexp.MustCompile(`^\s*\{([\w:-]+)\}`)
	directiveOption = regexp.MustCompile(`^[ \t>]*:[\w-]+:(?:\s|$)`)
	// unfencedBlock is a line that marks code as ours in a generator's own way, which is prose to every other reader:
	// MyST's colons, its option for a class, reStructuredText, Hugo's shortcode, or Docusaurus's component.
	unfencedBlock = regexp.MustCompile(`(?i)^(?::{3,}\s*\{\.?lockstep[-}\s]|` +
		`(?::{3,}\s*\{(?:code|code-block|code-cell|sourcecode)\}|:class:|\.\. (?:code|code-block|sourcecode)::|\{\{[<%]\s*highlight)` +
		`(?:.*[\s"])?lockstep(?:-\w+)?(?:[\s">%]|$)|\.\. lockstep::|<CodeBlock\b.*\b(?:language|metastring)="(?:[^"]* )?lockstep[-" ])`)

	markdownDirectives = strings.Fields(`admonition attention caution danger error hint important note seealso tip warning todo
		tab tabs tab-set tab-item tab-set-code tabbed group-tab dropdown toggle card grid grid-item grid-item-card div container
		margin sidebar aside topic only exercise solution versionadded versionchanged deprecated`)
	// shownDirectives show their text as it is.
	shownDirectives = strings.Fields("code code-block code-cell sourcecode code-tab parsed-literal raw markdown md myst text")
	// markdownFence is a container of Docusaurus, or of mdBook's plugin for admonitions.
	markdownFence = regexp.MustCompile(`^\s*(?:mdx-code-block|admonish)(?:\s|$)`)
)

// HoldsMarkdown reports whether a fence with this info string is a container, such as MyST's {note}, and no code.
func HoldsMarkdown(info string) bool {
	return slices.Contains(markdownDirectives, directiveName(info)) || markdownFence.MatchString(info)
}

func directiveName(info string) string {
	if match := directive.FindStringSubmatch(info); match != nil {
		return strings.ToLower(match[1])
	}
	return ""
}

// OptionLines counts the first lines of a fence's body that are a directive's options, and no code.
// MyST writes them as :name: value, or as YAML between two lines of ---.
func OptionLines(info string, body []string) int {
	if directiveName(info) == "" {
		return 0
	}
	isRule := func(line string) bool { return strings.TrimSpace(line) == "---" }
	if len(body) > 1 && isRule(body[0]) {
		// To SQL the rules are comments, so what stands between them has to look like options.
		length := slices.IndexFunc(body[1:], isRule)
		if length > 0 && !slices.ContainsFunc(body[1:1+length], isNoYAMLOption) {
			return length + 2
		}
	}
	count := 0
	for count < len(body) && directiveOption.MatchString(body[count]) {
		count++
	}
	return count
}

func isNoYAMLOption(line string) bool {
	return !directiveOption.MatchString(":" + strings.TrimSpace(line))
}

// optionBlanker empties the lines of each directive's options, so that what is left is code and line numbers hold.
type optionBlanker struct{}

func (b optionBlanker) Transform(root *ast.Document, reader text.Reader, _ parser.Context) {
	b.visit(root, reader.Source())
}

func (b optionBlanker) visit(parent ast.Node, source []byte) {
	for node := parent.FirstChild(); node != nil && node.Type() == ast.TypeBlock; node = node.NextSibling() {
		code, isCode := node.(*ast.FencedCodeBlock)
		if !isCode || code.Info == nil {
			b.visit(node, source)
			continue
		}
		info, lines := string(code.Info.Value(source)), code.Lines()
		body := strings.Split(string(lines.Value(source)), "\n")
		options := OptionLines(info, body)
		marks := body[:options]
		if directiveName(info) == "eval-rst" {
			marks = body
		}
		kind, fault := kindOf(info, 0)
		at := slices.IndexFunc(marks, func(line string) bool { return unfencedBlock.MatchString(strings.TrimSpace(line)) })
		if at >= 0 && kind == notOurs && fault == nil {
			refused := &container{refusal: needsFence, last: lines.At(at).Start}
			refused.SetPos(refused.last)
			parent.InsertBefore(parent, node, refused)
		}
		for i := range options {
			end := lines.At(i).Stop
			lines.Set(i, text.NewSegment(end-1, end))
		}
	}
}

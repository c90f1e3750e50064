package picture

import (
	"fmt"
	"strings"
)

const (
	// maxMermaidBytes leaves room for the closing notes under the 50,000 characters past which Mermaid draws nothing.
	maxMermaidBytes = 40_000
	// noteRoom is the width at which a note's lines are wrapped, and noteCharacters the most that a table's line has.
	noteRoom       = 330
	noteCharacters = 60
)

// Mermaid gives a sequence diagram: a note for each card, an arrow for each wait, and a bar while a session holds a lock.
func (p *Picture) Mermaid() string {
	var out strings.Builder
	fmt.Fprintf(&out, "sequenceDiagram\n  accTitle: %s\n  accDescr: %s\n", mermaidWords(p.title), mermaidWords(p.summary()))
	for i, lane := range p.lanes {
		fmt.Fprintf(&out, "  participant s%d as %s\n", i, mermaidText(bold.shorten(lane.heading(), noteRoom)))
	}
	if len(p.lanes) == 0 {
		return out.String()
	}
	out.WriteString(p.wideNote(p.title))
	if p.finding != nil {
		out.WriteString(p.wideNote(clean(p.finding.Heading), p.explanation()))
	}
	omitted, holds := p.omitted, make([]bool, len(p.lanes))
	for i, r := range p.rows {
		text := p.mermaidRow(r, holds)
		if out.Len()+len(text) > maxMermaidBytes {
			omitted += len(p.rows) - i
			break
		}
		out.WriteString(text)
		for lane, rail := range r.rails {
			holds[lane] = rail.holds
		}
	}
	for _, t := range p.tables {
		text := p.noteOverAll(append([]string{"Committed at the end, in " + t.name}, t.lines()...))
		if omitted == 0 && out.Len()+len(text) < maxMermaidBytes {
			out.WriteString(text)
		}
	}
	// Mermaid draws a bar only once it has ended.
	for lane, isOpen := range holds {
		if isOpen {
			fmt.Fprintf(&out, "  deactivate s%d\n", lane)
		}
	}
	return out.String() + p.wideNote(p.closing(omitted))
}

func (p *Picture) mermaidRow(r row, held []bool) string {
	var out strings.Builder
	for _, c := range r.cards {
		lines := plainLines(wrapSQL(c.sql, noteRoom))
		if len(lines) > 0 {
			lines[0] = fmt.Sprintf("%d. %s", r.turn, lines[0])
		}
		for _, part := range c.parts {
			text := plainLines(atMost(maxTextLines, wrap(part.spans, noteRoom, "")))
			if part.table != nil {
				text = part.lines()
			}
			text[0] = "→ " + text[0]
			lines = append(lines, text...)
		}
		if len(lines) > 0 {
			fmt.Fprintf(&out, "  Note over s%d: %s\n", c.lane, mermaidLines(lines))
		}
		for _, l := range p.linksOf(c) {
			arrow, words := "-->>", "waits for"
			if c.wait == nil {
				arrow, words = "--x", "deadlock, waited for"
			}
			fmt.Fprintf(&out, "  s%d%ss%d: %s %s\n", l.waiter, arrow, l.blocker, words, mermaidText(p.lanes[l.blocker].name))
		}
	}
	text := out.String()
	if p.isCause(r) && text != "" {
		text = "  rect rgba(220, 60, 50, 0.18)\n" + text + "  end\n"
	}
	for lane, rail := range r.rails {
		if rail.holds != held[lane] {
			text += fmt.Sprintf("  %s s%d\n", map[bool]string{true: "activate", false: "deactivate"}[rail.holds], lane)
		}
	}
	return text
}

// wideNote wraps paragraphs across the lanes.
func (p *Picture) wideNote(paragraphs ...string) string {
	var lines []string
	for _, text := range paragraphs {
		if text != "" {
			lines = append(lines, plainLines(atMost(maxTextLines, wrap([]span{{text, plain}}, noteRoom, "")))...)
		}
	}
	return p.noteOverAll(lines)
}

func (p *Picture) noteOverAll(lines []string) string {
	switch {
	case len(lines) == 0:
		return ""
	case len(p.lanes) == 1:
		return fmt.Sprintf("  Note over s0: %s\n", mermaidLines(lines))
	}
	return fmt.Sprintf("  Note over s0,s%d: %s\n", len(p.lanes)-1, mermaidLines(lines))
}

func plainLines(lines [][]span) (texts []string) {
	for _, line := range lines {
		texts = append(texts, strings.TrimSpace(textOf(line)))
	}
	return texts
}

func mermaidLines(lines []string) string {
	texts := make([]string, len(lines))
	for i, line := range lines {
		texts[i] = mermaidText(code.shorten(line, noteCharacters*code.widthOf(" ")))
	}
	return strings.Join(texts, "<br/>")
}

// mermaidSigns mean something to Mermaid, to the HTML that it writes or to a Markdown fence around it.
// The last three are what Mermaid itself puts in place of an entity.
const mermaidSigns = "#;:<>&%$\"`{}\\~ﬂ°¶"

func mermaidText(text string) string {
	var out strings.Builder
	for _, r := range text {
		if strings.ContainsRune(mermaidSigns, r) {
			fmt.Fprintf(&out, "#%d;", r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// mermaidWords is for the accessible title and description, which can do without signs.
func mermaidWords(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || strings.ContainsRune(mermaidSigns, r) })
	if len(words) == 0 {
		return "A run"
	}
	return strings.Join(words, " ")
}

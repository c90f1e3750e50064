package picture

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

const (
	// maxMermaidBytes leaves room for the closing notes under the 50,000 characters past which Mermaid draws nothing.
	maxMermaidBytes = 40_000
	// The widths at which words and SQL are wrapped, and at which a table's line is cut.
	noteRoom, sqlRoom, tableRoom = 330, 380, 460
)

// mermaidHead sets the lanes far enough apart for their notes, since Mermaid does not widen a note over several.
const mermaidHead = `---
config:
  sequence: {actorMargin: 200, mirrorActors: false, noteAlign: left}
---
sequenceDiagram
`

// Mermaid gives a sequence diagram: a note for each card, an arrow for each wait, and a bar while a session holds a lock.
func (p *Picture) Mermaid() string {
	var out strings.Builder
	fmt.Fprintf(&out, "%s  accTitle: %s\n  accDescr: %s\n", mermaidHead, mermaidWords(p.title), mermaidWords(p.summary()))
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
		text := p.noteOverAll(append(noteLines("Committed at the end, in "+t.name), tableLines(t.table, noteRoom)...))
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

// mermaidRow starts and ends the bars, of which held has those that are open.
func (p *Picture) mermaidRow(r row, held []bool) string {
	var out strings.Builder
	held = slices.Clone(held)
	updateBar := func(lane int) {
		switch holds := r.rails[lane].holds; {
		case holds && !held[lane]:
			fmt.Fprintf(&out, "  activate s%d\n", lane)
		case held[lane] && !holds:
			fmt.Fprintf(&out, "  deactivate s%d\n", lane)
		}
		held[lane] = r.rails[lane].holds
	}
	for _, c := range r.cards {
		lines := noteOf(c, r.turn)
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
		updateBar(c.lane)
	}
	for lane := range p.lanes {
		updateBar(lane)
	}
	if p.isCause(r) && out.Len() > 0 {
		return "  rect rgba(220, 60, 50, 0.18)\n" + out.String() + "  end\n"
	}
	return out.String()
}

func noteOf(c card, turn int) []string {
	lines := plainLines(wrapSQL(c.sql, sqlRoom))
	if len(lines) > 0 {
		lines[0] = fmt.Sprintf("%d. %s", turn, lines[0])
	}
	for _, part := range c.parts {
		text := noteLines(part.lines()[0])
		if part.table != nil {
			text = tableLines(part.table, tableRoom)
		}
		for i, line := range text {
			lead := strings.Repeat(noBreakSpace, 4)
			if i == 0 {
				lead = "→ "
			}
			lines = append(lines, lead+line)
		}
	}
	return lines
}

// wideNote wraps paragraphs across the lanes.
func (p *Picture) wideNote(paragraphs ...string) string {
	var lines []string
	for _, text := range paragraphs {
		if text != "" {
			lines = append(lines, noteLines(text)...)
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

func noteLines(text string) []string {
	return plainLines(atMost(maxTextLines, wrap([]span{{text, plain}}, noteRoom, "")))
}

// plainLines keeps each line's indent, which Mermaid would drop.
func plainLines(lines [][]span) (texts []string) {
	for _, line := range lines {
		text := textOf(line)
		words := strings.TrimLeft(text, " ")
		texts = append(texts, strings.Repeat(noBreakSpace, len(text)-len(words))+words)
	}
	return texts
}

// tableLines cuts each line at room, since a row that is wrapped cannot be read.
func tableLines(t *table, room float64) []string {
	lines := t.lines()
	for i, line := range lines {
		lines[i] = plain.shorten(line, room)
	}
	return lines
}

func mermaidLines(lines []string) string {
	texts := make([]string, len(lines))
	for i, line := range lines {
		texts[i] = mermaidText(cmp.Or(strings.TrimRight(line, " "), noBreakSpace)) // an empty note does not parse
	}
	return strings.Join(texts, "<br/>")
}

// mermaidSigns mean something to Mermaid, to the HTML that it writes or to a Markdown fence around it.
// Mermaid itself puts "ﬂ°¶" in place of an entity, and trims a no-break space.
const mermaidSigns = "#;:<>&%$\"`{}\\~ﬂ°¶" + noBreakSpace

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

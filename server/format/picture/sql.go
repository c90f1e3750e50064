package picture

import (
	"slices"
	"strings"

	"lockstep/server/format/script"
)

// keywords are those that the browser sets in bold.
var keywords = strings.Fields(`add all alter and as asc begin between by call cascade case check column commit committed concurrently
	conflict constraint copy create cross declare default deferrable delete desc discard distinct do drop else end except exclusive
	execute exists explain fetch filter for from full function group having if in index inner insert intersect into is
	isolation join lateral left level like limit listen lock locked no not nothing notify nowait null offset on only
	or order over prepare prepared primary read references release repeatable reset returning rollback savepoint select
	serializable set share show skip start table then to transaction truncate union unique update using vacuum values view
	when where with`)

// highlight gives the lines of some SQL, with keywords and commands in bold and comments in grey.
func highlight(sql string) [][]span {
	lines, done := [][]span{nil}, 0
	add := func(end int, s *style) {
		for i, text := range strings.Split(sql[done:end], "\n") {
			if i > 0 {
				lines = append(lines, nil)
			}
			lines[len(lines)-1] = append(lines[len(lines)-1], span{clean(strings.ReplaceAll(text, "\t", "  ")), s})
		}
		done = end
	}
	addGap := func(end int) {
		if strings.TrimSpace(sql[done:end]) == "" {
			add(end, code)
		} else {
			add(end, label)
		}
	}
	for _, word := range script.WordsOf(sql).Outer() {
		addGap(word.Start)
		text := sql[word.Start:word.End]
		if text == `\` || strings.HasSuffix(sql[:word.Start], `\`) || slices.Contains(keywords, strings.ToLower(text)) {
			add(word.End, keyword)
		} else {
			add(word.End, code)
		}
	}
	addGap(len(sql))
	return lines
}

// wrapSQL keeps the author's lines, and indents what runs over.
func wrapSQL(sql string, room float64) (lines [][]span) {
	if sql == "" {
		return nil
	}
	const deepestIndent = 8
	for _, line := range highlight(sql) {
		text := textOf(line)
		indent := len(text) - len(strings.TrimLeft(text, " "))
		lines = append(lines, wrap(line, room, strings.Repeat(" ", min(indent+2, deepestIndent)))...)
	}
	return atMost(maxSQLLines, lines)
}

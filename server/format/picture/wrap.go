package picture

import (
	"regexp"
	"slices"
)

var (
	wordOrSpace = regexp.MustCompile(` +|[^ ]+`)
	// callPiece ends where a word that is too long for a line may break.
	callPiece = regexp.MustCompile(`[^(,]*[(,]\)*|[^(,]+`)
)

// wordsOf joins spans that no space divides, such as a keyword and its semicolon.
func wordsOf(spans []span) (words [][]span) {
	wasWord := false
	for _, s := range spans {
		for _, text := range wordOrSpace.FindAllString(s.text, -1) {
			isWord := text[0] != ' '
			if !isWord || !wasWord {
				words = append(words, nil)
			}
			words[len(words)-1], wasWord = append(words[len(words)-1], span{text, s.style}), isWord
		}
	}
	return words
}

// wrap breaks the spans into lines of at most room. Each line after the first starts with indent.
func wrap(spans []span, room float64, indent string) [][]span {
	w := wrapper{room: room, indent: span{indent, code}, lines: [][]span{nil}}
	for _, word := range wordsOf(spans) {
		switch {
		case word[0].text[0] == ' ':
			w.gap = append(w.gap, word...)
		case widthOf(word) <= room-code.widthOf(indent):
			w.add(word...)
		default:
			w.addInPieces(word)
		}
	}
	return w.lines
}

type wrapper struct {
	room, used float64
	indent     span
	lines      [][]span
	// gap is the space before the next word, which a break replaces.
	gap []span
}

func (w *wrapper) add(word ...span) {
	if w.used+widthOf(w.gap)+widthOf(word) > w.room {
		w.gap = nil
		if w.used > 0 {
			w.lines, w.used, w.gap = append(w.lines, nil), 0, []span{w.indent}
		}
	}
	last := len(w.lines) - 1
	for _, s := range slices.Concat(w.gap, word) {
		w.used += s.style.widthOf(s.text)
		if end := len(w.lines[last]) - 1; end >= 0 && w.lines[last][end].style == s.style {
			w.lines[last][end].text += s.text
		} else if s.text != "" {
			w.lines[last] = append(w.lines[last], s)
		}
	}
	w.gap = nil
}

func (w *wrapper) addInPieces(word []span) {
	for _, s := range word {
		for _, rest := range callPiece.FindAllString(s.text, -1) {
			for rest != "" {
				var head string
				head, rest = s.style.cut(rest, w.room-code.widthOf(w.indent.text))
				w.add(span{head, s.style})
			}
		}
	}
}

// atMost ends in three dots if there are more lines.
func atMost(count int, lines [][]span) [][]span {
	if len(lines) <= count {
		return lines
	}
	return append(lines[:count-1], []span{{ellipsis, label}})
}

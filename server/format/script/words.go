package script

import (
	"slices"
	"strings"
)

// Word is a token of SQL, in lower case and without its quotes.
type Word struct {
	Text string
	// Start and End are its place in the SQL. They are 0 inside a quote whose marks are doubled.
	Start, End int
}

// Words are the tokens of some SQL, less spaces and comments. A quoted token is followed by the
// tokens inside it, since it may be the body of a function.
type Words []Word

// maxQuoteDepth keeps the work on nested quotes in proportion to the text.
const maxQuoteDepth = 4

// WordsOf reads any text, also one whose quotes are not closed.
func WordsOf(sql string) Words { return wordsIn(sql, maxQuoteDepth) }

// Outer leaves out the words inside quotes, so that a quoted name or value is one word.
func (w Words) Outer() (outer Words) {
	end := 0
	for _, word := range w {
		if word.End > end {
			outer, end = append(outer, word), word.End
		}
	}
	return outer
}

func wordsIn(sql string, depth int) (words Words) {
	for at := 0; at < len(sql); {
		next := tokenAt(sql, at)
		if isDigit(sql[at]) {
			next.end = len(sql) - len(strings.TrimLeft(sql[at:], "0123456789."))
		}
		switch text := sql[at:next.end]; {
		case next.kind == space || next.kind == newline || next.kind == comment:
		case next.kind == quoted && next.unclosed == "":
			words = append(words, quotedWords(text, at, depth)...)
		default:
			words = append(words, Word{strings.ToLower(text), at, next.end})
		}
		at = next.end
	}
	return words
}

func quotedWords(text string, start, depth int) Words {
	opening := strings.IndexAny(text, `'"$`) + 1
	mark := text[opening-1 : opening]
	if mark == "$" {
		mark = text[:strings.IndexByte(text[1:], '$')+2]
		opening = len(mark)
	}
	written := text[opening : len(text)-len(mark)]
	content := strings.ReplaceAll(written, mark+mark, mark)
	words := Words{{strings.ToLower(content), start, start + len(text)}}
	if depth == 0 {
		return words
	}
	for _, inner := range wordsIn(content, depth-1) {
		if inner.Text == words[0].Text {
			continue
		}
		if content == written && inner.End > 0 {
			words = append(words, Word{inner.Text, start + opening + inner.Start, start + opening + inner.End})
		} else {
			words = append(words, Word{Text: inner.Text})
		}
	}
	return words
}

// StartWith reports whether the words start with one of the phrases. A phrase is words with spaces
// between, and a * at the end of a word stands for any ending.
func (w Words) StartWith(phrases ...string) bool {
	return len(w) > 0 && slices.ContainsFunc(phrases, func(phrase string) bool {
		// A search asks this millions of times, and the first letter mostly settles it.
		if first := w[0].Text; first != "" && phrase != "" && phrase[0] != first[0] && phrase[0] != '*' {
			return false
		}
		at := 0
		for wanted := range strings.SplitSeq(phrase, " ") {
			stem, isStem := strings.CutSuffix(wanted, "*")
			if at == len(w) || !strings.HasPrefix(w[at].Text, stem) || !isStem && w[at].Text != stem {
				return false
			}
			at++
		}
		return true
	})
}

// Mention reports whether one of the phrases stands anywhere.
func (w Words) Mention(phrases ...string) bool {
	for i := range w {
		if w[i:].StartWith(phrases...) {
			return true
		}
	}
	return false
}

// Count gives the number of places where one of the phrases stands.
func (w Words) Count(phrases ...string) (count int) {
	for i := range w {
		if w[i:].StartWith(phrases...) {
			count++
		}
	}
	return count
}

// TakeParameters reports whether a $1 in the statement would be the client's to give.
func (w Words) TakeParameters() bool {
	return !w.StartWith("create", "do", "prepare", "execute") && w.Mention("$")
}

// Signal reports whether the SQL may end or cancel another backend, which reacts a moment later.
func (w Words) Signal() bool { return w.Mention("pg_terminate_backend", "pg_cancel_backend") }

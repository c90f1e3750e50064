package picture

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/mattn/go-runewidth"
)

const ellipsis, noBreakSpace = "…", "\u00a0"

// span is text in one style.
type span struct {
	text  string
	style *style
}

// style is a font and a colour. Styles are told apart by their addresses.
type style struct {
	size           float64
	isMono, isBold bool
	// colour is the zero value for that of the session.
	colour colour
}

var (
	titleStyle = &style{size: 18, isBold: true, colour: ink}
	headline   = &style{size: 15, isBold: true, colour: ink}
	prose      = &style{size: 14, colour: ink}
	bold       = &style{size: 13, isBold: true, colour: ink}
	strong     = &style{size: 13, isBold: true}
	plain      = &style{size: 13, colour: soft}
	message    = &style{size: 13, colour: ink}
	muted      = &style{size: 12, colour: mute}
	detail     = &style{size: 12, colour: soft}
	code       = &style{size: 12.5, isMono: true, colour: ink}
	keyword    = &style{size: 12.5, isMono: true, isBold: true, colour: ink}
	value      = &style{size: 12.5, isMono: true, isBold: true, colour: ink}
	label      = &style{size: 12.5, isMono: true, colour: mute}
	alarm      = &style{size: 12.5, isMono: true, isBold: true, colour: fault}
)

var terminal = &runewidth.Condition{StrictEmojiNeutral: true}

// widthOf is at least the width of the text in the usual fonts, since the reader's are not known.
func (s *style) widthOf(text string) (width float64) {
	for _, r := range text {
		width += s.advanceOf(r) * s.size
	}
	return width
}

// advanceOf is in ems.
func (s *style) advanceOf(r rune) float64 {
	const lastCyrillic = 0x52f
	advance := 0.6
	switch {
	case unicode.In(r, unicode.Mn, unicode.Me):
		return 0
	case terminal.RuneWidth(r) == 2 && unicode.IsSymbol(r):
		return 1.4
	case r > lastCyrillic && r != '…':
		return 1.1
	case s.isMono:
		return 0.61
	case strings.ContainsRune(noBreakSpace+" ijl.,:;'!|ftrI()[]/-", r):
		advance = 0.35
	case strings.ContainsRune("mwMW@%…", r):
		advance = 0.97
	case r > unicode.MaxASCII || unicode.IsUpper(r) || strings.ContainsRune("<>=+&#~^", r):
		advance = 0.78
	case unicode.IsDigit(r):
		advance = 0.64
	}
	if s.isBold {
		return advance * 1.1
	}
	return advance
}

func widthOf(spans []span) (width float64) {
	for _, s := range spans {
		width += s.style.widthOf(s.text)
	}
	return width
}

func textOf(spans []span) string {
	var text strings.Builder
	for _, s := range spans {
		text.WriteString(s.text)
	}
	return text.String()
}

// clip bounds the work on a text. No card has room for as much.
func clip(text string) string {
	if len(text) <= maxTextBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxTextBytes], "") + ellipsis
}

// clean gives one line. It spells out what XML cannot hold, and what would turn the text around it backwards.
func clean(text string) string {
	var out strings.Builder
	for _, r := range clip(text) {
		switch {
		case r == '\t' || r == '\n' || r == '\r':
			out.WriteByte(' ')
		case unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control, unicode.Noncharacter_Code_Point):
			fmt.Fprintf(&out, `\u%04X`, r)
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

// shorten cuts a text that is wider than room.
func (s *style) shorten(text string, room float64) string {
	if s.widthOf(text) <= room {
		return text
	}
	head, _ := s.cut(text, room-s.widthOf(ellipsis))
	return head + ellipsis
}

// cut gives as much as fits, and at least one character.
func (s *style) cut(text string, room float64) (head, rest string) {
	for i, r := range text {
		room -= s.advanceOf(r) * s.size
		if room < 0 && i > 0 {
			return text[:i], text[i:]
		}
	}
	return text, ""
}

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

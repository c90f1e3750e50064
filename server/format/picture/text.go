package picture

import (
	"fmt"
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
	if r > unicode.MaxLatin1 {
		switch {
		case unicode.In(r, unicode.Mn, unicode.Me):
			return 0
		case terminal.RuneWidth(r) == 2 && unicode.IsSymbol(r):
			return 1.4
		case r > lastCyrillic && r != '…':
			return 1.1
		}
	}
	switch {
	case s.isMono:
		return 0.61
	case s.isBold:
		return sansAdvanceOf(r) * 1.1
	}
	return sansAdvanceOf(r)
}

func sansAdvanceOf(r rune) float64 {
	switch {
	case strings.ContainsRune(noBreakSpace+" ijl.,:;'!|ftrI()[]/-", r):
		return 0.35
	case strings.ContainsRune("mwMW@%…", r):
		return 0.97
	case r > unicode.MaxASCII || unicode.IsUpper(r) || strings.ContainsRune("<>=+&#~^", r):
		return 0.78
	case unicode.IsDigit(r):
		return 0.64
	}
	return 0.6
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
		case ' ' <= r && r <= '~':
			out.WriteRune(r)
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

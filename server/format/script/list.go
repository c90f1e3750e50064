package script

import (
	"slices"
	"strings"
)

// Reading the list of a SELECT, in an outline.

var listEnds = strings.Fields(") ; from into where group having order limit union except intersect select returning return")

// skip gives the index after words[at], or after the parentheses that open there.
func skip(words Words, at int) int {
	depth := 0
	for ; at < len(words); at++ {
		switch words[at].Text {
		case "(", "[":
			depth++
		case ")", "]":
			depth--
		}
		if depth <= 0 {
			return at + 1
		}
	}
	return at
}

// listAt gives the items of the list that the words start with.
func listAt(words Words) (items []Words) {
	start := 0
	if words.StartWith("distinct on (") {
		start = skip(words, 2)
	} else if words.StartWith("distinct", "all") {
		start = 1
	}
	at := start
	for ; at < len(words) && !slices.Contains(listEnds, words[at].Text); at = skip(words, at) {
		if words[at].Text == "," {
			items, start = append(items, words[start:at]), at+1
		}
	}
	return append(items, words[start:at])
}

// valueOf is an item without its alias.
func valueOf(item Words) Words {
	last := len(item) - 1
	switch {
	case last < 1:
	case item[last-1].Text == "as":
		return item[:last-1]
	case isName(item[last].Text) && item[last].Text != "end" && (isName(item[last-1].Text) || item[last-1:].StartWith(")", "]", Value)):
		return item[:last]
	}
	return item
}

func isStar(item Words) bool { return len(item) > 0 && item[len(item)-1].Text == "*" }

func isName(text string) bool { return text != "" && isNameStart(text[0]) }

package course

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hbollon/go-edlib"
)

// The shortest words, in characters, in which one and two slips are forgiven.
const (
	oneSlipLength  = 4
	twoSlipsLength = 9
	// freeSlipLength is where any slip is forgiven. Shorter words have too many neighbours.
	freeSlipLength = 6
)

// nearest is the word that was probably meant, or "". Of those that are equally near, it is the commonest.
func (x *index) nearest(typed string) string {
	length := utf8.RuneCountInString(typed)
	// A number or a code that is off by one is another number or code.
	if length < oneSlipLength || len(typed) > maxWordBytes || strings.ContainsFunc(typed, unicode.IsDigit) {
		return ""
	}
	best, least := "", 1
	if length >= twoSlipsLength {
		least = 2
	}
	for _, word := range x.words {
		if difference := utf8.RuneCountInString(word) - length; max(difference, -difference) > least {
			continue
		}
		slips := edlib.OSADamerauLevenshteinDistance(typed, word)
		if slips > least || !isLikelySlip(typed, word, slips) {
			continue
		}
		if slips < least || len(x.occurrences[word]) > len(x.occurrences[best]) {
			best, least = word, slips
		}
	}
	return best
}

// isLikelySlip keeps an English word that the course lacks from being taken for its neighbour: "rails" for "fails".
func isLikelySlip(typed, word string, slips int) bool {
	length := utf8.RuneCountInString(typed)
	// Letters that are only swapped, left out or added leave all the others in common.
	isRearranged := containsLettersOf(typed, word) || containsLettersOf(word, typed)
	switch {
	case slips > 1:
		return typed[0] == word[0]
	case length >= freeSlipLength:
		return typed[0] == word[0] || isRearranged || length >= twoSlipsLength
	}
	return typed[0] == word[0] && isRearranged
}

func containsLettersOf(word, other string) bool { return strings.Trim(other, word) == "" }

package course

import (
	"maps"
	"slices"
	"strings"
)

// field is one of the texts of a section.
type field int

const (
	inTitle field = iota
	inHeading
	inKeywords
	inText
	fieldCount
)

// place counts words from the start of a field. Each piece of a name counts as one.
type place struct {
	section  *section
	field    field
	position int
}

// occurrence is a word at a place.
type occurrence struct {
	place
	// next is the position of the word that follows.
	next int
	// start and end are offsets in bytes.
	start, end int
}

// index says where each word of a course is. It does not change once built.
type index struct {
	documents []*document
	errors    []*errorPage

	occurrences map[string][]occurrence
	// words are sorted, so that those with one prefix are neighbours.
	words  []string
	byStem map[string][]string
	// lengths are those of each section's text, in words.
	lengths       map[*section]int
	averageLength float64
}

func newIndex(documents []*document) *index {
	x := &index{
		documents: documents, errors: errorPages(documents),
		occurrences: map[string][]occurrence{}, byStem: map[string][]string{}, lengths: map[*section]int{},
	}
	for _, page := range x.errors {
		page.document.sections[0].keywords = strings.Join(page.messages, " ")
	}
	total := 0
	for _, doc := range documents {
		for at := range doc.sections {
			s := &doc.sections[at]
			x.add(s, inTitle, doc.hit.Title)
			x.add(s, inHeading, s.heading)
			x.add(s, inKeywords, s.keywords)
			x.lengths[s] = x.add(s, inText, s.text)
			total += x.lengths[s]
		}
	}
	x.averageLength = float64(total+1) / float64(len(x.lengths)+1)
	x.words = slices.Sorted(maps.Keys(x.occurrences))
	for _, word := range x.words {
		root := stem(word)
		x.byStem[root] = append(x.byStem[root], word)
	}
	return x
}

// add returns the text's length in words. It enters a_b_c as a, b, c, a_b_c and b_c, so that a query may start at any piece.
func (x *index) add(s *section, f field, text string) int {
	folded, position := fold(text), 0
	for _, span := range wordPattern.FindAllStringIndex(folded, -1) {
		start, end := span[0], span[1]
		pieces := piecesOf(folded[start:end])
		next := position + len(pieces)
		for _, piece := range pieces {
			start += strings.Index(folded[start:end], piece)
			here := place{s, f, position}
			x.occurrences[piece] = append(x.occurrences[piece], occurrence{here, position + 1, start, start + len(piece)})
			if rest := folded[start:end]; rest != piece && len(rest) <= maxWordBytes {
				x.occurrences[rest] = append(x.occurrences[rest], occurrence{here, next, start, end})
			}
			start += len(piece)
			position++
		}
	}
	return position
}

func (x *index) startingWith(prefix string) []string {
	from, _ := slices.BinarySearch(x.words, prefix)
	to := from
	for to < len(x.words) && strings.HasPrefix(x.words[to], prefix) {
		to++
	}
	return x.words[from:to]
}

// formsOf are the words of the course that have this one's stem.
func (x *index) formsOf(word string) []string { return x.byStem[stem(word)] }

// has is true of a word that the course has in some form, or as the start of a longer one.
func (x *index) has(word string) bool {
	return len(x.formsOf(word)) > 0 || len(x.startingWith(word)) > 0
}

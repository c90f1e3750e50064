package course

import (
	"math"
	"slices"
	"strings"

	"lockstep/server/site/lesson"
	"lockstep/server/site/urls"
)

// scoreScale makes a score a whole number, which is shorter in JSON.
const scoreScale = 10

// questionWords are fillers that a small course may lack. The stemmer knows them, but cannot list them.
const questionWords = "am an and any are can did do does for from how if in is it me my no not of on or our should the to " +
	"was we what when where which who why with"

// Lookup is the search worked out in advance, a word at a time, for a site that has no server.
func (c *Course) Lookup(links urls.Builder) lesson.Lookup {
	x := c.index()
	lookup := lesson.Lookup{
		Sections: []lesson.Section{}, Errors: []lesson.ErrorPage{}, Terms: []lesson.Term{}, Words: map[string]int{}, Fillers: []string{},
		MaxWords: MaxQueryWords,
	}
	numbers := map[*section]int{}
	for number, doc := range x.documents {
		for at := range doc.sections {
			s := &doc.sections[at]
			numbers[s] = len(lookup.Sections)
			lookup.Sections = append(lookup.Sections, lesson.Section{
				Document: number, Place: doc.hit.Place(), Title: doc.hit.Title, Heading: s.heading, URL: links.To(s.path), Text: s.text,
			})
		}
	}
	for _, page := range x.errors {
		found := lesson.ErrorPage{Code: page.code, Section: numbers[&page.document.sections[0]], Patterns: []string{page.labelled.String()}}
		for _, pattern := range page.patterns {
			found.Patterns = append(found.Patterns, pattern.String())
		}
		lookup.Errors = append(lookup.Errors, found)
	}
	// The forms of a word share a term, which keeps the whole small.
	termOf := map[string]int{}
	for _, word := range x.knownWords() {
		if isFiller(word) {
			lookup.Fillers = append(lookup.Fillers, word)
			continue
		}
		if _, isKnown := termOf[stem(word)]; !isKnown {
			termOf[stem(word)] = len(lookup.Terms)
			lookup.Terms = append(lookup.Terms, x.scoredTerm(word, numbers))
		}
		lookup.Words[word] = termOf[stem(word)]
	}
	return lookup
}

// knownWords are the course's words, and those that a query may have in their place.
func (x *index) knownWords() []string {
	words := slices.Concat(x.words, moreFillers, strings.Fields(questionWords))
	for _, group := range synonyms {
		words = append(words, wordsOf(group)...)
	}
	slices.Sort(words)
	return slices.Compact(words)
}

// scoredTerm scores each section as a search for this word alone would.
func (x *index) scoredTerm(word string, numbers map[*section]int) lesson.Term {
	t := &term{word: word, forms: map[string]float64{}}
	x.expand(t, false)
	t.allow(x.formsOf(word), sameWord)
	x.locate(t)
	scored := lesson.Term{Weight: int(math.Ceil(scoreScale * t.weight)), Scores: map[int]int{}}
	for _, doc := range x.documents {
		for at := range doc.sections {
			s := &doc.sections[at]
			if matches := t.matches[s]; len(matches) > 0 {
				scored.Scores[numbers[s]] = int(math.Ceil(scoreScale * t.weight * x.strength(s, matches) * doc.bonus()))
			}
		}
	}
	return scored
}

package course

import (
	"maps"
	"math"
	"slices"
	"strings"
)

// What a word of the course is worth, by how it is related to the word of the query.
const (
	sameWord    = 1.0
	otherForm   = 0.9
	synonym     = 0.6
	completion  = 0.8 // it starts with what is no word yet
	longerWord  = 0.3 // it starts with what is a word already
	minorWeight = 0.2 // the whole term, if it is minor
)

// maxWordsWithNumber is the longest query in which a number counts as much as a word.
const maxWordsWithNumber = 3

// query is the words that were asked for, each with its matches.
type query struct {
	// terms have no word twice.
	terms []*term
	// pairs are the terms that follow each other.
	pairs    [][2]*term
	readings []Reading
}

type term struct {
	word string
	// isMinor marks a filler. It helps to rank a hit, above all in a phrase, and cannot make one.
	isMinor bool
	// forms are the words of the course that count as this one, and how much.
	forms   map[string]float64
	matches map[*section][]match
	places  map[place]bool
	// weight is BM25's inverse document frequency.
	weight float64
}

type match struct {
	occurrence
	worth float64
}

func (x *index) parse(words []string) *query {
	q := &query{}
	isTyped := len(words) <= maxTypedWords
	words = x.splitUnknownNames(words, isTyped)
	// Among many words, a number is a process id or a time.
	isMinor := func(word string) bool { return isFiller(word) || len(words) > maxWordsWithNumber && isNumber(word) }
	hasMajor := slices.ContainsFunc(words, func(word string) bool { return !isMinor(word) })
	var previous *term
	for _, word := range words {
		t := first(q.terms, func(t *term) bool { return t.word == word })
		if t == nil {
			t = &term{word: word, isMinor: isMinor(word) && hasMajor, forms: map[string]float64{}}
			q.terms = append(q.terms, t)
			if as := x.expand(t, isTyped); as != "" && isTyped {
				q.readings = append(q.readings, Reading{word, as})
			}
		}
		if pair := [2]*term{previous, t}; previous != nil && !slices.Contains(q.pairs, pair) {
			q.pairs = append(q.pairs, pair)
			x.join(previous, t)
		}
		previous = t
	}
	for _, t := range q.terms {
		x.locate(t)
	}
	return q
}

// splitUnknownNames turns a driver's select_for_update into three words.
func (x *index) splitUnknownNames(words []string, isTyped bool) []string {
	var split []string
	for _, word := range words {
		if !strings.Contains(word, "_") || x.has(word) || isTyped && x.nearest(word) != "" {
			split = append(split, word)
		} else {
			split = append(split, piecesOf(word)...)
		}
	}
	return split[:min(len(split), MaxQueryWords)]
}

// expand finds the term's forms. If the course does not have the word, it returns the one that stands in for it.
func (x *index) expand(t *term, mayBeTypo bool) (as string) {
	word := t.word
	if t.isMinor {
		t.allow([]string{word}, sameWord)
		return ""
	}
	if !x.has(word) {
		if at := slices.IndexFunc(synonymsByStem[stem(word)], x.has); at >= 0 {
			as = synonymsByStem[stem(word)][at]
		} else if mayBeTypo {
			as = x.nearest(word)
		}
	}
	if as != "" {
		word = as
	}
	if len(x.occurrences[word]) > 0 {
		t.allow(x.startingWith(word), longerWord)
	} else {
		t.allow(x.startingWith(word), completion)
	}
	t.allow([]string{word}, sameWord)
	t.allow(x.formsOf(word), otherForm)
	for _, other := range synonymsByStem[stem(word)] {
		if isParticiple(other) {
			t.allow([]string{other}, synonym)
		} else {
			t.allow(x.formsOf(other), synonym)
		}
	}
	return as
}

// join lets "dead lock" find "deadlock".
func (x *index) join(a, b *term) {
	if !a.isMinor {
		joined := x.formsOf(a.word + b.word)
		a.allow(joined, otherForm)
		b.allow(joined, otherForm)
	}
}

func (t *term) allow(words []string, worth float64) {
	for _, word := range words {
		t.forms[word] = max(t.forms[word], worth)
	}
}

func (x *index) locate(t *term) {
	t.matches, t.places = map[*section][]match{}, map[place]bool{}
	// In a fixed order, the first form at a place is the shortest: "lock", and then not "lock_timeout" as well.
	for _, word := range slices.Sorted(maps.Keys(t.forms)) {
		worth := t.forms[word]
		for _, found := range x.occurrences[word] {
			if t.places[found.place] {
				continue
			}
			if (worth == completion || worth == longerWord) && strings.HasPrefix(word, t.word) {
				found.end = found.start + len(t.word)
			}
			t.places[found.place] = true
			t.matches[found.section] = append(t.matches[found.section], match{found, worth})
		}
	}
	having := 0.0
	for _, matches := range t.matches {
		best := 0.0
		for _, m := range matches {
			best = max(best, m.worth)
		}
		having += best
	}
	t.weight = math.Log(1 + (float64(len(x.lengths))-having+0.5)/(having+0.5))
	if t.isMinor {
		t.weight *= minorWeight
	}
}

func (t *term) isIn(doc *document) bool {
	for at := range doc.sections {
		if len(t.matches[&doc.sections[at]]) > 0 {
			return true
		}
	}
	return false
}

// follows reports whether the term is the next word after m.
func (t *term) follows(m match) bool { return t.places[place{m.section, m.field, m.next}] }

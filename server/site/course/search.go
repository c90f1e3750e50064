package course

import (
	"slices"
	"strings"
)

const (
	// MaxQueryLength is in characters. It leaves room for a pasted error with its stack trace.
	MaxQueryLength = 16000
	// MaxQueryWords bounds the work of ranking. An error is recognized anywhere in a query.
	MaxQueryWords = 64
	// maxTypedWords tells what was typed from what was pasted, which has no typos and much noise.
	maxTypedWords = 16
)

// Results are what a search found, and how it took the query.
type Results struct {
	// Hits are in order, best first.
	Hits []Hit
	// Codes are the SQLSTATEs of the errors in the query. Their pages are the first hits.
	Codes []string
	// Readings are the words that the course does not have, and for which others were looked up.
	Readings []Reading
	// IsCut says that the query had more than MaxQueryWords, and the rest were left out.
	IsCut bool
}

// Reading is a word of the query, and the word of the course that stood in for it.
type Reading struct{ Typed, As string }

// Hit is a page or a scenario, and its best section.
type Hit struct {
	Title, Heading, Path string
	IsScenario           bool
	// Under is the page above it, or nil.
	Under   *Page
	Snippet []Span
	// Missing are the words of the query that it has in no form.
	Missing []string
}

// Place says what the hit is, and where in the course.
func (h Hit) Place() string {
	var words []string
	if h.IsScenario {
		words = append(words, "Scenario")
	}
	for _, page := range h.Under.Trail() {
		words = append(words, page.Title)
	}
	return strings.Join(words, " · ")
}

// Span is a piece of a snippet.
type Span struct {
	Text    string
	IsMatch bool
}

// IsPartial says that there are hits, and that each lacks a word of the query.
func (r Results) IsPartial() bool {
	return len(r.Hits) > 0 && !slices.ContainsFunc(r.Hits, func(hit Hit) bool { return len(hit.Missing) == 0 })
}

// IsWeak says that there is no hit, or that the best lacks a word of the query.
func (r Results) IsWeak() bool { return len(r.Hits) == 0 || len(r.Hits[0].Missing) > 0 }

// Search finds the pages and scenarios that have some of the query's words. docs/course.md has the rules.
func (c *Course) Search(text string) Results {
	index := c.index()
	text = fold(text)
	errors := recognize(index.errors, text)
	words := wordsOf(text)
	if len(errors) > 0 && len(words) > maxTypedWords {
		// What surrounds a pasted message is process ids, times and the names of somebody's tables.
		words = wordsOf(fold(errors[0].code) + " " + errors[0].message)
	}
	q := index.parse(words[:min(len(words), MaxQueryWords)])
	results := Results{Readings: q.readings, IsCut: len(words) > MaxQueryWords}

	ranked := index.rank(q)
	for _, found := range errors {
		hit := q.hit(found.document, &found.document.sections[0])
		hit.Missing = nil
		results.Hits = append(results.Hits, hit)
		results.Codes = append(results.Codes, found.code)
		ranked = slices.DeleteFunc(ranked, func(other candidate) bool { return other.document == found.document })
	}
	for _, found := range ranked {
		results.Hits = append(results.Hits, q.hit(found.document, found.section))
	}
	return results
}

func (q *query) hit(doc *document, best *section) Hit {
	hit := doc.hit
	hit.Heading, hit.Path, hit.Snippet = best.heading, best.path, q.snippet(best)
	for _, t := range q.terms {
		if !t.isMinor && !t.isIn(doc) {
			hit.Missing = append(hit.Missing, t.word)
		}
	}
	return hit
}

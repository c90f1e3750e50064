package web

import (
	"cmp"
	"fmt"
	"strings"

	"lockstep/server/site/course"
)

const (
	// maxHits is how many results a search shows.
	maxHits = 30
	// maxMissing is how many of the words that a hit lacks are named.
	maxMissing = 5
	// maxEcho is how many characters of a query, or of one of its words, are repeated outside the form.
	maxEcho = 60
)

func searchTitle(query string) string { return cmp.Or(shortened(strings.TrimSpace(query)), "Search") }

func shortened(text string) string {
	if characters := []rune(text); len(characters) > maxEcho {
		return string(characters[:maxEcho]) + "…"
	}
	return text
}

func hitMissing(hit course.Hit) string {
	var words []string
	for _, word := range hit.Missing[:min(len(hit.Missing), maxMissing)] {
		words = append(words, "“"+shortened(word)+"”")
	}
	text := "Without " + strings.Join(words, ", ")
	if more := len(hit.Missing) - maxMissing; more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	return text
}

// searchStatus counts the hits, and says where they are not quite what was asked for.
func searchStatus(query string, results course.Results) string {
	if strings.TrimSpace(query) == "" {
		return ""
	}
	sentences := []string{hitCount(len(results.Hits))}
	if results.IsPartial() {
		sentences = append(sentences, "Nothing has all of these words, so each result has only some.")
	}
	if len(results.Codes) > 0 {
		sentences = append(sentences, "This looks like SQLSTATE "+strings.Join(results.Codes, " and ")+".")
	}
	for _, reading := range results.Readings {
		sentences = append(sentences, fmt.Sprintf("Read “%s” as “%s”.", reading.Typed, reading.As))
	}
	if results.IsCut {
		sentences = append(sentences, fmt.Sprintf("Only the first %d words were looked up.", course.MaxQueryWords))
	}
	return strings.Join(sentences, " ")
}

func hitCount(hits int) string {
	switch {
	case hits == 0:
		return "Nothing was found."
	case hits > maxHits:
		return fmt.Sprintf("The best %d of %d results.", maxHits, hits)
	}
	return count(hits, "result") + "."
}

package course

import (
	"cmp"
	"slices"
	"strings"
)

// A snippet's size, and how much of it comes before its first match, in bytes.
const (
	snippetLead   = 60
	snippetLength = 220
)

// maxSnippetStarts bounds the places that are tried in a very long section.
const maxSnippetStarts = 200

type mark struct {
	match
	term *term
}

// snippet shows the stretch of a section's text that has most of the query.
func (q *query) snippet(s *section) []Span {
	marks := q.marks(s)
	start := strings.LastIndexByte(s.text[:max(bestStart(marks)-snippetLead, 0)], ' ') + 1
	end := min(start+snippetLength, len(s.text))
	end += strings.IndexByte(s.text[end:]+" ", ' ')

	var spans []Span
	if start > 0 {
		spans = append(spans, Span{Text: "… "})
	}
	done := start
	for _, m := range marks {
		if m.start < start || m.end <= done || m.end > end {
			continue
		}
		from := max(m.start, done)
		if done > start && strings.TrimSpace(s.text[done:from]) == "" {
			spans[len(spans)-1].Text += s.text[done:m.end]
		} else {
			spans = append(spans, Span{Text: s.text[done:from]}, Span{s.text[from:m.end], true})
		}
		done = m.end
	}
	spans = append(spans, Span{Text: s.text[done:end]})
	if end < len(s.text) {
		spans = append(spans, Span{Text: " …"})
	}
	return spans
}

// marks are the matches in a section's text, in order. A filler is marked only next to its neighbour in the query.
func (q *query) marks(s *section) []mark {
	inPhrase := map[place]bool{}
	for _, pair := range q.pairs {
		for _, m := range pair[0].matches[s] {
			if pair[1].follows(m) && (!pair[0].isMinor || !pair[1].isMinor) {
				inPhrase[m.place], inPhrase[place{s, m.field, m.next}] = true, true
			}
		}
	}
	var marks []mark
	for _, t := range q.terms {
		for _, m := range t.matches[s] {
			if m.field != inText || t.isMinor && !inPhrase[m.place] {
				continue
			}
			if inPhrase[m.place] {
				m.worth *= 1 + phraseBonus
			}
			marks = append(marks, mark{m, t})
		}
	}
	slices.SortStableFunc(marks, func(a, b mark) int { return cmp.Compare(a.start, b.start) })
	return marks
}

// bestStart is the offset of the first mark after which most of the query comes within a snippet's length.
func bestStart(marks []mark) int {
	start, most := 0, 0.0
	for at, from := range marks[:min(len(marks), maxSnippetStarts)] {
		seen, total := map[*term]float64{}, 0.0
		for _, m := range marks[at:] {
			if m.end > from.start+snippetLength-snippetLead {
				break
			}
			if m.worth > seen[m.term] {
				total += (m.worth - seen[m.term]) * m.term.weight
				seen[m.term] = m.worth
			}
		}
		// The margin is for sums that differ only in their rounding.
		if total > most+1e-9 {
			start, most = from.start, total
		}
	}
	return start
}

package course

import (
	"cmp"
	"math"
	"slices"
)

// A section is scored by BM25F. These are its k1 and b.
const (
	saturation    = 1.6
	lengthPenalty = 0.6
)

// fieldWeights say how many words of the text a word in each field counts for.
var fieldWeights = [fieldCount]float64{inTitle: 5, inHeading: 5, inKeywords: 4, inText: 1}

const (
	// phraseBonus is for two words in the query's order, as a multiple of what the commoner is worth alone.
	phraseBonus = 1.0
	// elsewhereShare is what a word counts for if only another section of the page has it.
	elsewhereShare = 0.3
	// pageBonus puts an explanation ahead of its examples.
	pageBonus = 1.25
	// leastShare of the best score is needed by a hit that lacks a word.
	leastShare = 0.18
)

type candidate struct {
	document   *document
	section    *section
	score      float64
	isComplete bool
}

func (x *index) rank(q *query) []candidate {
	var found []candidate
	for _, doc := range x.documents {
		if slices.ContainsFunc(q.terms, func(t *term) bool { return !t.isMinor && t.isIn(doc) }) {
			found = append(found, x.bestSection(q, doc))
		}
	}
	if len(found) == 0 {
		return nil
	}
	slices.SortStableFunc(found, func(a, b candidate) int { return cmp.Compare(b.score, a.score) })
	least := leastShare * found[0].score
	return slices.DeleteFunc(found, func(c candidate) bool { return !c.isComplete && c.score < least })
}

func (x *index) bestSection(q *query, doc *document) candidate {
	best := candidate{document: doc, section: &doc.sections[0], isComplete: true}
	var present []*term
	for _, t := range q.terms {
		if t.isIn(doc) {
			present = append(present, t)
		} else if !t.isMinor {
			best.isComplete = false
		}
	}
	for at := range doc.sections {
		s := &doc.sections[at]
		if score := x.score(q, s) * q.coverage(s, present); score > best.score {
			best.section, best.score = s, score
		}
	}
	// A page that is about the whole query is read from its top.
	if q.isAllIn(best.section, inTitle) && !q.isAllIn(best.section, inHeading) && doc.page != nil {
		best.section = &doc.sections[0]
	}
	best.score *= doc.bonus()
	return best
}

func (doc *document) bonus() float64 {
	if doc.page != nil {
		return pageBonus
	}
	return 1
}

func (x *index) score(q *query, s *section) float64 {
	score := 0.0
	for _, t := range q.terms {
		score += t.weight * x.strength(s, t.matches[s])
	}
	for _, pair := range q.pairs {
		var inPhrase []match
		for _, m := range pair[0].matches[s] {
			if pair[1].follows(m) {
				inPhrase = append(inPhrase, m)
			}
		}
		// The lesser weight, so that "the migration" is worth little more than "migration".
		score += phraseBonus * min(pair[0].weight, pair[1].weight) * x.strength(s, inPhrase)
	}
	return score
}

// strength runs from 0 to 1. Repeats add less and less, and no number of synonyms is worth as much as the word could be.
func (x *index) strength(s *section, matches []match) float64 {
	dilution := 1 - lengthPenalty + lengthPenalty*float64(x.lengths[s])/x.averageLength
	frequency, best := 0.0, 0.0
	for _, m := range matches {
		count := m.worth * fieldWeights[m.field]
		if m.field == inText {
			count /= dilution
		}
		frequency += count
		best = max(best, m.worth)
	}
	return (1 + best) / 2 * frequency / (frequency + saturation)
}

// coverage is the share of the query that a section has. With it, one more word counts for more than repeats of another.
func (q *query) coverage(s *section, inDocument []*term) float64 {
	covered, whole := 0.0, 0.0
	for _, t := range q.terms {
		if t.isMinor || len(t.matches) == 0 {
			continue
		}
		// The score favours rare words already. In full, one would outweigh all the others.
		share := math.Sqrt(t.weight)
		whole += share
		if len(t.matches[s]) > 0 {
			covered += share
		} else if slices.Contains(inDocument, t) {
			covered += elsewhereShare * share
		}
	}
	return covered / whole
}

func (q *query) isAllIn(s *section, f field) bool {
	return !slices.ContainsFunc(q.terms, func(t *term) bool {
		return !t.isMinor && !slices.ContainsFunc(t.matches[s], func(m match) bool { return m.field == f })
	})
}

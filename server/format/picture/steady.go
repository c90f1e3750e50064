package picture

import (
	"slices"
	"strings"
)

// Steady puts three dots for each value that the picture of another run has otherwise, such as a time or a process id.
// That run may have read another clock, so its SQL and the names of its columns do not count, nor a card that went another way.
func (p *Picture) Steady(again *Picture) {
	for i := range min(len(p.rows), len(again.rows)) {
		cards, others := p.rows[i].cards, again.rows[i].cards
		for n := range min(len(cards), len(others)) {
			cards[n].steady(others[n])
		}
	}
	for i := range min(len(p.tables), len(again.tables)) {
		p.tables[i].steady(again.tables[i].table)
	}
}

func (c card) steady(again card) {
	if c.lane != again.lane || c.fails != again.fails || len(c.parts) != len(again.parts) {
		return
	}
	for i, own := range c.parts {
		other := again.parts[i]
		if own.table != nil && other.table != nil {
			own.table.steady(other.table)
		}
		// A lone value has the name of its column before it only in some runs, so the spans are paired from the end.
		for n := 1; n <= min(len(own.spans), len(other.spans)); n++ {
			own.spans[len(own.spans)-n].steady(other.spans[len(other.spans)-n])
		}
	}
}

func (s *span) steady(again span) {
	if s.text == again.text || s.style != again.style || s.style == label || s.style == alarm {
		return
	}
	words, others := strings.Fields(s.text), strings.Fields(again.text)
	switch {
	case len(words) != len(others) && slices.Contains(words, ellipsis):
		return // an earlier run has shown what varies
	case len(words) != len(others) || s.style == value:
		s.text = ellipsis
		return
	}
	// Two times may share their date by chance, so no number in the server's words is trusted once one differs.
	for i, word := range words {
		if word != others[i] || s.style != strong && strings.ContainsAny(word, "0123456789") {
			words[i] = ellipsis
		}
	}
	s.text = strings.Join(slices.CompactFunc(words, func(a, b string) bool { return a == ellipsis && b == ellipsis }), " ")
}

func (t *table) steady(again *table) {
	if len(t.columns) != len(again.columns) {
		return
	}
	if len(t.rows) != len(again.rows) || t.moreRows != again.moreRows {
		t.rows, t.moreRows = [][]string{slices.Repeat([]string{ellipsis}, len(t.columns))}, 0
		return
	}
	for n, cells := range t.rows {
		for i := range cells {
			if cells[i] != again.rows[n][i] {
				cells[i] = ellipsis
			}
		}
	}
}

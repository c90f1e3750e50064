package picture

import (
	"math"
	"slices"
)

// Lengths, in pixels.
const (
	margin         = 24.0
	gap            = 8.0
	padding        = 12.0
	lineHeight     = 19.0
	railSpacing    = 24.0
	columnGap      = 16.0
	narrowestLane  = 190.0
	narrowestLanes = 500.0
	streamCard     = 520.0
	streamIndent   = 28.0
	// markOffset is from the top of a card to the middle of its first line.
	markOffset = 18.0
)

// layout is where lanes and rails stand. Two lanes have the rails between them, and others have them on the left.
type layout struct {
	width, axis             float64
	laneX, laneWidth, railX []float64
	// isStream is true if the lanes overlap, so that each card has a row and a badge of its own.
	isStream bool
}

func (p *Picture) layout() layout {
	const mostSideBySide = 4
	lanes := max(1, len(p.lanes))
	l := layout{isStream: lanes > mostSideBySide, laneWidth: slices.Repeat([]float64{streamCard}, lanes), axis: margin + 12}
	if !l.isStream {
		l.laneWidth = p.laneWidths(lanes)
	}
	if lanes == 2 {
		l.axis = margin + l.laneWidth[0] + 52
		l.railX, l.laneX = []float64{l.axis - 31, l.axis + 31}, []float64{margin, l.axis + 52}
	} else {
		x := l.axis + 28 + railSpacing*float64(lanes)
		for i, width := range l.laneWidth {
			l.railX, l.laneX = append(l.railX, l.axis+31+railSpacing*float64(i)), append(l.laneX, x)
			if l.isStream {
				x += streamIndent
			} else {
				x += width + gap
			}
		}
	}
	l.width = l.laneX[lanes-1] + l.laneWidth[lanes-1] + margin
	return l
}

// laneWidths gives each lane what its cards need, as far as the picture can still be read at the width of a page.
func (p *Picture) laneWidths(lanes int) []float64 {
	widths := slices.Repeat([]float64{max(narrowestLane, narrowestLanes/float64(lanes))}, lanes)
	for _, r := range p.rows {
		for _, c := range r.cards {
			widths[c.lane] = max(widths[c.lane], math.Ceil(contentOf(c, math.MaxInt32).width)+2*padding+1)
		}
	}
	if lanes == 2 {
		widths = slices.Repeat([]float64{slices.Max(widths)}, lanes)
	}
	room := []float64{1: 620, 2: 800, 3: 930, 4: 1100}[lanes]
	return limited(widths, math.Floor(fairShare(widths, room)))
}

// fairShare is the most that one may have of the room, if the narrower ones have all that they need.
func fairShare(needs []float64, room float64) float64 {
	for i, need := range slices.Sorted(slices.Values(needs)) {
		share := room / float64(len(needs)-i)
		if need > share {
			return share
		}
		room -= need
	}
	return math.Inf(1)
}

func limited(widths []float64, limit float64) (narrowed []float64) {
	for _, width := range widths {
		narrowed = append(narrowed, min(width, limit))
	}
	return narrowed
}

// content is text that has been set, with places from its own top left corner.
type content struct {
	width, height float64
	texts         []placedText
	// rules are the lines under the heads of tables.
	rules []box
}

type placedText struct {
	x, baseline float64
	spans       []span
}

func contentOf(c card, room float64) (set content) {
	set.addLines(wrapSQL(c.sql, room), lineHeight)
	for _, part := range c.parts {
		if set.height > 0 {
			set.height += 3
		}
		if part.table != nil {
			set.addTable(part.table, room)
		} else {
			set.addLines(atMost(maxTextLines, wrap(part.spans, room, "")), lineHeight)
		}
	}
	return set
}

func (c *content) addLines(lines [][]span, height float64) {
	for _, line := range lines {
		c.place(0, line, height)
		c.height += height
	}
}

func (c *content) place(x float64, spans []span, height float64) {
	c.texts = append(c.texts, placedText{x, c.height + math.Round(height*0.73), spans})
	c.width = max(c.width, x+widthOf(spans))
}

func (c *content) addTable(t *table, room float64) {
	widths := columnWidths(t, room)
	for n, cells := range slices.Concat([][]string{t.columns}, t.rows) {
		x, s := 0.0, code
		if n == 0 {
			s = label
		}
		for i, width := range widths {
			c.place(x, []span{{s.shorten(cells[i], width), s}}, lineHeight)
			x += width + columnGap
		}
		c.height += lineHeight
		if n == 0 {
			c.rules = append(c.rules, box{0, c.height + 0.5, x - columnGap, 0})
			c.height += 3
		}
	}
	if len(t.rows) == 0 {
		c.addLines([][]span{{{"No rows", plain}}}, lineHeight)
	}
	if note := t.footnote(len(widths)); note != "" {
		c.addLines(wrap([]span{{note, muted}}, room, ""), lineHeight)
	}
}

// columnWidths narrows the widest columns until the table fits, and then leaves out the last ones.
func columnWidths(t *table, room float64) []float64 {
	narrowest := code.widthOf("12345678")
	natural := make([]float64, len(t.columns))
	for _, cells := range slices.Concat([][]string{t.columns}, t.rows) {
		for i, cell := range cells {
			natural[i] = max(natural[i], code.widthOf(cell))
		}
	}
	for shown := len(natural); shown > 1; shown-- {
		limit := fairShare(natural[:shown], room-columnGap*float64(shown-1))
		if limit >= narrowest {
			return limited(natural[:shown], limit)
		}
	}
	return []float64{min(natural[0], room)}
}

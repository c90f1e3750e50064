package picture

// placedRow is a row with the boxes of its cards.
type placedRow struct {
	row
	top      float64
	boxes    []box
	contents []content
}

func (d *drawing) placeRows() (placed []placedRow) {
	d.y += 2 * gap
	for _, r := range d.rows {
		next := placedRow{row: r, top: d.y}
		// bottoms has how far each lane is filled.
		bottoms := map[int]float64{}
		for _, c := range r.cards {
			set := contentOf(c, d.laneWidth[c.lane]-2*padding-d.badgeRoom())
			top := max(next.top, bottoms[c.lane])
			if d.isStream {
				top = d.y
			}
			frame := box{d.laneX[c.lane], top, d.laneWidth[c.lane], max(set.height, lineHeight) + 2*(markOffset-lineHeight/2)}
			next.boxes, next.contents = append(next.boxes, frame), append(next.contents, set)
			bottoms[c.lane] = top + frame.height + gap
			d.y = max(d.y, bottoms[c.lane])
		}
		placed = append(placed, next)
	}
	d.y += gap
	return placed
}

func (d *drawing) badgeRoom() float64 {
	if d.isStream {
		return 28
	}
	return 0
}

// drawCards joins the cards of a wait into one, which lasts until the session resumes.
func (d *drawing) drawCards(rows []placedRow, bottom float64) {
	isJoined := make([]bool, len(d.lanes))
	for i, r := range rows {
		for n, c := range r.cards {
			frame, look := r.boxes[n], lookOf(c.lane)
			d.WriteString("<g class=\"card\">\n")
			switch {
			case isJoined[c.lane]:
				d.rect(frame, 8, colour{}, colour{}, "")
			case c.wait != nil && !d.isStream:
				frame.height = endOfWait(rows[i:], n, bottom-gap) - frame.y
				d.rect(frame, 8, look.wash, look.colour, "")
			case c.wait != nil || c.resumes:
				d.rect(frame, 8, look.wash, look.colour, "")
			case c.pauses:
				d.rect(frame, 8, look.wash, look.colour, ` stroke-dasharray="4 3"`)
			default:
				d.rect(frame, 8, look.wash, colour{}, "")
			}
			isJoined[c.lane] = !d.isStream && c.keepsWaiting(isJoined[c.lane])
			if d.isStream {
				d.drawBadge(c.lane, frame.x+padding+9, frame.y+markOffset, 0.9)
			}
			d.drawContent(r.contents[n], frame.x+padding+d.badgeRoom(), frame.y+markOffset-lineHeight/2, look.colour)
			d.WriteString("</g>\n")
		}
	}
}

// endOfWait is the bottom of the card that ends the wait of the first row's nth card.
func endOfWait(rows []placedRow, nth int, otherwise float64) float64 {
	lane := rows[0].cards[nth].lane
	for i, r := range rows {
		for n, c := range r.cards {
			if c.lane == lane && (i > 0 || n > nth) && !c.keepsWaiting(true) {
				return r.boxes[n].y + r.boxes[n].height
			}
		}
	}
	return otherwise
}

package picture

import (
	"math"
	"slices"
	"strconv"
)

// The icons of the marks, in a square from -8 to 8.
const (
	lockIcon  = "M-4.5-1H4.5V5.5H-4.5ZM-2.7-1V-3A2.7 2.7 0 0 1 2.7-3V-1"
	waitIcon  = "M-2.5-4.2V4.2M2.5-4.2V4.2"
	flagIcon  = "M-4 6V-5H4L2-2L4 1H-4"
	playIcon  = "M-3-5V5L5 0Z"
	crossIcon = "M-4-4L4 4M4-4L-4 4"
)

// railKind is how a rail is drawn, and what the legend says of it. It is empty for none.
type railKind string

const (
	openRail    railKind = "in a transaction"
	holdingRail railKind = "holds a lock"
	waitingRail railKind = "waits"
	bothRail    railKind = "waits, and holds a lock"
	pausedRail  railKind = "paused"
)

func (r rail) kind() railKind {
	switch {
	case r.waits && r.holds:
		return bothRail
	case r.waits:
		return waitingRail
	case r.holds:
		return holdingRail
	case r.isPaused:
		return pausedRail
	case r.isInTransaction:
		return openRail
	}
	return ""
}

func (d *drawing) drawRail(kind railKind, x1, y1, x2, y2 float64, c colour) {
	switch kind {
	case openRail:
		d.line(x1, y1, x2, y2, c, ` stroke-width="1.5"`)
	case holdingRail:
		d.line(x1, y1, x2, y2, c, ` stroke-width="5"`)
	case bothRail:
		d.line(x1, y1, x2, y2, c, ` stroke-width="7" stroke-opacity=".3"`)
		fallthrough
	case waitingRail:
		d.line(x1, y1, x2, y2, c, ` stroke-width="4.5" stroke-linecap="round" stroke-dasharray="0.1 8"`)
	case pausedRail:
		d.line(x1, y1, x2, y2, c, ` stroke-width="6"`)
		d.line(x1, y1, x2, y2, sheet, ` stroke-width="3.5"`)
	}
}

// markY is the height of a lane's last mark in the row, or else of the step's number.
func (r placedRow) markY(lane int) float64 {
	for n, c := range slices.Backward(r.cards) {
		if c.lane == lane {
			return r.boxes[n].y + markOffset
		}
	}
	return r.top + markOffset
}

func (d *drawing) drawSpine(rows []placedRow, top, bottom float64) {
	d.line(d.axis, top, d.axis, bottom, rule, "")
	causes := slices.DeleteFunc(slices.Clone(rows), func(r placedRow) bool { return !d.isCause(r.row) })
	if len(causes) > 1 {
		d.line(d.axis, causes[0].top+markOffset, d.axis, causes[len(causes)-1].top+markOffset, fault, ` stroke-width="2"`)
	}
	for lane, x := range d.railX[:len(d.lanes)] {
		kind, since := railKind(""), top
		for _, r := range rows {
			if next := r.rails[lane].kind(); next != kind {
				d.drawRail(kind, x, since, x, r.markY(lane), lookOf(lane).colour)
				kind, since = next, r.markY(lane)
			}
		}
		d.drawRail(kind, x, since, x, bottom, lookOf(lane).colour)
	}
	for _, r := range rows {
		d.drawNumber(r)
		for n, c := range r.cards {
			y := r.boxes[n].y + markOffset
			for level, link := range d.linksOf(c) {
				d.drawArrow(link, y+19+7*float64(min(level, 4)))
			}
			d.drawMark(c, y)
		}
	}
}

func (d *drawing) drawNumber(r placedRow) {
	if r.turn == 0 {
		return
	}
	y, number, fill := r.top+markOffset, muted, sheet
	if d.isCause(r.row) {
		number, fill = &style{size: 12, isBold: true, colour: onColour}, fault
	}
	text := strconv.Itoa(r.turn)
	width := math.Ceil(max(22, number.widthOf(text)+6))
	d.rect(box{d.axis - width/2, y - 11, width, 22}, 11, fill, colour{}, "")
	d.text(d.axis, y+4.3, []span{{text, number}}, ink, ` text-anchor="middle"`)
}

// link is one lane's wait for another.
type link struct{ waiter, blocker int }

// linksOf gives the waits that the card ends in, or those of its deadlock.
func (p *Picture) linksOf(c card) (links []link) {
	if c.wait != nil {
		for _, blocker := range c.wait.Blockers {
			links = append(links, link{c.lane, p.laneOf(blocker)})
		}
	}
	for i, waiter := range c.cycle {
		links = append(links, link{p.laneOf(waiter), p.laneOf(c.cycle[(i+1)%len(c.cycle)])})
	}
	return slices.DeleteFunc(links, func(l link) bool { return l.waiter < 0 || l.blocker < 0 || l.waiter == l.blocker })
}

func (d *drawing) drawArrow(l link, y float64) {
	from, to, c := d.railX[l.waiter], d.railX[l.blocker], lookOf(l.waiter).colour
	head, back := "M-5-3.5L0 0L-5 3.5", -4.0
	if to < from {
		head, back = "M5-3.5L0 0L5 3.5", 4
	}
	d.line(from-back, y, to+back, y, c, ` stroke-width="1.3"`)
	d.shape(head, to+back, y, 1, colour{}, c, ` stroke-width="1.3"`)
}

func (d *drawing) drawMark(c card, y float64) {
	look, x, icon := lookOf(c.lane), d.railX[c.lane], ""
	switch {
	case c.wait != nil:
		icon = waitIcon
	case c.pauses:
		icon = flagIcon
	case c.fails:
		icon, look.colour = crossIcon, fault
	case c.tookLock:
		icon = lockIcon
	case c.resumes:
		icon = playIcon
	default:
		d.shape(look.shape, x, y, 0.5, look.colour, colour{}, "")
		return
	}
	d.shape(look.shape, x, y, 1.1, look.colour, colour{}, "")
	d.drawIcon(icon, x, y)
}

func (d *drawing) drawIcon(icon string, x, y float64) {
	d.shape(icon, x, y, 0.8, colour{}, onColour, ` stroke-width="1.9" stroke-linecap="round" stroke-linejoin="round"`)
}

// drawLegend explains the kinds of rail that the picture has.
func (d *drawing) drawLegend() {
	const sample = 25
	x := margin
	for _, kind := range []railKind{openRail, holdingRail, waitingRail, bothRail, pausedRail} {
		isUsed := slices.ContainsFunc(d.rows, func(r row) bool {
			return slices.ContainsFunc(r.rails, func(other rail) bool { return other.kind() == kind })
		})
		if isUsed {
			if x+sample+10+muted.widthOf(string(kind)) > d.width-margin {
				x, d.y = margin, d.y+lineHeight
			}
			d.drawRail(kind, x+2, d.y+10, x+2+sample, d.y+10, mute)
			d.text(x+sample+10, d.y+14, []span{{string(kind), muted}}, ink, "")
			x += math.Ceil(sample + muted.widthOf(string(kind)) + 24)
		}
	}
	if x > margin {
		d.y += lineHeight + 3
	}
}

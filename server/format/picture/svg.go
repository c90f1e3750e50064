package picture

import "math"

// drawing is a picture on its way onto a canvas, from the top down.
type drawing struct {
	*Picture
	layout
	canvas
	// y is the top of what is drawn next.
	y float64
}

// SVG gives a document with no script and no outside file.
func (p *Picture) SVG() []byte {
	d := &drawing{Picture: p, layout: p.layout(), canvas: canvas{darkRules: map[string]string{}}, y: margin - 4}
	d.paragraph(margin, atMost(3, wrap([]span{{p.title, titleStyle}}, d.width-2*margin, "")), 24)
	d.y += padding
	if p.finding != nil {
		d.drawFinding()
	}
	d.drawHeads()
	top := d.y
	rows := d.placeRows()
	d.drawSpine(rows, top, d.y)
	d.drawCards(rows, d.y)
	d.line(0, d.y+0.5, d.width, d.y+0.5, rule, "")
	d.y += padding
	d.drawTables()
	d.drawLegend()
	d.paragraph(margin, wrap([]span{{p.closing(p.omitted), muted}}, d.width-2*margin, ""), lineHeight)
	return d.document(d.width, math.Ceil(d.y+padding), p.title, p.description())
}

func (d *drawing) paragraph(x float64, lines [][]span, height float64) {
	var set content
	set.addLines(lines, height)
	d.drawContent(set, x, d.y, ink)
	d.y += set.height
}

func (d *drawing) drawContent(set content, x, y float64, session colour) {
	for _, text := range set.texts {
		d.text(x+text.x, y+text.baseline, text.spans, session, "")
	}
	for _, under := range set.rules {
		d.line(x, y+under.y, x+under.width, y+under.y, edge, ` stroke-opacity=".5"`)
	}
}

func (d *drawing) drawFinding() {
	const iconRoom = 44
	room := d.width - 2*margin - iconRoom - padding
	var set content
	set.addLines(atMost(maxTextLines, wrap([]span{{clean(d.finding.Heading), headline}}, room, "")), 22)
	if text := d.explanation(); text != "" {
		set.addLines(atMost(maxTextLines, wrap([]span{{text, prose}}, room, "")), 21)
	}
	wash, accent, icon := paper, mute, flagIcon
	if d.finding.IsFault {
		wash, accent, icon = faultWash, fault, crossIcon
	}
	frame := box{margin, d.y, d.width - 2*margin, set.height + 2*padding}
	d.WriteString("<g class=\"card\">\n")
	d.rect(frame, 8, wash, colour{}, "")
	d.shape(lookOf(0).shape, margin+23, d.y+padding+11, 1, accent, colour{}, "")
	d.drawIcon(icon, margin+23, d.y+padding+11)
	d.drawContent(set, margin+iconRoom, d.y+padding, ink)
	d.WriteString("</g>\n")
	d.y += frame.height + padding
}

func (d *drawing) drawBadge(lane int, x, y, scale float64) {
	initial := &style{size: 12 * scale, isBold: true, colour: onColour}
	if len(d.initialOf(lane)) > 1 {
		initial.size = 9 * scale
	}
	d.shape(lookOf(lane).shape, x, y, scale, lookOf(lane).colour, colour{}, "")
	d.text(x, y+initial.size*0.36, []span{{d.initialOf(lane), initial}}, ink, ` text-anchor="middle"`)
}

// drawHeads names each lane above its cards. Lanes that overlap are named in a grid.
func (d *drawing) drawHeads() {
	const height, badgeRoom, perLine = 34, 34, 3
	top := d.y
	for i, lane := range d.lanes {
		x, y, room := d.laneX[i], top, d.laneWidth[i]
		if d.isStream {
			room = (d.width - margin - d.laneX[0]) / perLine
			x, y = d.laneX[0]+room*float64(i%perLine), top+height*float64(i/perLine)
		}
		if lane.label != "" && d.initialOf(i) == lane.name {
			lane.name = "" // the badge spells it
		}
		d.drawBadge(i, x+13, y+height/2, 1.2)
		d.text(x+badgeRoom, y+height/2+4.5, []span{{bold.shorten(lane.heading(), room-badgeRoom-gap), bold}}, ink, "")
		d.y = y + height
	}
	d.text(d.axis, d.y-height/2+4, []span{{"Time ↓", muted}}, ink, ` text-anchor="middle"`)
	d.y += gap
	d.line(0, d.y+0.5, d.width, d.y+0.5, rule, "")
}

func (d *drawing) drawTables() {
	if len(d.tables) == 0 {
		return
	}
	d.paragraph(margin, [][]span{{{"Committed at the end", bold}}}, lineHeight)
	x, top := margin, d.y+gap
	room := (d.width-2*margin+gap)/float64(len(d.tables)) - gap - 2*padding
	for _, t := range d.tables {
		var set content
		set.addLines([][]span{{{keyword.shorten(t.name, room), keyword}}}, lineHeight)
		set.addTable(t.table, room)
		frame := box{x, top, math.Ceil(set.width) + 2*padding, set.height + 2*gap}
		d.WriteString("<g class=\"card\">\n")
		d.rect(frame, 8, paper, colour{}, "")
		d.drawContent(set, x+padding, top+gap, ink)
		d.WriteString("</g>\n")
		x, d.y = x+frame.width+gap, max(d.y, top+frame.height+padding)
	}
}

package live

import (
	"slices"

	"lockstep/server/stage"
	"lockstep/server/transcript"
)

// printer keeps each session's latest turn, to print it again as it grows.
type printer []printedTurn

type printedTurn struct {
	stage.Origin
	events   []stage.Event
	hasGrown bool
}

func (p *printer) add(event stage.Event, send func(stage.Event)) {
	from, hasOrigin := event.(interface{ From() stage.Origin })
	if _, isStatement := event.(stage.Statement); isStatement || !hasOrigin || from.From().Turn == 0 {
		return
	}
	origin := from.From()
	at := slices.IndexFunc(*p, func(turn printedTurn) bool { return turn.Session == origin.Session })
	if at < 0 {
		at, *p = len(*p), append(*p, printedTurn{Origin: origin})
	}
	turn := &(*p)[at]
	if turn.Origin != origin {
		p.flush(send)
		*turn = printedTurn{Origin: origin}
	}
	turn.events, turn.hasGrown = append(turn.events, event), true
}

func (p *printer) flush(send func(stage.Event)) {
	for i, turn := range *p {
		if turn.hasGrown {
			(*p)[i].hasGrown = false
			send(Printed{Turn: turn.Turn, Text: transcript.Text(transcript.Print(turn.events))})
		}
	}
}

package explore

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"lockstep/server/format/scenario"
	"lockstep/server/format/script"
	"lockstep/server/protocol"
)

// A proof takes each program to do the same whenever it has been told the same. This file holds it to that.

// history is a hash of all that a program has sent and been told.
type history [sha256.Size]byte

func (h history) and(text string) history { return sha256.Sum256(append(h[:], text...)) }

// maxPollLength is the most statements and answers that one round of a polling loop may have.
const maxPollLength = 16

// conduct is what a program has done in an order.
type conduct struct {
	history history
	// hasSent is true after its first statement, and hasMetError after its first error.
	hasSent, hasMetError bool
	// idling is what it has sent and been told since it last wrote a row, or another program had a turn.
	idling []history
}

func (c *conduct) add(text string) {
	c.history, c.idling = c.history.and(text), append(c.idling, history{}.and(text))
}

// isPolling reports whether the program has twice asked the same and been told the same, and is about to ask again.
func (c *conduct) isPolling(next string) bool {
	end := len(c.idling)
	for length := 2; length <= min(maxPollLength, end/2); length++ {
		if round := c.idling[end-length:]; round[0] == (history{}).and(next) && slices.Equal(round, c.idling[end-2*length:end-length]) {
			return true
		}
	}
	return false
}

// hear adds what the server has told a program.
func (p *player) hear(event protocol.Frame) {
	session, told, hasWritten := "", any(nil), false
	switch e := event.(type) {
	case protocol.Result:
		tag := script.WordsOf(e.Tag)
		session, told = e.Session, []any{e.Tag, e.Rows, e.Omitted}
		hasWritten = tag.StartWith("insert", "update", "delete", "merge") && tag[len(tag)-1].Text != "0"
	case protocol.Echo:
		session, told = e.Session, e.Text
	case protocol.Error:
		session, told = e.Session, e.Headline()
	case protocol.Notification:
		session, told = e.Session, []string{e.Channel, e.Payload}
	case protocol.Statement:
		if e.SQL == `\cancel` && p.processOf(e.Session) != nil {
			p.turn.isOpaque = true
			p.options.programs.learn(e.SQL)
			p.noteOfProgram(p.processOf(e.Session), "it cancelled a statement, at a time of its own choosing")
		} else if e.SQL == `\crash` && p.processOf(e.Session) != nil {
			p.order.noteFault(e.Session+" closed its connection in the middle of an answer", false)
		}
	}
	process := p.processOf(session)
	if process == nil || p.order.isOver {
		return
	}
	text, _ := json.Marshal([]any{session, told}) // strings always marshal
	if process.add(volatile.ReplaceAllString(string(text), "...")); hasWritten {
		process.idling = nil
	}
	_, isError := event.(protocol.Error)
	process.hasMetError = process.hasMetError || isError
	p.stir(process)
}

// noteSequel is told what a program does next. where tells its connections apart, if several have something to send.
func (p *player) noteSequel(process *process, where, sequel string) {
	all, before := p.options.programs, process.history.and(where)
	if earlier, isKnown := all.sequels[before]; !isKnown {
		all.sequels[before] = sequel
	} else if earlier != sequel {
		p.noteDivergence(process.Name, fmt.Sprintf("first %s, and then %s", quoted(earlier, sequel), quoted(sequel, earlier)))
	}
}

// quoted shows a statement from a little before where it differs from the other.
func quoted(sequel, other string) string {
	const lead = 40
	if sequel == "" {
		return "nothing"
	}
	same := 0
	for same < min(len(sequel), len(other)) && sequel[same] == other[same] {
		same++
	}
	if same > lead {
		sequel = "…" + sequel[same-lead:]
	}
	return "`" + scenario.Abridged(sequel) + "`"
}

func (p *player) noteDivergence(name, detail string) {
	const advice = "a search needs the same statements and values each time, so take clocks and random values from SQL, or fix their seed"
	p.order.noteFault(fmt.Sprintf("%s sends other statements on a replay (%s); %s", name, detail, advice), false)
}

// noteExit is called once the program has exited, and all that it sent has run.
func (p *player) noteExit(process *process) {
	if process.isOver {
		return
	}
	process.isOver = true
	switch failure := process.running.Failure(); {
	case len(process.connections) == 0 && failure != "":
		p.order.noteFault(process.Name+" "+failure+", and never connected"+process.lastWords(), true)
	case len(process.connections) == 0:
		p.order.noteFault(process.Name+" never connected; it must connect by DATABASE_URL or the PG* variables"+process.lastWords(), true)
	case failure != "":
		// After an error of the server's, the failure is part of what the order does. Otherwise it may be a fault of the program's own.
		p.order.noteFault(process.Name+" "+failure+process.lastWords(), !process.hasMetError)
	case !process.hasSent:
		p.order.noteFault(process.Name+" connected, and sent no statement"+process.lastWords(), true)
	default:
		p.noteSequel(process, "", "")
	}
	if process.running.HasLeftChildren() {
		p.noteOfProgram(process, "it exited before processes that it had started, and those were ended")
	}
}

// noteFault keeps an order's first. If isVoid, what the order left says nothing about the claims.
func (o *Order) noteFault(fault string, isVoid bool) {
	if o.fault == "" || isVoid && !o.isVoid {
		o.fault = fault
	}
	o.isVoid = o.isVoid || isVoid
}

func (p *player) noteOfProgram(process *process, reason string) {
	p.order.noteUndivided(scenario.Step{Input: script.Input{Text: process.Name}}, reason)
}

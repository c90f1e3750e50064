package picture

import (
	"fmt"
	"slices"
	"strings"

	"lockstep/server/format/scenario"
	"lockstep/server/format/script"
	"lockstep/server/format/transcript"
	"lockstep/server/protocol"
)

// card is what one session did in one row.
type card struct {
	lane int
	// sql is empty unless the card starts a step.
	sql   string
	parts []part
	// wait is the one that the card ends in, and cycle the sessions of its deadlock, victim first.
	wait  *protocol.Wait
	cycle []string
	// servers are the pooler's server connections that ran its statements.
	servers []int

	resumes, pauses, fails, tookLock, isSilent, isSkipped bool
}

// keepsWaiting reports whether the session waits after the card.
func (c card) keepsWaiting(wasWaiting bool) bool {
	return c.wait != nil || wasWaiting && !c.resumes && !c.fails
}

// rowMaker keeps what one row needs to know of those before it.
type rowMaker struct {
	*Picture
	// contested has the ids of the locks that anyone waits for in the run.
	contested map[string]bool
	step      step
	before    snapshot
	written   *transcript.Written
	// origins has the latest statement of each session that did not act on an earlier one.
	origins map[string]protocol.Statement
	rails   []rail
	// waits has each lane's open wait.
	waits map[int]openWait
	// isSkipping is true for a session whose last step was skipped.
	isSkipping map[string]bool
}

// addRows counts the steps that it has no room for.
func (p *Picture) addRows(start snapshot, steps []step, inFile []scenario.Step) (omitted int) {
	m := rowMaker{
		Picture: p, contested: contestedIn(steps), before: start, rails: make([]rail, len(p.lanes)),
		origins: map[string]protocol.Statement{}, isSkipping: map[string]bool{}, waits: map[int]openWait{},
	}
	room := maxPictureBytes
	for i := range steps {
		if room < 0 {
			return len(steps) - i
		}
		m.step = steps[i]
		var expected []string
		index := m.step.statement.Step
		if index != nil && 0 <= *index && *index < len(inFile) {
			expected = inFile[*index].Expected
		}
		m.written = transcript.NewWritten(expected)
		r := row{turn: m.step.statement.Turn, cards: m.cards()}
		m.trackWaits(r.cards)
		m.rails = m.railsAfter(r.cards)
		r.rails, m.before = m.rails, m.step.after
		if m.folds(r) {
			p.folded++
		} else {
			p.rows, room = append(p.rows, r), room-r.textBytes()
		}
	}
	return 0
}

func (r row) textBytes() (total int) {
	for _, c := range r.cards {
		total += len(c.sql)
		for _, part := range c.parts {
			total += len(strings.Join(part.lines(), ""))
		}
	}
	return total
}

func (m *rowMaker) cards() (cards []card) {
	statement := m.step.statement
	for i, segment := range m.step.output {
		c := m.card(segment, i == 0 && statement.Session != "")
		origin := protocol.Origin{}
		if len(segment.Events) > 0 {
			origin, _ = originOf(segment.Events[0])
		}
		// A wait that had ended unseen comes before its session's next statement.
		if segment.Resumed && segment.Session == statement.Session && origin.Turn < statement.Turn && !statement.AwaitsEarlier {
			cards = slices.Insert(cards, 0, c)
		} else {
			cards = append(cards, c)
		}
	}
	for i := range cards {
		m.addLockChanges(&cards[i], cards[i+1:])
		m.addEnding(&cards[i])
	}
	return cards
}

func (m *rowMaker) card(segment transcript.Segment, isOwn bool) card {
	c := card{lane: m.laneOf(segment.Session), resumes: segment.Resumed || segment.Awaited, isSilent: len(segment.Events) == 0}
	if isOwn {
		m.addStatement(&c)
	}
	var outputs []part
	for _, event := range segment.Events {
		outputs = append(outputs, m.partsOf(&c, event)...)
	}
	switch {
	case c.resumes && c.fails:
		c.parts = append(c.parts, caption("Stopped waiting", ""))
	case c.resumes:
		c.parts = append(c.parts, caption("Resumed", ""))
	}
	if len(c.servers) > 0 {
		c.parts = append(c.parts, aside("on "+serverNames(c.servers)))
	}
	if len(outputs) > maxParts {
		// The last may be the error that ended the step.
		leftOut := aside(fmt.Sprintf("… %d more lines of output", len(outputs)-maxParts+1))
		outputs = slices.Concat(outputs[:maxParts-4], []part{leftOut}, outputs[len(outputs)-3:])
	}
	c.parts = append(c.parts, outputs...)
	return c
}

func (m *rowMaker) addStatement(c *card) {
	statement := m.step.statement
	c.sql = withoutPromptIndent(statement)
	wasPaused := m.before.session(statement.Session).State == "paused"
	switch {
	case wasPaused && inputOf(statement).GoesOn():
		c.parts = append(c.parts, aside(fmt.Sprintf("Step %d goes on", m.origins[statement.Session].Turn)))
	case !statement.AwaitsEarlier:
		m.origins[statement.Session] = statement
	}
}

// withoutPromptIndent takes out the spaces with which a file clears the session's prompt.
func withoutPromptIndent(statement protocol.Statement) string {
	lines := strings.Split(strings.TrimSpace(clip(statement.SQL)), "\n")
	for i := 1; i < len(lines) && statement.Step != nil; i++ {
		indent := len(lines[i]) - len(strings.TrimLeft(lines[i], " "))
		lines[i] = lines[i][min(indent, len(statement.Session+"> ")):]
	}
	return strings.Join(lines, "\n")
}

func (m *rowMaker) addEnding(c *card) {
	if c.wait != nil {
		c.parts = append(c.parts, caption("Waiting for "+lockName(c.wait.Lock), obstacle(*c.wait, m.step.after)))
	}
}

// folds reports whether an order of a search reads better without the row, as in the browser's outline.
// Of a branch that is not taken, the first statement stays.
func (m *rowMaker) folds(r row) bool {
	if m.finding == nil || r.turn == 0 || len(r.cards) != 1 {
		return false
	}
	c, session, input := r.cards[0], m.step.statement.Session, inputOf(m.step.statement)
	steers := len(input.Actions) == 1 && (input.Actions[0].Verb.IsBranching() || strings.HasPrefix(c.sql, `\set ON_ERROR_STOP`))
	isFolded := c.isSilent && steers || c.isSkipped && (steers || input.Is(script.Set) || m.isSkipping[session])
	if !isFolded {
		m.isSkipping[session] = c.isSkipped
	}
	return isFolded && !m.isCause(r)
}

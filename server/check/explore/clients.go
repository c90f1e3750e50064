package explore

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"lockstep/server/engine/run"
	"lockstep/server/format/scenario"
	"lockstep/server/format/script"
	"lockstep/server/postgres/proxy"
	"lockstep/server/protocol"
)

// The turns of a session that is a program's connection.

// stir notes that the turn has reached the program. All such turns conflict, since its connections share its memory.
func (p *player) stir(process *process) {
	process.stirredAt = time.Now()
	p.turn.write(programState, process.Name)
}

// sendClientStep lets the statement go that the session's program has sent.
func (p *player) sendClientStep(ctx context.Context, name string) error {
	at, step, process := p.sessions[name], p.run.ClientStep(name), p.processOf(name)
	p.stir(process)
	for _, other := range p.processes {
		if other != process {
			other.idling = nil
		}
	}
	move := protocol.Move{Session: name}
	at.step, at.statement, at.isPastBound = scenario.Step{Session: name, Input: step.Input}, statement{}, false
	p.run.Patience, at.hasPrepared = cancelPatience, step.Kind == proxy.Preparation
	switch step.Kind {
	case proxy.Statement:
		move.Pause = run.PauseFor(p.depth.nextStop())
		p.noteStatement(process, name, step.Input.Text)
	case proxy.Quit:
		at.step.Text = `\quit`
		holdsLocks, err := p.run.Stage().HoldsLocks(ctx, []uint32{p.run.Lane(name).PID()})
		if err != nil {
			return err
		} else if holdsLocks && p.order.lockLeftBy == "" {
			p.order.lockLeftBy = name
		}
	default:
		return p.sendAside(ctx, name, step.Kind)
	}
	if err := p.play(ctx, move); err != nil {
		return err
	}
	return p.passPlaces(ctx)
}

func (p *player) noteStatement(process *process, name, text string) {
	where := ""
	if slices.ContainsFunc(process.lanes, func(lane string) bool { return lane != name && p.run.ClientStep(lane) != nil }) {
		where = name
	}
	sent := name + "> " + text
	p.noteSequel(process, where, sent)
	process.add(sent)
	p.turn.sent = p.turn.sent.and(sent)
	process.hasSent, process.listens = true, process.listens || script.WordsOf(text).Outer().Mention("listen")
	if !p.options.programs.learn(text) {
		p.order.noteFault(fmt.Sprintf("the programs send more than %d different statements", maxLearnt), false)
	}
}

// sendAside is for a step that has no place in the log, unless it waits or fails.
func (p *player) sendAside(ctx context.Context, name string, kind proxy.Kind) error {
	at, moves := p.sessions[name], p.run.Moves()
	if err := p.play(ctx, protocol.Move{Session: name}); err != nil {
		return err
	}
	if kind == proxy.Unwritable {
		p.processOf(name).hasSent = true
		p.order.noteFault(name+" does work that no step of a scenario can, such as a call on a large object", false)
	}
	// A Parse takes table locks, and may take the transaction's snapshot.
	p.turn.isOpaque = p.turn.isOpaque || kind != proxy.Preparation || p.run.Moves() > moves
	if at.isSerializable && p.run.Lane(name).InTransaction() {
		p.turn.write(serializableLedger, "")
	}
	p.turn.read(tableLock, "")
	if p.depth.hasLongSnapshots && !at.hasSnapshot {
		p.turn.read(committed, "")
	}
	return p.passPlaces(ctx)
}

// goesOnFromParse reports whether the turn takes in the statement that the session has prepared. An order in which others
// come between the two gives what one does in which the statement is paused after its snapshot, or comes after them.
func (p *player) goesOnFromParse(ctx context.Context, name string) (bool, error) {
	if !p.sessions[name].hasPrepared || p.run.IsBusy(name) {
		return false, nil
	}
	if err := p.awaitPrograms(ctx, false); err != nil {
		return false, err
	}
	next := p.run.ClientStep(name)
	if next != nil && next.Kind != proxy.Quit &&
		(next.Kind == proxy.Preparation || !p.run.Lane(name).InTransaction() || isQuery(script.WordsOf(next.Input.Text))) {
		return true, nil
	}
	if p.isTracing && !p.isRetracing {
		return false, p.readHoldings(ctx, name)
	}
	return false, nil
}

// endClientTurn gives the turn the sessions that it has brought to have one, so that none of theirs is tried before it.
func (p *player) endClientTurn(ctx context.Context, hadSteps []string) error {
	err := p.awaitPrograms(ctx, false)
	for _, lane := range without(p.lanesWithSteps(), hadSteps) {
		if lane != p.turn.session {
			p.turn.woken = with(p.turn.woken, lane)
		}
	}
	return err
}

func (p *player) lanesWithSteps() (lanes []string) {
	for _, session := range p.scenario.Sessions {
		if p.run.ClientStep(session.Name) != nil {
			lanes = append(lanes, session.Name)
		}
	}
	return lanes
}

// withoutPollers holds back a program that asks the same over and over, for as long as another can go on. It might never stop.
func (p *player) withoutPollers(candidates []choice) []choice {
	var pollers []*process
	others := slices.DeleteFunc(slices.Clone(candidates), func(c choice) bool {
		step, process := p.run.ClientStep(c.session), p.processOf(c.session)
		if step != nil && process.isPolling(c.session+"> "+step.Input.Text) {
			pollers = append(pollers, process)
		}
		return slices.Contains(pollers, process)
	})
	if len(others) == 0 {
		return candidates
	}
	for _, poller := range pollers {
		p.noteOfProgram(poller, "it polls, and after two equal rounds it had to wait for another's turn")
	}
	return others
}

// endPrograms notes, once the last turn is over, what the programs did beside their statements.
func (p *player) endPrograms() {
	for _, process := range p.processes {
		if len(process.connections) > 1 {
			p.noteOfProgram(process, "it uses several connections, and the search took it to wait once it fell quiet")
		}
		if process.listens {
			p.noteOfProgram(process, "it listens, and the search took it to wait once it fell quiet")
		}
	}
	p.order.draft.DropIdleQuits()
	p.order.mistakes, p.order.gaps = p.run.Mistakes(), p.run.Gaps()
}

// judgeOwnClaims follows the reading of the rows.
func (p *player) judgeOwnClaims() {
	for i, claim := range p.scenario.Claims {
		switch {
		case isOwn(claim, serialClaim):
			p.order.Claims[i] = slices.Contains(p.options.programs.serialRows, rowsOf(p.order))
		case isOwn(claim, unlockClaim):
			p.order.Claims[i] = !slices.ContainsFunc(p.order.mistakes, func(mistake run.Mistake) bool { return !mistake.IsLeft })
		}
	}
}

// aboutLanes gives a fact about programs once for each choice of their connections. It is enough that one comes true.
func (p *player) aboutLanes(fact scenario.Fact) (facts []scenario.Fact) {
	lanesOf := func(name string) []string {
		for _, process := range p.processes {
			if process.Name == name {
				return process.lanes
			}
		}
		return []string{name}
	}
	objects := []string{fact.Object}
	if fact.Verb == "waits" && fact.Object != "" {
		objects = []string{""}
		for blocker := range strings.SplitSeq(fact.Object, ", ") {
			var longer []string
			for _, object := range objects {
				for _, lane := range lanesOf(blocker) {
					longer = append(longer, strings.TrimPrefix(object+", "+lane, ", "))
				}
			}
			objects = longer
		}
	}
	for _, lane := range lanesOf(fact.Session) {
		for _, object := range objects {
			facts = append(facts, scenario.Fact{Session: lane, Verb: fact.Verb, Object: object})
		}
	}
	return facts
}

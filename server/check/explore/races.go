package explore

import (
	"maps"
	"slices"

	"lockstep/server/format/scenario"
	"lockstep/server/protocol"
)

// wokenSince gives the sessions that are no longer in the wait that they were in.
func (p *player) wokenSince(before map[string]*protocol.Wait) (woken []string) {
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if now := p.run.Lane(name).Wait(); now == nil || !now.Since.Equal(before[name].Since) {
			woken = append(woken, name)
		}
	}
	return woken
}

// noteRace is called after a move, with the waits and the number of errors from before it.
func (p *player) noteRace(woken []string, before map[string]*protocol.Wait, errorsBefore int) {
	if slices.ContainsFunc(p.order.Errors[errorsBefore:], func(failure protocol.SessionError) bool { return failure.Code == deadlock }) {
		for _, name := range woken {
			if kind := before[name].Lock.Kind; kind == "row" || kind == "transaction" {
				p.survivors = append(p.survivors, p.sessions[name].step)
			}
		}
	}
	if !ranTogether(woken, before) || p.depth.hasGates() && !p.haveMet(woken, p.order.Errors[errorsBefore:]) {
		return
	}
	p.order.Raced = true
	for _, name := range woken {
		p.noteRaced(name)
	}
}

// noteEarlyTimeouts is for the errors of a move. A timeout runs on the real clock, so it can end a wait
// while others still have turns, and the orders in which they end it first are then never seen.
func (p *player) noteEarlyTimeouts(mover string, failures []protocol.SessionError) {
	hasMore := func(other scenario.Session) bool {
		return other.Name != mover && (p.options.programs != nil || p.run.NextStep(other.Name) >= 0 || p.run.IsBusy(other.Name))
	}
	for _, failure := range failures {
		isTimeout := protocol.Error{Report: protocol.Report{Code: failure.Code}}.IsTimeout() && p.run.PendingTimeout(failure.Session) > 0
		isEarly := failure.Session != mover || slices.ContainsFunc(p.scenario.Sessions, hasMore)
		if isTimeout && isEarly && p.hasJustEndedByItself(failure.Session) {
			p.order.Raced = true
			p.order.noteUndivided(p.sessions[failure.Session].step, "its timeout ran out before the others had taken their turns")
		}
	}
}

func (p *player) hasJustEndedByItself(session string) bool {
	for _, move := range slices.Backward(p.run.Log()) {
		if !move.IsByItself() || move.Session == session {
			return move.IsByItself()
		}
	}
	return false
}

// noteOvertaking is called as a session sends a query. A row goes to whoever comes first, and not to its waiter.
// Other orders cover that by letting the waiter come later, unless its wait was part of a deadlock.
func (p *player) noteOvertaking(name string) {
	for _, step := range p.survivors {
		if step.Session != name && !p.run.Lane(name).IsAborted() {
			p.order.noteUndivided(step, "a deadlock woke it, and a real retry may reach its row first")
		}
	}
}

func (p *player) noteRaced(name string) {
	if !p.depth.isWhole && p.sessions[name] != nil && p.sessions[name].step.Session != "" {
		p.order.noteUndivided(p.sessions[name].step, "it woke together with another, and PostgreSQL chose who went first")
	}
}

// ranTogether reports whether two of the woken have run at the same time.
// One that waited for the other follows it, except at a row: the first in line gives up
// its place before it has locked the row's new version.
func ranTogether(woken []string, before map[string]*protocol.Wait) bool {
	var follows func(name, leader string, depth int) bool
	follows = func(name, leader string, depth int) bool {
		wait := before[name]
		return wait != nil && wait.Lock.Kind != "row" && depth < len(before) &&
			slices.ContainsFunc(wait.Blockers, func(blocker string) bool { return blocker == leader || follows(blocker, leader, depth+1) })
	}
	for i, a := range woken {
		if slices.ContainsFunc(woken[:i], func(b string) bool { return !follows(a, b, 0) && !follows(b, a, 0) }) {
			return true
		}
	}
	return false
}

// haveMet reports whether the woken contended before each came to its next place. Until then none of them
// commits, so one can only have blocked another, or have failed and given way.
func (p *player) haveMet(woken []string, errors []protocol.SessionError) bool {
	return slices.ContainsFunc(woken, func(name string) bool {
		return slices.ContainsFunc(p.run.Blockers(name), func(blocker string) bool { return slices.Contains(woken, blocker) }) ||
			slices.ContainsFunc(errors, func(failure protocol.SessionError) bool { return failure.Session == name })
	})
}

package picture

import (
	"slices"

	"lockstep/server/format/script"
	"lockstep/server/protocol"
)

// A timeout, or a backend that is terminated, may change the server's snapshot a step sooner in one run than in another.
// The cards do not vary, so rails go by those wherever the two could differ.

// rail is a session's state between two rows.
type rail struct {
	waits, holds, isPaused, isInTransaction bool
}

// openWait is one that no card has ended yet.
type openWait struct {
	blockers []string
	// since is the state after the row in which it began.
	since snapshot
}

func (m *rowMaker) trackWaits(cards []card) {
	for _, c := range cards {
		switch {
		case c.wait != nil:
			m.waits[c.lane] = openWait{c.wait.Blockers, m.step.after}
		case !c.keepsWaiting(true):
			delete(m.waits, c.lane)
		}
	}
}

func (m *rowMaker) railsAfter(cards []card) []rail {
	rails, after := slices.Clone(m.rails), m.step.after
	hasResume := slices.ContainsFunc(cards, func(c card) bool { return c.resumes })
	terminates := script.WordsOf(clip(m.step.statement.SQL)).Mention("pg_terminate_backend")
	for i, lane := range m.lanes {
		_, waits := m.waits[i]
		hasCard := slices.ContainsFunc(cards, func(c card) bool { return c.lane == i })
		if !hasCard && (waits || !hasResume && (terminates || m.isBlocker(lane.name))) {
			continue
		}
		rails[i] = rail{
			waits: waits, holds: len(after.heldBy(owner{session: lane.name}, m.contested)) > 0,
			isPaused: after.session(lane.name).State == "paused", isInTransaction: after.isInTransaction(lane.name),
		}
		// The locks of a backend that has been ended go a moment before its session hears of it.
		hasLostAll := m.before.hasAnyLock(lane.name) && !after.hasAnyLock(lane.name)
		if !hasCard && (hasLostAll || !m.rails[i].isInTransaction) {
			rails[i].isInTransaction = false
		}
	}
	return rails
}

func (s snapshot) hasAnyLock(session string) bool {
	return slices.ContainsFunc(s.locks.Locks, func(lock protocol.Lock) bool {
		return slices.ContainsFunc(lock.Holders, owner{session: session}.made)
	})
}

func (m *rowMaker) isBlocker(session string) bool {
	for _, wait := range m.waits {
		if slices.Contains(wait.blockers, session) {
			return true
		}
	}
	return false
}

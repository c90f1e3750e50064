package explore

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"lockstep/server/format/scenario"
	"lockstep/server/format/script"
	"lockstep/server/postgres/proxy"
	"lockstep/server/postgres/sandbox"
	"lockstep/server/protocol"
)

// progress is where one session stands in its step.
type progress struct {
	step scenario.Step
	statement
	// stoppedAt is the place at which it was last left for others to go first.
	stoppedAt              *protocol.Place
	hasFailed, isPastBound bool
	// mayKeepKeys is true once it has sent SQL that takes a lock for longer than its transaction.
	mayKeepKeys bool
	// hasBegun is true once its first turn is over.
	hasBegun, hasCrashed bool

	holdings holdings
	// hasSnapshot is true once its transaction has run a query. isSerializable stays true once it may be.
	hasSnapshot, isSerializable bool
	// keepsSnapshot is true if it has asked for repeatable read or more. sent counts its statements.
	keepsSnapshot, hasQueried bool
	sent                      int
	// changesSchema is true from a statement that may to the end of its transaction.
	changesSchema bool

	// hasPrepared is true if its program's last step was a Parse. lastQuit is a step of that program that is known to be a turn.
	hasPrepared bool
	lastQuit    *proxy.Step
}

func (p *player) seeSQL(session, sql string) {
	at := p.sessions[session]
	if at == nil || p.order.isOver {
		return
	}
	if p.noteJoinedStatements(at.step, sql); p.depth.isWhole {
		return
	}
	isFurther := at.words != nil
	isElsewhere := p.run.Lane(session).Database != sandbox.Database
	// Unless it stopped in between, the locks of the statement before may be gone before they were read.
	p.turn.isOpaque = p.turn.isOpaque || isFurther && (!p.depth.hasGates() || at.isPastBound || at.failure != "")
	at.statement = statement{sqlFacts: p.depth.factsOf(sql), isUntraced: isElsewhere || at.isPastBound}
	at.isInert, at.readsClock = p.isInert(at, session), p.depth.clockUseOf(at.words, p.run.Lane(session).InTransaction())
	if p.schema != nil && !p.schema.skeletons[at.skeleton] && !endsTransaction(at.words) {
		at.isUntraced = true
		p.order.noteUndivided(at.step, "a variable put more than a value into it, which the choice of orders did not allow for")
	}
	// A variable can hold the name that \set is given.
	if p.schema != nil && p.run.Lane(session).MakesSavepoints() {
		at.isUntraced = true
		p.order.noteUndivided(at.step, "ON_ERROR_ROLLBACK is on, which the choice of orders did not allow for")
	}
	at.isSerializable = at.isSerializable || at.words.Mention("serializable")
	if at.sent++; at.words.StartWith("begin", "start", "set transaction") {
		isDefault := p.options.Isolation == "repeatable read" || p.options.Isolation == "serializable"
		at.keepsSnapshot = at.words.Mention("repeatable", "serializable") || isDefault && !at.words.Mention("committed")
	}
	at.hasQueried = at.hasQueried && p.run.Lane(session).InTransaction() && !endsTransaction(at.words)
	at.hasOldSnapshot = at.hasQueried && at.keepsSnapshot && !at.isSerializable &&
		p.schema != nil && p.schema.showsLevels && !p.depth.hasLinkedTables
	at.hasQueried = at.hasQueried || isQuery(at.words)
	at.mayKeepKeys = at.mayKeepKeys || at.words.Mention(sessionLocks...)
	reason := at.undivided
	if isElsewhere {
		reason = p.depth.undividedBecause(sql, at.words, true)
	}
	if at.isUnforeseen && at.step.CountStatements() > 0 {
		at.isUntraced = true
		reason = cmp.Or(reason, "its text was put together as it ran, and does what the choice of orders did not allow for")
	}
	if isFurther {
		reason = cmp.Or(reason, p.depth.noGates)
	}
	p.order.noteUndivided(at.step, reason)
	if isQuery(at.words) {
		p.noteOvertaking(session)
	}
}

// isInert reports whether no other session, and no claim, can tell when the statement runs.
func (p *player) isInert(at *progress, name string) bool {
	d, words := p.depth, at.words
	if !d.hasGates() || d.isWatched || words.Mention("constraints", "snapshot", "; *") {
		return false
	}
	if words.StartWith("begin", "start", "set", "savepoint", "show") {
		return d.clockUseOf(words, p.run.Lane(name).InTransaction()) == never
	}
	// A transaction that has failed gave up its locks then, unless it has a savepoint, and plain SQL has none.
	if p.schema != nil && p.run.Lane(name).IsAborted() && len(words) > 0 && !words.Mention("chain") && !at.isSerializable {
		return true
	}
	isStored := at.step.Has(script.Store)
	return p.schema != nil && p.schema.hidesResults && !d.hasLongSnapshots && !isStored && isUnusedRead(at.outline)
}

// passPlaces takes each session that has newly paused on to a place that is worth a stop, or to the end of its step.
func (p *player) passPlaces(ctx context.Context) error {
	for {
		at := slices.IndexFunc(p.scenario.Sessions, func(session scenario.Session) bool {
			place := p.run.Place(session.Name)
			return place != nil && place != p.sessions[session.Name].stoppedAt
		})
		if at < 0 {
			return nil
		}
		name := p.scenario.Sessions[at].Name
		if stop, goesOn := p.judgePlace(name); goesOn {
			if err := p.play(ctx, protocol.Move{Session: name, SQL: stop.GoOn().Text}); err != nil {
				return err
			}
		}
	}
}

func (p *player) judgePlace(name string) (next script.Stop, goesOn bool) {
	at, place := p.sessions[name], p.run.Place(name)
	at.places++
	isInside := place.Kind != protocol.BeforeCommit && place.Kind != protocol.BetweenStatements
	isNewRow := isInside && place.Kind != protocol.AfterSnapshot && !slices.Contains(at.rows, place.Text)
	switch {
	case p.depth.passesAll, !p.isWorthAStop(name, *place) && !p.isBeforeFirstCrash(name):
		return p.depth.nextStop(), true
	case isInside && p.depth.hasShortTimeout:
		p.order.noteUndivided(at.step, "a pause would use up a short statement_timeout")
		return p.depth.nextStop(), true
	case isNewRow && len(at.rows) == maxRows, isInside && at.stops == maxStops:
		p.order.noteUndivided(at.step, fmt.Sprintf("it was stopped at only its first %d rows or locks", len(at.rows)))
		at.isPastBound, at.isUntraced = true, true
		return script.BeforeCommit, true
	case isInside:
		at.stops++
	}
	if isNewRow {
		at.rows = append(at.rows, place.Text)
	}
	at.stoppedAt = place
	return script.NoStop, false
}

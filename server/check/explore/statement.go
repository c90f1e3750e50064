package explore

import (
	"sync"
	"sync/atomic"

	"lockstep/server/format/script"
	"lockstep/server/protocol"
)

// sqlFacts is what the text of a statement tells. A search sends the same few over and over.
type sqlFacts struct {
	words, outline script.Words
	skeleton       string
	// hidesReads is true if it may read more than its own text says.
	hidesReads bool
	// undivided is why the search cannot stop everywhere in it, or is empty.
	undivided string
	// isUnforeseen is true if it is not in the scenario's text, and would have changed the plan of the search.
	isUnforeseen bool
}

// These bound the length and the number of statements whose facts are kept, since variables can make any number.
const maxKnownLength, maxKnownStatements = 2000, 1000

type factsCache struct {
	sync.Map
	size atomic.Int32
}

func (d *depth) factsOf(sql string) sqlFacts {
	if known, isKnown := d.facts.Load(sql); isKnown {
		return *known.(*sqlFacts)
	}
	words, outline := script.WordsOf(sql), script.OutlineOf(sql)
	hidesReads := d.hasUncalledRoutines || d.routines.areCalledBy(words) || d.hasHiddenReads && words.Mention("execute", "fetch", "move")
	facts := sqlFacts{words, outline, outline.Skeleton(), hidesReads, d.undividedBecause(sql, words, false), false}
	facts.isUnforeseen = d.options.programs == nil && !d.skeletons[facts.skeleton] && !endsTransaction(words) && !d.allowsFor(sql)
	if len(sql) <= maxKnownLength && d.facts.size.Load() < maxKnownStatements {
		d.facts.size.Add(1)
		d.facts.Store(sql, &facts)
	}
	return facts
}

// statement is what a session has last sent.
type statement struct {
	sqlFacts
	readsClock clockReading
	// isInert is true if nobody can tell when it runs.
	isInert bool
	// hasOldSnapshot is true if it is certain to read what the first query of its transaction saw.
	hasOldSnapshot bool
	// failure is the code of the error that it got in the last move.
	failure string
	// places counts those that it has come to, and stops those of them at which others got a turn.
	places, stops int
	// rows are the rows and calls among its stops. One that is tried again after a wait counts once.
	rows []string
	// hasMoved is true after its first move.
	hasMoved, hasWaited bool
	// wroteNothing is true if it has failed, or found no row.
	wroteNothing bool
	// isUntraced is true if some of what it did cannot be known, as when it passed gates unseen.
	isUntraced bool
}

// isWorthAStop reports whether letting others in at this place can give an outcome that no other order does.
func (p *player) isWorthAStop(name string, place protocol.Place) bool {
	d, sent := p.depth, p.sessions[name].statement
	switch kind := place.Kind; {
	case d.stopsEverywhere:
		return true
	case kind == protocol.BetweenStatements:
		return !sent.isInert
	case kind == protocol.BeforeCommit:
		// Whoever would wait for the commit of a single row gets the same by coming after it.
		isLoneWrite := d.hasGates() && !d.seesWaits && !sent.hidesReads && sent.places <= 2 && sent.words.StartWith("insert", "update") &&
			!sent.words.Mention("nextval", "pg_advisory_*", "pg_try_advisory_*") && !sent.isUntraced && sent.readsClock != atEveryTurn
		return place.HasWritten && !isLoneWrite || d.commitsMatter || sent.words.Mention(transactionLocks...) || sent.words.StartWith("execute")
	case sent.places > 1 || sent.hasWaited || sent.hidesReads || d.commitsMatter || sent.readsClock != never:
		return true
	case sent.hasOldSnapshot && !sent.words.LockRows() && !d.hasSequences:
		return false
	case d.hasLongSnapshots:
		return true
	case p.looksAgain(name):
		return false
	default:
		return d.hasSequences && kind == protocol.AtRow ||
			sent.words.Mention("from", "table", "update", "delete", "merge", "execute", "nextval", "setval")
	}
}

// looksAgain reports whether a statement whose snapshot is older than its first row lock does the same as one whose is not.
func (p *player) looksAgain(name string) bool {
	outline := p.sessions[name].outline
	if p.schema == nil || len(outline.Queries()) > 1 || !callsOnlyBlind(outline) || outline.Mention("default") {
		return false
	}
	t := p.schema.sourceOf(outline.Queries()[0])
	// A row that no longer matches stays locked, but outside a transaction only for an instant.
	isLoneUpdate := outline.StartWith("update") && t.isKeyed && !outline.Mention("from") &&
		!p.depth.seesWaits && !p.run.Lane(name).InTransaction()
	return t.findsSameRows(outline) || isLoneUpdate && t.rowNamedBy(outline) != ""
}

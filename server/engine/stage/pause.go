package stage

import (
	"context"
	"time"

	"lockstep/server/format/script"
	"lockstep/server/postgres/observe"
	"lockstep/server/postgres/sandbox"
	"lockstep/server/postgres/wire"
	"lockstep/server/protocol"
)

// A step can pause in two ways. At a gate, the backend waits for a key that the observer holds.
// Anywhere else it is idle, because we hold back the next message of the query, or the next query.

// division is how a request is taken apart.
type division struct {
	script.Shape
	// isHeld is true until the Sync of a query that is sent in pieces. holdsCommit is true if that Sync commits.
	isHeld, holdsCommit bool
	// fetches counts the pieces that ran it, and result is kept until the Sync has shown that it stands.
	fetches int
	result  *protocol.Result

	// gate is the place of the gate that the backend has announced, and isAtGate what the observer last saw.
	gate     *protocol.Place
	isAtGate bool
	// firstCounts has each table's count of writes when this request first came to it.
	firstCounts map[string]int
	// locksRows is true if the SQL has a locking clause.
	locksRows bool
}

// StopAt says where the session's step is to pause next.
func (s *Session) StopAt(stop script.Stop) { s.stop, s.queries = stop, 0 }

// Place is where the session is paused, or nil.
func (s *Session) Place() *protocol.Place { return s.place }

// stopsAt counts a place, and reports whether it is the one that was asked for.
func (s *Session) stopsAt(kind protocol.PlaceKind) bool {
	isIt := s.stop == 1 || s.stop == script.BeforeCommit && kind == protocol.BeforeCommit
	if isIt || s.stop > 0 {
		s.stop = max(s.stop-1, script.NoStop)
	}
	return isIt
}

// PausesBetween is for a lane that is about to send a further statement of its step.
func (s *Session) PausesBetween() bool {
	isIt := s.stopsAt(protocol.BetweenStatements)
	if isIt {
		s.pause(protocol.Place{Kind: protocol.BetweenStatements, Text: "about to send its next statement"})
	}
	return isIt
}

// PausesBeforeStep is for a lane that is about to run a step that it has added to its own.
func (s *Session) PausesBeforeStep(text string, isRepeat bool) bool {
	isIt := s.stopsAt(protocol.BetweenStatements) || isRepeat && s.stop < script.NoStop
	if isIt {
		s.stop = script.NoStop
		s.pause(protocol.Place{Kind: protocol.BetweenStatements, Text: text})
	}
	return isIt
}

func (s *Session) pause(place protocol.Place) {
	s.endWait()
	if s.request != nil {
		s.request.heldUntil = time.Time{}
	}
	place.IsInLaterQuery = s.queries > 1
	s.place, s.isOvertaken = &place, false
	s.stage.Emit(protocol.Paused{Origin: s.Origin(), Place: place})
}

// GoOn lets a paused session go to its next stop.
func (s *Session) GoOn(ctx context.Context, stop script.Stop) error {
	s.stop, s.place = stop, nil
	request := s.request
	if request == nil {
		return nil
	}
	if err := s.prepareToSend(ctx); err != nil {
		return err
	}
	if request.isAtGate {
		request.gate, request.isAtGate = nil, false
		return s.observer().PassGate(ctx, s.conn.PID)
	}
	s.sendPiece()
	return nil
}

// setGates closes them while places are being counted. The observer's keys reach only its own database.
func (s *Session) setGates(ctx context.Context) error {
	return s.observer().SetGates(ctx, s.conn.PID, s.stop > 0 && s.stage.box.HasGates && s.Database == sandbox.Database)
}

// sendDivided sends the query's first piece, unless there is no place at which to hold it.
func (s *Session) sendDivided(sql string, parameters []string) (isSent bool) {
	if s.stop == script.NoStop || s.stop == script.BeforeRepeat {
		return false
	}
	d := &s.request.division
	d.Shape, d.firstCounts = script.ShapeOf(sql, parameters != nil), map[string]int{}
	d.locksRows = script.WordsOf(sql).LockRows()
	d.holdsCommit = d.CommitsAtEnd && !s.InTransaction()
	bindsFirst := d.IsLockingSelect && s.stop > 0
	d.isHeld = d.holdsCommit || bindsFirst
	if d.isHeld {
		s.conn.Bind(sql, parameters, bindsFirst)
		if !bindsFirst {
			s.sendPiece()
		}
	}
	return d.isHeld
}

func (s *Session) sendPiece() {
	request := s.request
	if request.result != nil {
		s.sync()
		return
	}
	request.fetches++
	s.conn.Execute(request.LocksAsItReturns && s.stop > 0)
}

func (s *Session) sync() {
	s.request.isHeld = false
	s.conn.Sync()
}

// reachHold is called when the backend has done all that it was sent of a held query.
func (s *Session) reachHold(ctx context.Context) error {
	request := s.request
	place := protocol.Place{Kind: protocol.BeforeCommit}
	switch {
	case request.fetches == 0:
		place = afterSnapshot
	case request.result == nil:
		place = protocol.Place{Kind: protocol.AtRow, Text: "has locked " + countRows(request.fetches)}
	}
	if place.Kind == protocol.BeforeCommit && !request.holdsCommit || !s.stopsAt(place.Kind) {
		s.sendPiece()
		return nil
	}
	if place.Kind == protocol.BeforeCommit {
		held, err := s.ReadHoldings(ctx)
		if err != nil && !observe.IsRefusal(err) {
			return err
		}
		place.Text, place.HasWritten = describeWork(held), held.ID != "" || err != nil
	}
	s.pause(place)
	return nil
}

// reachGate lets the backend through, or leaves it to be found there by the next look.
func (s *Session) reachGate(ctx context.Context, gate wire.Gate) error {
	request := s.request
	if request == nil || request.firstCounts == nil {
		return nil
	}
	if s.place != nil {
		s.endWait() // it has caught the error that ended its pause
	}
	request.wait, request.gate, request.isAtGate = nil, nil, false
	if place, isPlace := request.placeOf(gate); isPlace && s.stopsAt(place.Kind) {
		request.gate = &place
		return nil
	}
	return s.observer().PassGate(ctx, s.conn.PID)
}

// cancelHeld has PostgreSQL abort a query that is paused between two pieces, where it would ignore a cancel request.
func (s *Session) cancelHeld() {
	s.request.isHeld, s.request.result = false, nil
	s.conn.Query("SELECT pg_catalog.pg_cancel_backend(pg_catalog.pg_backend_pid()), pg_catalog.pg_sleep(10)", []string{})
}

package stage

import (
	"cmp"
	"context"
	"time"

	"lockstep/server/format/script"
	"lockstep/server/postgres/observe"
	"lockstep/server/postgres/wire"
	"lockstep/server/protocol"
)

// Session is one lane's place on the stage. It outlives its connections.
type Session struct {
	Name     string
	Database string
	// Role, if set, replaces the learner's.
	Role string

	stage       *Stage
	lane        Lane
	conn        *wire.Conn
	transaction wire.Ready
	request     *request
	turn        int
	// hasDialed is false for one that has had nothing to send, such as a lane that only moves the clock.
	hasDialed     bool
	hasUsedCursor bool
	// rank orders sessions that have more to send: the stepping one, then the others as they began to wait.
	rank int
	// isOvertaken is true while it runs on by itself. isBackground is true if its step asked for that.
	isOvertaken, isBackground bool
	// disconnectDue is how long the turn stays open for the server to end this connection.
	disconnectDue time.Time
	// stop is where its step is to pause, and place where it has.
	stop  script.Stop
	place *protocol.Place
	// queries counts those of its step.
	queries int
	// shown is an aside that its next query stands for.
	shown       *request
	isOnStandby bool
	// served is what was last reported of its server connection.
	served protocol.Served
}

// request is something sent that the backend has not finished with.
type request struct {
	kind   requestKind
	sql    string
	sentAt time.Time
	division

	// wait is what blocked it when we last looked, and waitSeen when we first saw that wait.
	wait     *protocol.Wait
	activity observe.Activity
	waitSeen time.Time
	pin      pinWatch
	// reportedAt is when a Waiting event told of it. hasWaited stays true once it has resumed.
	reportedAt time.Time
	hasWaited  bool
	// heldUntil keeps the turn open although it waits.
	heldUntil              time.Time
	isCancelled, hasFailed bool
	// cutBy is the FATAL of a session that we have cut off, after which it hears nothing more.
	cutBy string
	// send is set while it waits for a pooler's server connection, and isFinished while it has yet to give that back.
	send       func(context.Context) error
	isFinished bool
	// meter has its running time up to meteredAt.
	meter     Meter
	meteredAt time.Time
	// show is as in SendAside.
	show func(context.Context) error
}

type requestKind int

const (
	query requestKind = iota
	ping
	// probe is a ping that is no part of the session's own turn.
	probe
	quit
	// aside is what a client sends that is no step.
	aside
)

// Query sends SQL, with parameters unless they are nil. The session is connected, and has no request open.
func (s *Session) Query(ctx context.Context, sql string, parameters []string) error {
	if shown := s.shown; shown != nil {
		s.request, s.shown, shown.kind, shown.sql = shown, nil, query, sql
		return nil
	}
	if len(s.stage.ahead) > 0 && SeesLogins(script.WordsOf(sql)) {
		s.stage.DismissAhead(ctx)
	}
	s.begin(query).sql = sql
	s.queries++
	s.stage.PIDSources.Learn(sql)
	return s.withBackend(ctx, func(ctx context.Context) error {
		if err := s.prepareToSend(ctx); err != nil {
			return err
		}
		s.stage.poll.restart()
		if !s.sendDivided(sql, parameters) {
			s.conn.Query(sql, parameters)
		}
		return nil
	})
}

func (s *Session) prepareToSend(ctx context.Context) error {
	err := cmp.Or(s.stage.awaitChecks(ctx), s.setGates(ctx))
	if err == nil && s.isOnStandby {
		err = unlessRefused(s.stage.catchUp(ctx))
	}
	s.request.sentAt, s.request.meteredAt = time.Now(), time.Now()
	return err
}

// Ping is for a session that has a backend. It is answered after everything that the server already had to say.
func (s *Session) Ping() {
	s.begin(ping)
	s.conn.Ping()
}

// Quit ends the connection. The session is busy until its backend has gone.
func (s *Session) Quit() {
	s.begin(quit)
	s.conn.Quit()
}

// Crash ends the backend whatever it is doing. The session is busy until it has gone.
// A pooler keeps a backend that its client was not using.
func (s *Session) Crash(ctx context.Context) error { return s.cut(ctx, protocol.Crashed) }

func (s *Session) cut(ctx context.Context, fatal string) error {
	sparesBackend := s.conn.IsPooled() && (!s.HasBackend() || s.request == nil && !s.InTransaction())
	s.stop, s.place, s.isOvertaken, s.isBackground = script.NoStop, nil, false, false
	s.endWait()
	request := s.begin(quit)
	request.cutBy, request.isCancelled = fatal, true
	if sparesBackend {
		s.conn.Close()
		return nil
	}
	return s.observer().Terminate(ctx, s.conn.PID)
}

func (s *Session) begin(kind requestKind) *request {
	now := time.Now()
	s.request = &request{kind: kind, sentAt: now, meteredAt: now}
	return s.request
}

// Hold keeps the turn open until the session's statement ends, or has waited for patience.
// One that was left in the background is held only until it blocks.
func (s *Session) Hold(patience time.Duration) {
	if s.request != nil && !s.isBackground {
		s.request.heldUntil = time.Now().Add(patience)
	}
	s.isOvertaken, s.isBackground = false, false
}

// Cancel cancels the session's statement, and holds the turn open for its error.
func (s *Session) Cancel(ctx context.Context, patience time.Duration) error {
	s.isBackground = false
	s.Hold(patience)
	isIdle := s.place != nil && (s.request == nil || !s.request.isAtGate)
	s.stop, s.place = script.NoStop, nil
	switch {
	case s.request == nil:
		return nil
	case s.isQueued():
		return s.cut(ctx, "PgBouncer cannot cancel a wait for a server connection, so the connection was closed")
	case isIdle:
		s.cancelHeld()
		return nil
	}
	s.request.isCancelled = true
	return s.cancelBackend(ctx)
}

// cancelBackend goes round a pooler, which would pass the request on in its own time.
func (s *Session) cancelBackend(ctx context.Context) error {
	if s.conn.IsPooled() {
		return s.observer().Cancel(ctx, s.PID())
	}
	return s.conn.Cancel(ctx)
}

// HoldForDisconnect keeps the turn open until the server ends the connection, or for patience.
func (s *Session) HoldForDisconnect(patience time.Duration) {
	s.disconnectDue = time.Now().Add(patience)
}

// signalGrace is how long a waiting backend is given to react to a signal.
const signalGrace = 50 * time.Millisecond

// HoldForSignals keeps the turn open while the other backends react to a signal from this one.
// An idle one answers a ping only if it was not terminated; a waiting one cannot be asked.
func (s *Session) HoldForSignals() {
	if s.stage.pooler != nil {
		s.HoldForDisconnect(signalGrace) // nor can one that the pooler keeps
	}
	for _, other := range s.stage.sessions {
		switch {
		case other == s || !other.HasBackend():
		case other.request == nil:
			other.begin(probe)
			other.isOvertaken = false
			other.conn.Ping()
		default:
			other.request.heldUntil = time.Now().Add(signalGrace)
		}
	}
}

func (s *Session) leaveRunning() {
	if s.request.wait == nil && s.place == nil && !s.isOvertaken {
		if s.isOvertaken = true; !s.IsAside() {
			s.stage.Emit(protocol.Running{Origin: s.Origin()})
		}
	}
}

// Origin is that of the session's events.
func (s *Session) Origin() protocol.Origin { return protocol.Origin{Turn: s.turn, Session: s.Name} }

// PID is 0 while the session has no backend.
func (s *Session) PID() uint32 {
	if s.conn == nil {
		return 0
	}
	return s.conn.PID
}

// Uses reports whether this is the session's connection.
func (s *Session) Uses(conn *wire.Conn) bool { return s.conn == conn }

// IsConnected reports whether the session has a connection.
func (s *Session) IsConnected() bool { return s.conn != nil }

// InTransaction reports whether it has a transaction open.
func (s *Session) InTransaction() bool { return s.conn != nil && s.transaction != 'I' }

// IsAborted reports whether its transaction has failed, and refuses all until it is ended.
func (s *Session) IsAborted() bool { return s.conn != nil && s.transaction == 'E' }

// HasRequest reports whether the backend has yet to finish what it was last sent.
func (s *Session) HasRequest() bool { return s.request != nil }

// IsBusy reports whether the session is in the middle of a turn.
func (s *Session) IsBusy() bool { return s.request != nil || s.place != nil || s.lane.HasMore() }

// IsRunning reports whether it is busy, and neither paused nor known to wait.
func (s *Session) IsRunning() bool { return s.IsBusy() && s.Wait() == nil && s.place == nil }

// Wait is what blocks the session, or nil.
func (s *Session) Wait() *protocol.Wait {
	if s.request == nil {
		return nil
	}
	return s.request.wait
}

func (s *Session) state() protocol.SessionState {
	state := protocol.SessionState{Name: s.Name, PID: s.PID(), Database: s.Database, State: "idle", Transaction: "none", Wait: s.Wait()}
	state.Server = s.stage.servers[s.PID()]
	switch {
	case s.conn == nil:
		if s.hasDialed {
			state.State = "disconnected"
		}
		return state
	case state.Wait != nil:
		state.State = "waiting"
	case s.place != nil:
		state.State, state.Place = "paused", s.place
	case s.IsBusy():
		state.State = "running"
	}
	switch s.transaction {
	case 'T':
		state.Transaction = "open"
	case 'E':
		state.Transaction = "aborted"
	}
	return state
}

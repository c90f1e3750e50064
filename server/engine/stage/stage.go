// Package stage is the engine: it runs named sessions on a sandbox, and reports what they do,
// wait for and hold as one stream of events. It does not know where their statements come from.
package stage

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"lockstep/server/format/script"
	"lockstep/server/postgres/observe"
	"lockstep/server/postgres/sandbox"
	"lockstep/server/postgres/wire"
	"lockstep/server/protocol"
)

// Lane is whatever sends a session its statements: a script, a person, a schedule.
// The stage calls it on the goroutine that owns the stage.
type Lane interface {
	// Receive takes a message of the session's backend, with its origin filled in. The lane emits what is to be shown.
	Receive(ctx context.Context, message wire.Message) error
	// HasMore reports whether the lane has more of its turn to send.
	HasMore() bool
	// Proceed sends more. The stage calls it when that races with nobody.
	Proceed(ctx context.Context) error
}

// Options say what a stage reports.
type Options struct {
	// Emit gets every event, on the goroutine that owns the stage.
	Emit func(protocol.Frame)
	// WatchLocks adds Sessions and Locks events, at the cost of a query per step.
	WatchLocks bool
	// WatchTables adds Tables events.
	WatchTables bool
	// Isolation, if set, is the sessions' default isolation level.
	Isolation string
	// IsVerbatim lifts the limits on rows and notices, and adds no wait from the server's log.
	IsVerbatim bool
	// Pooler, if set, stands before the primary's main database and these further ones.
	Pooler    *protocol.Pooler
	Databases []string
	// Standby are the sessions that connect to the sandbox's standby.
	Standby []string
	// Direct is a session that goes round the pooler, and to the standby once that is promoted.
	Direct string
}

// Stage belongs to one goroutine. That goroutine begins a turn, and then calls Advance whenever News fires.
type Stage struct {
	*observe.Observer
	// PIDSources learns from what the sessions send. Whoever runs other SQL, such as a setup, tells it of that.
	PIDSources script.PIDSources

	options  Options
	box      *sandbox.Sandbox
	inbox    *wire.Inbox
	sessions []*Session
	// ahead are the connections that were opened for sessions which have not needed them yet.
	ahead []earlyConn
	// names keeps the process ids of closed connections too.
	names map[uint32]string
	// standby watches the sandbox's standby, if it has one.
	standby *observe.Observer
	pooling

	turns int
	// turnAt is when the last turn began, and isBackground whether it leaves running what it sets off.
	turnAt       time.Time
	isBackground bool
	waits        int
	pace         Pace
	poll         poll

	heartbeatAt time.Time
	disk        sandbox.DiskMeter
	work        sandbox.WorkMeter
	outputBytes int
	published   published
}

// Pace is how far the sessions had come to rest when Advance last looked. Each value implies those before it.
type Pace int

const (
	// Busy means that a statement is under way.
	Busy Pace = iota
	// Still means that each running statement sleeps, or has run for Grace.
	Still
	// Quiet means that what the last turn set off has ended or waits. Earlier statements may still run.
	Quiet
	// Settled means that only statements of \background steps still run.
	Settled
	// Idle means that every session is idle or waits.
	Idle
)

// ErrServerStopped means that the sandbox is gone, and the stage with it.
var ErrServerStopped = errors.New("the PostgreSQL server stopped")

// New sets a stage on box, which is as new. The caller closes the stage, and then box.
func New(ctx context.Context, box *sandbox.Sandbox, options Options) (s *Stage, err error) {
	s = &Stage{options: options, box: box, inbox: wire.NewInbox(), names: map[uint32]string{}, pace: Idle}
	s.servers = map[uint32]int{}
	for _, prepare := range []func(context.Context) error{s.watchPrimary, s.watchStandby, s.startPooler} {
		if err := prepare(ctx); err != nil {
			return nil, err
		}
	}
	if !box.IsBorrowed {
		s.NoteNoTables()
	}
	s.poll.timer = time.AfterFunc(time.Hour, s.inbox.Wake)
	s.poll.timer.Stop()
	box.OnCheck(s.inbox.Wake)
	return s, nil
}

// Close ends every connection, and the pooler.
func (s *Stage) Close() {
	s.poll.timer.Stop()
	for _, session := range s.sessions {
		if session.conn != nil {
			session.conn.Close()
		}
	}
	for _, early := range s.ahead {
		early.Close()
	}
	s.stopPooler()
}

// Add makes a session, which has no connection yet.
func (s *Stage) Add(name string, lane Lane) *Session {
	session := &Session{Name: name, Database: sandbox.Database, stage: s, lane: lane}
	s.sessions = append(s.sessions, session)
	return session
}

// News fires when Advance may have something to do.
func (s *Stage) News() <-chan struct{} { return s.inbox.News() }

// Pace says what Advance last found.
func (s *Stage) Pace() Pace { return s.pace }

// IsRecovering reports whether a session has shown an error, and is about to be ready again.
func (s *Stage) IsRecovering() bool {
	return slices.ContainsFunc(s.sessions, func(session *Session) bool { return session.request != nil && session.request.hasFailed })
}

// Overtake lets what runs now go on by itself, so that it does not hold up the next turn.
func (s *Stage) Overtake() {
	for _, session := range s.sessions {
		session.disconnectDue = time.Time{}
		if request := session.request; request != nil {
			request.heldUntil = time.Time{}
			session.leaveRunning()
		}
	}
}

// BeginTurn announces a step. A session that waits or runs stays in its earlier turn.
func (s *Stage) BeginTurn(session *Session, statement protocol.Statement, isBackground bool) {
	s.turns++
	s.turnAt, s.isBackground = time.Now(), isBackground
	s.Unsettle()
	if !session.IsBusy() || session.place != nil {
		session.turn, session.rank, session.isOvertaken, session.isBackground = s.turns, 0, false, false
	}
	session.hasUsedCursor = session.hasUsedCursor && session.InTransaction() || usesCursor.MatchString(statement.SQL)
	statement.Origin = protocol.Origin{Turn: s.turns, Session: session.Name}
	s.Emit(statement)
}

// Unsettle makes the next Advance look at the sessions.
func (s *Stage) Unsettle() {
	s.pace = Busy
	s.poll.restart()
}

// Emit reports an event.
func (s *Stage) Emit(event protocol.Frame) {
	s.outputBytes += sizeOf(event)
	s.options.Emit(event)
}

// Await calls Advance until isOver.
func (s *Stage) Await(ctx context.Context, isOver func() bool) error {
	for {
		if err := s.Advance(ctx); err != nil || isOver() {
			return err
		}
		select {
		case <-s.News():
		case <-s.box.Stopped():
			return ErrServerStopped
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// Doings says what each session is doing, and each of the other backends that is named.
func (s *Stage) Doings(ctx context.Context, others map[uint32]string) []string {
	names := map[uint32]string{}
	maps.Copy(names, others)
	for _, session := range s.sessions {
		names[session.PID()] = session.Name
	}
	var doings []string
	for _, observer := range s.observers() {
		doings = append(doings, observer.Doings(ctx, names)...)
	}
	return doings
}

// AdvanceClock moves the time that SQL reads. The sandbox has gates.
func (s *Stage) AdvanceClock(by time.Duration) error { return s.box.AdvanceClock(by) }

// Wake fires News. Any goroutine may call it.
func (s *Stage) Wake() { s.inbox.Wake() }

// nameOf names a pooler's server connection by the session that has it now, if one does.
func (s *Stage) nameOf(pid uint32) string {
	for _, session := range s.sessions {
		if pid != 0 && session.PID() == pid {
			return session.Name
		}
	}
	switch name := s.names[pid]; {
	case name != "":
		return name
	case pid == 0:
		return protocol.PreparedTransaction
	}
	return "another connection"
}

// busySessions are those whose backends are at work, or blocked.
func (s *Stage) busySessions() []*Session {
	return slices.DeleteFunc(slices.Clone(s.sessions), func(session *Session) bool {
		request := session.request
		return request == nil || session.place != nil && !request.isAtGate && !time.Now().Before(request.heldUntil)
	})
}

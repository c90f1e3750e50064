package stage

import (
	"context"
	"errors"
	"slices"
	"time"

	"lockstep/server/postgres/observe"
	"lockstep/server/postgres/pooler"
	"lockstep/server/postgres/wire"
	"lockstep/server/protocol"
)

// Behind a pooler, a session asks for a server connection before it sends a statement, and so always knows its backend.

// restDeadline is how long the pooler may keep a turn open by itself.
const restDeadline = 30 * time.Second

var errRestless = errors.New("PgBouncer no longer agrees with Lockstep about who has a server connection; start over")

var freeServer = protocol.Target{ID: "pool", Kind: "pool", Name: "pool", Label: protocol.FreeServer}

// pooling is what a stage knows of its pooler.
type pooling struct {
	// pooler is nil if there is none.
	pooler *pooler.Pooler
	// servers numbers its server connections by their process ids, closed ones too.
	servers map[uint32]int
	// restlessSince is zero while it is at rest.
	restlessSince time.Time
}

func (s *Stage) startPooler(ctx context.Context) (err error) {
	if s.options.Pooler != nil {
		options := pooler.Options{Pooler: *s.options.Pooler, Databases: s.options.Databases, Settings: s.settings()}
		s.pooler, err = pooler.Start(ctx, s.box, options)
	}
	return err
}

func (s *Stage) stopPooler() {
	if s.pooler == nil {
		return
	}
	var busy []uint32
	for _, session := range s.busySessions() {
		busy = append(busy, session.PID())
	}
	s.pooler.Close(busy...)
	s.pooler = nil
}

// HasBackend is false for a session with no connection, and for a pooler's client between two server connections.
func (s *Session) HasBackend() bool { return s.PID() != 0 }

func (s *Session) isQueued() bool { return s.request != nil && s.request.send != nil }

// withBackend calls send for the request that has begun, at once or when the pooler has a server connection for it.
func (s *Session) withBackend(ctx context.Context, send func(context.Context) error) error {
	if s.HasBackend() {
		s.reportServer(true)
		return send(ctx)
	}
	s.request.send = send
	s.conn.Link()
	return nil
}

// link passes over a repeat, which a session that keeps its server connection may get.
func (s *Session) link(ctx context.Context, linked wire.Linked) error {
	if !s.isQueued() {
		return nil
	}
	s.conn.PID, s.stage.names[linked.PID], s.stage.servers[linked.PID] = linked.PID, protocol.ServerName(linked.Server), linked.Server
	s.endWait()
	s.reportServer(false)
	send := s.request.send
	s.request.send, s.request.wait = nil, nil
	return s.conn.Begin(ctx, send)
}

// reportServer leaves out what the turn has shown already.
func (s *Session) reportServer(isKept bool) {
	served := protocol.Served{Origin: s.Origin(), Server: s.stage.servers[s.PID()], IsKept: isKept}
	if served.Server != 0 && !s.IsAside() && (served.Origin != s.served.Origin || served.Server != s.served.Server) {
		s.served = served
		s.stage.Emit(served)
	}
}

// releaseOne gives back the server connection of a session that has finished with it, and reports whether there was one.
func (s *Stage) releaseOne(ctx context.Context) (bool, error) {
	for _, session := range s.byRank() {
		if request := session.request; request != nil && request.isFinished {
			request.isFinished = false
			err := s.SetGates(ctx, session.PID(), false)
			session.conn.Release()
			return true, err
		}
	}
	return false, nil
}

// isPoolerAtRest follows a look. If so, what the still backends have sent is in the inbox.
func (s *Stage) isPoolerAtRest(ctx context.Context, seen observe.Sight) (bool, error) {
	if s.pooler == nil {
		return true, nil
	}
	var known pooler.Clients
	var still []*wire.Conn
	for _, session := range s.sessions {
		switch {
		case session.conn == nil || !session.conn.IsPooled():
			continue
		case session.isQueued():
			known.Queued++
		case session.HasBackend():
			known.Linked++
		}
		if seen[session.PID()].IsStill() {
			still = append(still, session.conn)
		} else if session.HasRequest() {
			known.Running = append(known.Running, session.PID())
		}
	}
	isAtRest, err := s.pooler.IsAtRest(ctx, known)
	switch {
	case err != nil:
		return false, err
	case isAtRest && !slices.ContainsFunc(still, func(conn *wire.Conn) bool { return !conn.IsDrained() }):
		s.restlessSince = time.Time{}
		return true, nil
	case s.restlessSince.IsZero():
		s.restlessSince = time.Now()
	case time.Since(s.restlessSince) > restDeadline:
		return false, errRestless
	}
	return false, nil
}

// Backends are those of the sessions, and the pooler's that no session has now.
func (s *Stage) Backends() (pids []uint32) {
	if s.pooler != nil {
		pids = s.pooler.Backends()
	}
	for _, session := range s.sessions {
		pids = append(pids, session.PID())
	}
	return pids
}

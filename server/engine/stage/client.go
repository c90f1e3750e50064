package stage

import (
	"context"
	"maps"
	"slices"

	"lockstep/server/format/script"
	"lockstep/server/postgres/sandbox"
	"lockstep/server/postgres/wire"
	"lockstep/server/protocol"
)

// A session's connection may be that of a real client, whose messages are sent in place of the lane's queries.

// Dial opens a backend for a client. Nothing is heard of it until a session adopts it. Any goroutine may call it.
func (s *Stage) Dial(ctx context.Context, settings map[string]string, peer wire.Peer) (*wire.Conn, map[string]string, error) {
	config, err := s.configFor(s.box, sandbox.Database, Caller{}, s.options.Pooler != nil)
	if err != nil {
		return nil, nil, err
	}
	maps.Copy(config.RuntimeParams, settings)
	conn, reported, err := wire.DialFor(ctx, config, s.inbox, peer)
	if err == nil && s.options.Pooler != nil {
		conn.Pooled()
	}
	return conn, reported, err
}

// Adopt gives a session that has no connection one from Dial.
func (s *Session) Adopt(conn *wire.Conn) {
	s.conn, s.hasDialed, s.isOnStandby = conn, true, false
	s.noteLogin(sandbox.Database)
	s.stage.Unsettle()
}

// Disown takes the connection from a session that has no request.
func (s *Session) Disown() { s.conn = nil }

// Remove forgets a session that has no connection.
func (s *Stage) Remove(session *Session) {
	s.sessions = slices.DeleteFunc(s.sessions, func(other *Session) bool { return other == session })
}

// SendAside sends a client's request that is no step, such as a Parse. If it waits or fails after all, show is called,
// unless it is nil. That begins a turn with one query, which the request then stands for.
func (s *Session) SendAside(ctx context.Context, show func(context.Context) error) error {
	s.StopAt(script.NoStop)
	s.begin(aside).show = show
	s.isOvertaken, s.isBackground = false, false
	s.stage.Unsettle()
	return s.withBackend(ctx, func(ctx context.Context) error {
		err := s.setGates(ctx)
		s.conn.Ping()
		return err
	})
}

// IsAside reports whether the session is busy with what is no step.
func (s *Session) IsAside() bool { return s.request != nil && s.request.kind == aside }

// IsLeaving reports whether the session's backend has been asked to go.
func (s *Session) IsLeaving() bool { return s.request != nil && s.request.kind == quit }

func (s *Session) showAside(ctx context.Context) error {
	if !s.IsAside() || s.request.show == nil {
		return nil
	}
	s.shown, s.request = s.request, nil
	return s.shown.show(ctx)
}

// hearsAside reports whether the message is for nobody but the client.
func (s *Session) hearsAside(message wire.Message) bool {
	switch m := message.(type) {
	case protocol.Result, protocol.Echo:
		return s.IsAside()
	case protocol.Error:
		return s.IsAside() && m.Severity == "ERROR"
	}
	return false
}

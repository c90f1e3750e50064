package httpd

import (
	"context"
	"errors"

	"lockstep/server/httpd/monitor"
	"lockstep/server/live"
	"lockstep/server/protocol"
	"lockstep/server/room"
)

// memberSocket is the socket of a learner, a trainer or a projector.
type memberSocket struct {
	socket
	room    *room.Room
	visitor room.Visitor
	peer    room.Peer
}

// asMember turns away whoever has no cookie of the room.
func (s *Server) asMember(handle func(context.Context, memberSocket) error) socketHandler {
	return func(ctx context.Context, on socket) error {
		v, err := s.findRoom(on.request)
		if err != nil {
			return err
		}
		m := memberSocket{socket: on, room: v.Room, visitor: v.learner}
		dismiss := func(reason string) { on.end(room.Refusal(reason)) }
		m.peer = room.Peer{Address: s.clientOf(on.request), Send: on.sendFrame, Dismiss: dismiss}
		switch role := on.request.FormValue("as"); {
		case role != "" && !v.isTrainer:
			return errNotTrainer
		case role != "":
			m.visitor = v.trainer
			m.visitor.IsProjector = role == "projector"
		case !v.isLearner:
			return errors.New("you have no seat in this room; join it first")
		}
		return handle(ctx, m)
	}
}

func (on socket) forEachOp(ctx context.Context, do func(protocol.Op)) error {
	for {
		select {
		case op := <-on.ops:
			do(op)
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func listenToRoom(ctx context.Context, m memberSocket) error {
	leave, err := m.room.Listen(m.visitor, m.peer)
	if err != nil {
		return err
	}
	defer leave()
	return m.forEachOp(ctx, func(op protocol.Op) { m.sendFrame(m.room.Do(m.visitor, op.Text)) })
}

func watchRun(ctx context.Context, m memberSocket) error {
	watcher, err := m.room.Watch(m.visitor, m.request.PathValue("run"), m.peer)
	if err != nil {
		return err
	}
	defer watcher.Leave()
	return m.forEachOp(ctx, watcher.Do)
}

// exploreInRoom searches the room's scenario. The server itself tells the room who has passed a challenge.
func (s *Server) exploreInRoom(ctx context.Context, m memberSocket) error {
	subject := m.room.CurrentSubject()
	options := live.Options{IsFixed: true, Send: m.send, OnCheck: func(check protocol.Check) {
		_ = m.room.NoteCheck(m.visitor, subject, check) // the learner is told their verdict even so
	}}
	options.Scenario, _ = s.findSubject(subject)
	return s.withSlot(monitor.Search, s.searches.Explore)(ctx, m.peer.Address, options, m.ops)
}

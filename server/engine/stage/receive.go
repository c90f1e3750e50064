package stage

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strconv"
	"time"

	"lockstep/server/postgres/wire"
	"lockstep/server/protocol"
)

// Receive hands the lanes what their backends have said, and reports whether there was anything.
func (s *Stage) Receive(ctx context.Context) (bool, error) {
	deliveries := s.take()
	for _, blocker := range s.releasers(deliveries) {
		deliveries = s.hearFirst(ctx, blocker, deliveries)
	}
	for _, delivery := range deliveries {
		session := s.senderOf(delivery)
		if _, isClosed := delivery.Message.(wire.Closed); !isClosed && session.request != nil && session.request.cutBy != "" {
			continue
		}
		if err := session.receive(ctx, delivery.Message); err != nil {
			return true, err
		}
	}
	return len(deliveries) > 0, nil
}

// take passes over the messages of a client that is no session.
func (s *Stage) take() []wire.Delivery {
	deliveries := s.inbox.Take()
	for _, delivery := range deliveries {
		s.forgetAhead(delivery.From)
	}
	return slices.DeleteFunc(deliveries, func(delivery wire.Delivery) bool { return s.senderOf(delivery) == nil })
}

func (s *Stage) senderOf(delivery wire.Delivery) *Session {
	for _, session := range s.sessions {
		if session.conn == delivery.From {
			return session
		}
	}
	return nil
}

func (s *Session) receive(ctx context.Context, message wire.Message) error {
	if failure, isError := message.(protocol.Error); isError && failure.Severity == "ERROR" {
		if err := s.showAside(ctx); err != nil {
			return err
		}
	}
	if s.hearsAside(message) {
		return nil
	}
	switch m := message.(type) {
	case wire.Gate:
		return s.reachGate(ctx, m)
	case wire.Linked:
		return s.link(ctx, m)
	case wire.Finished:
		if s.request != nil {
			s.request.isFinished = true
		}
		return nil
	case wire.Flushed:
		return s.reachHold(ctx)
	case protocol.Result:
		if s.request != nil && s.request.isHeld {
			s.request.result = &m
			return nil
		}
		s.endWait()
		m.Origin = s.Origin()
		s.namePIDs(&m)
		message = m
	case protocol.Echo:
		s.endWait()
		m.Origin = s.Origin()
		message = m
	case protocol.Error:
		if err := s.reportMissedWait(ctx, m); err != nil {
			return err
		}
		s.endWait()
		s.noteFailure()
		message = s.locate(m)
	case protocol.Notice:
		m.Origin = s.Origin()
		message = m
	case protocol.Notification:
		m.Session, m.Sender = s.Name, s.stage.nameOf(m.SenderPID)
		message = m
	case wire.Ready:
		if request := s.request; request != nil && request.result != nil {
			if err := s.receive(ctx, *request.result); err != nil {
				return err
			}
		}
		s.transaction, s.request = m, nil
	case wire.Closed:
		if err := s.close(ctx, m.Fatal); err != nil {
			return err
		}
	}
	return s.lane.Receive(ctx, message)
}

// noteFailure also ends a query in pieces, since the backend now passes over everything up to a Sync.
func (s *Session) noteFailure() {
	request := s.request
	if request == nil {
		return
	}
	request.hasFailed, request.result, request.gate, request.isAtGate = true, nil, nil, false
	if request.isHeld {
		s.sync()
	}
}

// endWait also ends a pause that nobody has asked to end, as a timeout does.
func (s *Session) endWait() {
	if s.place != nil && s.request != nil {
		s.place, s.request.reportedAt = nil, time.Now()
	}
	if request := s.request; request != nil && !request.reportedAt.IsZero() {
		s.stage.Emit(protocol.Resumed{Origin: s.Origin(), WaitedMS: time.Since(request.reportedAt).Milliseconds()})
		request.reportedAt, request.wait = time.Time{}, nil
	}
}

// close gives the lane a FATAL first, unless the session asked to go.
func (s *Session) close(ctx context.Context, fatal *protocol.Error) (err error) {
	if s.request != nil && s.request.kind == probe {
		s.request = nil
	}
	if s.request != nil && s.request.cutBy != "" {
		fatal = &protocol.Error{Report: protocol.Report{Severity: "FATAL", Message: s.request.cutBy}}
	}
	if fatal == nil && (s.request == nil || s.request.kind != quit) {
		fatal = &protocol.Error{Report: protocol.Report{Severity: "FATAL", Message: "the connection was lost"}}
	}
	if fatal != nil {
		err = s.receive(ctx, *fatal)
	}
	err = cmp.Or(err, s.observer().SetGates(ctx, s.conn.PID, false))
	s.conn.Close()
	s.conn, s.request, s.disconnectDue = nil, nil, time.Time{}
	return err
}

const deadlockCode = "40P01"

// PostgreSQL gives the cycle of a deadlock only in the words of its DETAIL.
var deadlockProcess = regexp.MustCompile(`(?m)^Process (\d+) waits for `)

// locate says which turn, which query and which sessions an error is about.
func (s *Session) locate(failure protocol.Error) protocol.Error {
	failure.Origin = s.Origin()
	if s.request == nil || s.IsAside() {
		failure.Turn = 0
	} else if failure.Position > 0 {
		failure.Query = cmp.Or(failure.Query, s.request.sql)
	}
	if failure.Code == deadlockCode {
		for _, match := range deadlockProcess.FindAllStringSubmatch(failure.Detail, -1) {
			pid, _ := strconv.ParseUint(match[1], 10, 32)
			failure.Cycle = append(failure.Cycle, s.stage.nameOf(uint32(pid)))
		}
	}
	return failure
}

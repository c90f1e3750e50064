package stage

import (
	"cmp"
	"context"
	"slices"
	"time"

	"lockstep/server/postgres/observe"
	"lockstep/server/protocol"
)

// Advance deals with whatever has happened, without waiting for any session.
// An error means that the stage is broken.
func (s *Stage) Advance(ctx context.Context) error { return s.blame(ctx, s.advance(ctx)) }

func (s *Stage) advance(ctx context.Context) error {
	for {
		if err := s.enforceLimits(ctx); err != nil {
			return err
		}
		received, err := s.Receive(ctx)
		if err != nil || !received && s.pace == Idle && !s.isHeartbeatDue() {
			return err
		}
		view, err := s.findWaits(ctx)
		if observe.IsRefusal(err) {
			view = sight{} // a session has locked a catalog; ask again later
		} else if err != nil {
			return err
		}
		s.pace = Busy
		// What a backend sent before it blocked is in the inbox by now, and comes first.
		if received, err := s.Receive(ctx); err != nil {
			return err
		} else if received {
			continue
		}
		if view.pace >= Still {
			if hasReleased, err := s.releaseOne(ctx); err != nil {
				return err
			} else if hasReleased {
				continue
			}
		}
		if view.pace == Still && s.isBackground {
			view.pace = s.leaveInBackground()
		}
		if view.pace >= Quiet {
			if err := s.reportWaits(ctx); err != nil {
				return err
			}
		}
		if next := s.nextToProceed(view.pace >= Quiet); next != nil {
			if err := next.lane.Proceed(ctx); err != nil {
				return err
			}
			continue
		}
		s.pace = view.pace
		if s.pace >= Quiet {
			s.isBackground = false
		}
		if s.pace == Idle {
			s.scheduleHeartbeat()
		} else {
			s.poll.timer.Reset(time.Until(s.poll.due))
		}
		return cmp.Or(s.publish(ctx, view), s.CheckOutput())
	}
}

// blame names the cause of a failed connection.
func (s *Stage) blame(ctx context.Context, err error) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case s.box.Observer.IsClosed(), s.standby != nil && s.box.Standby.Observer.IsClosed():
		return ErrServerStopped
	}
	return err
}

// leaveInBackground ends a \background step.
func (s *Stage) leaveInBackground() Pace {
	s.Overtake()
	for _, session := range s.busySessions() {
		session.isBackground = session.isBackground || session.isOvertaken
	}
	return Settled
}

func (s *Stage) reportWaits(ctx context.Context) error {
	for _, session := range s.byRank() {
		if session.Wait() != nil {
			if err := session.showAside(ctx); err != nil {
				return err
			}
		}
		switch request := session.request; {
		case request == nil, request.kind == aside:
		case request.isAtGate && session.place == nil:
			session.pause(*cmp.Or(request.gate, &protocol.Place{Kind: protocol.AtRow, Text: "inside its statement"}))
		case request.wait != nil && request.reportedAt.IsZero():
			session.reportWait()
		}
	}
	return nil
}

func (s *Session) reportWait() {
	s.stage.waits++
	s.rank, s.request.reportedAt, s.request.hasWaited = s.stage.waits, time.Now(), true
	s.stage.Emit(protocol.Waiting{Origin: s.Origin(), Wait: *s.request.wait})
}

// reportMissedWait comes before an error. On a busy machine a timeout can end a wait that nobody has looked at yet.
func (s *Session) reportMissedWait(ctx context.Context, failure protocol.Error) error {
	request := s.request
	isUnreported := request != nil && request.kind == query && !request.hasWaited && !request.isCancelled && s.place == nil
	if !isUnreported || !failure.IsTimeout() || !s.stage.readsLog() || s.stage.options.IsVerbatim {
		return nil
	}
	wait, err := s.observer().MissedWait(ctx, s.PID(), request.sentAt)
	if wait != nil {
		request.wait = wait
		s.reportWait()
	}
	return unlessRefused(err)
}

// nextToProceed picks a session that has more of its turn to send. They go one at a time,
// and only when all is quiet, so that their statements do not race.
func (s *Stage) nextToProceed(isQuiet bool) *Session {
	for _, session := range s.byRank() {
		if session.request == nil && session.place == nil && session.lane.HasMore() && (isQuiet || session.isOvertaken) {
			return session
		}
	}
	return nil
}

func (s *Stage) byRank() []*Session {
	return slices.SortedStableFunc(slices.Values(s.sessions), func(a, b *Session) int { return cmp.Compare(a.rank, b.rank) })
}

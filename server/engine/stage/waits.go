package stage

import (
	"context"
	"slices"
	"time"

	"lockstep/server/postgres/observe"
	"lockstep/server/postgres/wire"
)

// A DEFERRABLE wait and a sleep announce themselves nowhere, so a silent statement is asked about after
// firstPoll, and then ever more rarely. A poll only asks: PostgreSQL decides who waits.
const (
	firstPoll   = 20 * time.Millisecond
	slowestPoll = 250 * time.Millisecond
	// promptPoll is for an answer that is certain to be there in a moment.
	promptPoll = 200 * time.Microsecond
	// Grace is how long a statement runs before it counts as a long one, which a later step may overtake.
	Grace = 150 * time.Millisecond
	// checkSlack is how late a deadlock check may run.
	checkSlack = 100 * time.Millisecond
)

type poll struct {
	timer    *time.Timer
	due      time.Time
	interval time.Duration
}

func (p *poll) restart() {
	p.interval = firstPoll
	p.due = time.Now().Add(firstPoll)
}

func (p *poll) slowDown() {
	p.interval = min(max(p.interval*2, firstPoll), slowestPoll)
	p.due = time.Now().Add(p.interval)
}

// Look asks which backends are still, whether or not their deadlock checks have run.
func (s *Stage) Look(ctx context.Context) (observe.Sight, error) {
	var conns []*wire.Conn
	for _, session := range s.busySessions() {
		conns = append(conns, session.conn)
	}
	if len(conns) == 0 {
		return nil, nil
	}
	seen, isUnsure, err := s.Observer.Look(ctx, conns)
	if isUnsure {
		s.poll.due = time.Now().Add(promptPoll)
	}
	return seen, s.blame(ctx, err)
}

// sight is what one look at the server found.
type sight struct {
	pace Pace
	// wasPoll is true when a statement has been silent for a while.
	wasPoll bool
	// locks is nil if there was no need to read them.
	locks *observe.LockTable
}

// findWaits notes what blocks each session. A wait counts only if its deadlock check was logged
// before we asked, so the session that later closes a cycle is the only one left to find it.
func (s *Stage) findWaits(ctx context.Context) (sight, error) {
	now, busy := time.Now(), s.busySessions()
	view := sight{pace: Idle, wasPoll: now.After(s.poll.due)}
	if view.wasPoll {
		s.poll.slowDown()
	}
	if !view.wasPoll && slices.ContainsFunc(busy, s.needsNoLook) {
		return sight{}, nil
	}
	seen, err := s.Look(ctx)
	if err != nil {
		return view, err
	}
	for _, session := range busy {
		if err := s.noteWait(ctx, session, seen, &view); err != nil {
			return view, err
		}
		view.pace = min(view.pace, s.paceOf(session, seen[session.conn.PID], now))
	}
	if slices.ContainsFunc(s.sessions, func(session *Session) bool { return session.conn != nil && now.Before(session.disconnectDue) }) {
		view.pace = min(view.pace, Still)
	}
	return view, nil
}

// needsNoLook reports whether the session is certain to keep the turn open.
func (s *Stage) needsNoLook(session *Session) bool {
	request := session.request
	mayWait := request.wait != nil || request.gate != nil || session.place != nil ||
		!s.box.CheckedAt(session.conn.PID).Before(request.sentAt) || !s.readsLog()
	return !session.isOvertaken && (!mayWait || time.Now().Before(request.heldUntil))
}

func (s *Stage) paceOf(session *Session, activity observe.Activity, now time.Time) Pace {
	request := session.request
	isBlocked := request.wait != nil || request.isAtGate || session.place != nil
	switch {
	case request.isAtGate && session.place == nil:
		return Idle // even in a \wait, which the pause ends
	case isBlocked && now.Before(request.heldUntil):
		return Still
	case isBlocked:
		session.isOvertaken = false
		return Idle
	case session.isOvertaken && session.isBackground:
		return Settled
	case session.isOvertaken:
		return Quiet
	case activity.IsAsleep || min(now.Sub(request.sentAt), now.Sub(s.turnAt)) > Grace:
		return Still
	}
	return Busy
}

func (s *Stage) noteWait(ctx context.Context, session *Session, seen observe.Sight, view *sight) (err error) {
	request, activity := session.request, seen[session.conn.PID]
	wasAtGate := request.isAtGate
	if request.isAtGate = s.IsAtGate(activity) && !request.isCancelled; request.isAtGate {
		request.wait = nil
		return nil
	}
	if wasAtGate && session.place != nil {
		session.endWait()
	}
	if activity.AwaitsPin && request.kind != quit {
		request.wait, err = s.pinWait(ctx, session, seen)
		return err
	}
	request.pin = pinWatch{}
	counts := activity.IsChecked && !s.IsAtGate(activity)
	if !s.readsLog() {
		// PostgreSQL is about to end a cycle.
		counts = !activity.Since.IsZero() && !slices.Contains(seen.Upstream(activity.PID), activity.PID)
	}
	if request.kind == quit || !counts && !activity.AwaitsSnapshot {
		request.wait = nil
		return nil
	}
	isKnown := request.wait != nil && activity.Equals(request.activity)
	if isKnown && !s.options.WatchLocks {
		return nil
	}
	if view.locks == nil {
		if view.locks, err = s.ReadLocks(ctx); err != nil {
			return err
		}
	}
	if !isKnown {
		request.activity, request.waitSeen = activity, time.Now()
	}
	request.wait = s.DescribeWait(ctx, view.locks, activity)
	return nil
}

func (s *Stage) readsLog() bool { return s.box.UnloggedCheckAfter == 0 }

// awaitChecks is for a server whose log we cannot read. There a wait counts as soon as it is seen,
// and the next statement is held until its check is due. So the session that closes a cycle still finds it.
func (s *Stage) awaitChecks(ctx context.Context) error {
	for _, session := range s.sessions {
		if s.readsLog() || session.Wait() == nil {
			continue
		}
		select {
		case <-time.After(time.Until(session.request.waitSeen.Add(s.box.UnloggedCheckAfter + checkSlack))):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

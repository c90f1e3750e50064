package stage

import (
	"context"
	"maps"
	"slices"
	"time"

	"lockstep/server/postgres/observe"
	"lockstep/server/postgres/wire"
	"lockstep/server/protocol"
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
	all := observe.Sight{}
	for _, observer := range s.observers() {
		var conns []*wire.Conn
		for _, session := range s.busySessions() {
			if session.HasBackend() && session.observer() == observer {
				conns = append(conns, session.conn)
			}
		}
		if len(conns) == 0 {
			continue
		}
		seen, isUnsure, err := observer.Look(ctx, conns)
		if err != nil {
			return nil, s.blame(ctx, err)
		}
		maps.Copy(all, seen)
		if isUnsure {
			s.poll.due = time.Now().Add(promptPoll)
		}
	}
	return all, nil
}

// sight is what one look at the server found.
type sight struct {
	pace Pace
	// wasPoll is true when a statement has been silent for a while.
	wasPoll bool
	// locks has those of each server for which there was a need to read them.
	locks map[*observe.Observer]*observe.LockTable
}

func (v *sight) locksOf(ctx context.Context, observer *observe.Observer) (*observe.LockTable, error) {
	if v.locks[observer] != nil {
		return v.locks[observer], nil
	}
	table, err := observer.ReadLocks(ctx)
	if v.locks == nil {
		v.locks = map[*observe.Observer]*observe.LockTable{}
	}
	v.locks[observer] = table
	return table, err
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
	if err := s.catchUp(ctx); err != nil {
		return view, err
	}
	seen, err := s.Look(ctx)
	if err != nil {
		return view, err
	}
	if isAtRest, err := s.isPoolerAtRest(ctx, seen); !isAtRest {
		s.poll.due = time.Now().Add(min(promptPoll+time.Since(s.restlessSince)/10, slowestPoll))
		return sight{}, err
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
	mayWait := request.wait != nil || request.gate != nil || session.place != nil || session.isQueued() || request.isFinished ||
		!session.box().CheckedAt(session.conn.PID).Before(request.sentAt) || !s.readsLog()
	return !session.isOvertaken && (!mayWait || !request.isFinished && time.Now().Before(request.heldUntil))
}

func (s *Stage) paceOf(session *Session, activity observe.Activity, now time.Time) Pace {
	request := session.request
	isBlocked := request.wait != nil || request.isAtGate || session.place != nil
	switch {
	case request.isAtGate && session.place == nil, request.isFinished:
		return Idle // even in a \wait, which either ends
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
	request, activity, observer := session.request, seen[session.conn.PID], session.observer()
	switch {
	case session.isQueued():
		request.wait = &protocol.Wait{Blockers: []string{protocol.FreeServer}, Lock: freeServer}
		return nil
	case activity.AwaitsStandby && request.kind != quit:
		request.wait = &protocol.Wait{Blockers: []string{protocol.TheStandby}, Lock: theStandby}
		return nil
	}
	wasAtGate := request.isAtGate
	if request.isAtGate = observer.IsAtGate(activity) && !request.isCancelled; request.isAtGate {
		request.wait = nil
		return nil
	}
	if wasAtGate && session.place != nil {
		session.endWait()
	}
	// A wait whose blockers were named is over once they are not.
	if (activity.AwaitsPin || activity.HidesBlockers && !request.activity.AwaitsSnapshot) && request.kind != quit {
		request.wait, err = s.unnamedWait(ctx, session, seen)
		return err
	}
	request.pin = pinWatch{}
	counts := activity.IsChecked && !observer.IsAtGate(activity)
	if !s.readsLog() {
		// PostgreSQL is about to end a cycle.
		counts = !activity.Since.IsZero() && !slices.Contains(seen.Upstream(activity.PID), activity.PID)
	}
	if request.kind == quit || !counts && !activity.AwaitsSnapshot {
		request.wait = nil
		return nil
	}
	isKnown := request.wait != nil && activity.Equals(request.activity)
	// A pooler's server connection has the name of whoever uses it.
	if isKnown && !s.options.WatchLocks && s.pooler == nil {
		return nil
	}
	locks, err := view.locksOf(ctx, observer)
	if err != nil {
		return err
	}
	if !isKnown {
		request.activity, request.waitSeen = activity, time.Now()
	}
	request.wait = observer.DescribeWait(ctx, locks, activity)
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

package stage

import (
	"context"
	"regexp"
	"slices"
	"time"

	"lockstep/server/postgres/observe"
	"lockstep/server/protocol"
)

// pinSettle is how long a wait with no named blocker must last while nothing runs. Whoever ends it only wakes the waiter,
// so for a moment that still seems to wait.
const pinSettle = 100 * time.Millisecond

// usesCursor finds the SQL after which an idle session can have a page pinned.
var usesCursor = regexp.MustCompile(`(?i)\b(fetch|move)\b`)

// pinWatch is since when, and in which turn, a backend has been seen in such a wait.
type pinWatch struct {
	since time.Time
	turn  int
}

// unnamedWait is nil unless the session waits for a page or a safe snapshot, and will go on doing so.
func (s *Stage) unnamedWait(ctx context.Context, session *Session, seen observe.Sight) (*protocol.Wait, error) {
	isMoving := func(other *Session) bool {
		return !seen[other.conn.PID].IsStill() && !other.isQueued() && !other.request.isFinished
	}
	watch := &session.request.pin
	if watch.turn != s.turns || slices.ContainsFunc(s.busySessions(), isMoving) {
		*watch = pinWatch{time.Now(), s.turns}
	}
	if due := watch.since.Add(pinSettle); time.Now().Before(due) {
		s.poll.due = due
		return nil, nil
	}
	if activity := seen[session.conn.PID]; activity.HidesBlockers {
		return session.observer().DescribeWait(ctx, nil, activity), nil
	}
	return session.observer().DescribePinWait(ctx, session.conn.PID, func(pid uint32) bool {
		return slices.ContainsFunc(s.sessions, func(other *Session) bool {
			return other.PID() == pid && (other.IsBusy() || other.hasUsedCursor)
		})
	})
}

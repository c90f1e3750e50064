package isolation

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"time"

	"lockstep/server/engine/run"
	"lockstep/server/engine/stage"
	"lockstep/server/format/spec"
	"lockstep/server/postgres/wire"
	"lockstep/server/protocol"
)

// lane is a session of the stage, and how far the tester has read it. What is unread has not happened yet,
// as far as the output goes.
type lane struct {
	*stage.Session
	unread []wire.Message
	// session is nil for the control connection.
	session *spec.Session
	active  *launch

	// result has been read and not yet printed. It is nil, or any message but a notice or a notification.
	result        wire.Message
	notices       int
	notifications []protocol.Notification
	isClosed      bool

	// timeouts holds what the session's SQL has last set each timeout to.
	timeouts map[string]time.Duration
	// blockers are those last seen, and since is when they were first seen, or else when the query was sent.
	blockers []uint32
	since    time.Time
}

// Receive keeps the message for read. libpq has its own words for a connection that was lost.
func (c *lane) Receive(_ context.Context, message wire.Message) error {
	if failure, isError := message.(protocol.Error); !isError || failure.Code != "" {
		c.unread = append(c.unread, message)
	}
	return nil
}

// HasMore is false, since the schedule decides when a step is sent.
func (c *lane) HasMore() bool { return false }

// Proceed is never due.
func (c *lane) Proceed(context.Context) error { return nil }

// task is what a fault says of a block that does not end, and where it points.
type task struct {
	what string
	*spec.Block
}

func (r *tester) send(ctx context.Context, c *lane, block *spec.Block) error {
	traits := r.traits[block]
	maps.Copy(c.timeouts, traits.timeouts)
	if traits.signals {
		r.signaller = c
	}
	c.blockers, c.since = nil, time.Now()
	if !c.IsConnected() {
		return nil // its end is among the unread messages
	}
	return c.Query(ctx, block.SQL, nil)
}

// read takes messages up to a result, and the notices that directly follow it.
// It reports whether no more of those can come.
func (r *tester) read(c *lane) (isWhole bool) {
	for {
		switch c.result.(type) {
		case wire.Ready, wire.Closed, wire.CopyBegins:
			return true
		}
		if len(c.unread) == 0 {
			return false
		}
		switch message := c.unread[0].(type) {
		case protocol.Notice:
			if c.session != nil {
				c.notices, r.notices = c.notices+1, r.notices+1
				fmt.Fprintf(r.out, "%s: %s", c.session.Name, noticeText(message))
			}
		case protocol.Notification:
			if c.session != nil {
				c.notifications = append(c.notifications, message)
			}
		default:
			if c.result != nil {
				return true
			}
			if _, isBeginning := message.(wire.RowsBegin); !isBeginning {
				c.result = message
			}
		}
		c.unread[0], c.unread = nil, c.unread[1:]
	}
}

// awaitResult reads until c has a result or, in the quick manner, is found waiting.
func (r *tester) awaitResult(ctx context.Context, c *lane, how manner, during task) error {
	start := time.Now()
	nextLook := start.Add(r.firstLook)
	if len(c.blockers) > 0 {
		nextLook = start
	}
	if _, err := r.stage.Receive(ctx); err != nil {
		return err
	}
	for !r.read(c) {
		now := time.Now()
		if now.Sub(start) > r.deadline {
			return r.overdue(ctx, c, during)
		}
		if now.Before(nextLook) {
			if err := r.rest(ctx, nextLook.Sub(now)); err != nil {
				return err
			}
			continue
		}
		if how == quick || c.result != nil {
			if isOver, err := r.isSilent(ctx, c, now.Sub(start)); isOver || err != nil {
				return err
			}
		}
		if now.Sub(start) > runningGrace {
			_ = r.out.Flush() // whoever watches a stall should see its cause; a failure is met again later
		}
		nextLook = time.Now().Add(min(max(now.Sub(start)/2, earliestLook), testerSilence))
	}
	return nil
}

// isSilent reports whether there is no point in reading on.
func (r *tester) isSilent(ctx context.Context, c *lane, elapsed time.Duration) (bool, error) {
	sight, err := r.look(ctx)
	switch {
	case err != nil:
		return false, err
	case r.read(c):
		return true, nil
	case c.result != nil:
		return sight[c].IsStill() || elapsed > runningGrace, nil
	}
	isWaiting := r.isWaiting(c, sight, elapsed)
	r.firstLook = min(2*r.firstLook, testerSilence)
	if isWaiting {
		r.firstLook = earliestLook
	}
	return isWaiting, nil
}

// nextResult waits for a result, however it is blocked, and takes it.
func (r *tester) nextResult(ctx context.Context, c *lane, during task) (wire.Message, error) {
	if err := r.awaitResult(ctx, c, patient, during); err != nil {
		return nil, err
	}
	result := c.result
	c.result = nil
	if closed, ok := result.(wire.Closed); ok {
		c.isClosed = true
		if closed.Fatal != nil && closed.Fatal.Code == "" {
			return nil, spec.FaultAt(during.Line, "%s went past a limit: %s", during.what, closed.Fatal.Message)
		}
	}
	return result, nil
}

// rest returns when any lane has news, or after longest.
func (r *tester) rest(ctx context.Context, longest time.Duration) error {
	select {
	case <-r.stage.News():
	case <-time.After(longest):
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	_, err := r.stage.Receive(ctx)
	return err
}

func (r *tester) overdue(ctx context.Context, c *lane, during task) error {
	sight, err := r.look(ctx)
	if err != nil {
		return err
	}
	var names []string
	for _, pid := range sight[c].Blockers {
		if blocker := r.byPID[pid]; blocker != nil {
			names = append(names, "session "+blocker.session.Name)
		} else if pid == 0 {
			names = append(names, protocol.PreparedTransaction)
		} else {
			names = append(names, "another connection")
		}
	}
	fault := spec.FaultAt(during.Line, "%s has not ended after %s; if it needs longer, raise --timeout", during.what, r.deadline)
	if len(names) > 0 {
		fault = spec.FaultAt(during.Line, "%s is still waiting for %s after %s; list only permutations that can finish, or raise --timeout",
			during.what, strings.Join(names, " and "), r.deadline)
	}
	fault.Message = run.WithDoings(fault.Message, r.stage.Doings(ctx, nil))
	return fault
}

package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"lockstep/server/engine/psql"
	"lockstep/server/format/scenario"
	"lockstep/server/format/script"
	"lockstep/server/postgres/observe"
	"lockstep/server/postgres/proxy"
	"lockstep/server/protocol"
)

// A real client's connection can be a session. Its next step is then what it has sent, which is logged as if it were typed.

// client is the last connection that a session has had.
type client struct {
	*proxy.Client
	lane *psql.Lane
	// sent is its last step.
	sent *proxy.Step
}

// ErrTooManySessions keeps a client out.
var ErrTooManySessions = Refusal(fmt.Sprintf("a run has at most %d sessions, and all are taken", script.MaxSessions))

// NameFor is the first name from this stem that no session has, or that only a client which has gone had.
func (r *Run) NameFor(stem string) string {
	for name, number := stem, 2; ; name, number = fmt.Sprint(stem, "_", number), number+1 {
		lane := r.find(name)
		isTaken := lane != nil && (lane.IsConnected() || lane.IsBusy() || r.clients[name] == nil && r.hasMoved(name))
		if !isTaken && r.NextStep(name) < 0 && name != scenario.Anyone && !slices.Contains(r.Scenario.Standby, name) {
			return name
		}
	}
}

func (r *Run) hasMoved(session string) bool {
	return slices.ContainsFunc(r.entries, func(e entry) bool { return e.Session == session })
}

// HasRoomFor reports whether the session could be added to those that the run has had, and those of its steps.
func (r *Run) HasRoomFor(session string) bool {
	names := map[string]bool{session: true}
	for _, lane := range r.lanes {
		if r.clients[lane.Name] != nil || r.hasMoved(lane.Name) {
			names[lane.Name] = true
		}
	}
	for _, other := range r.Scenario.Sessions {
		if r.NextStep(other.Name) >= 0 {
			names[other.Name] = true
		}
	}
	return len(names) <= script.MaxSessions
}

// AddClient makes the connection a session, under a name from NameFor.
func (r *Run) AddClient(connection *proxy.Client, name string) {
	lane := r.Lane(name)
	lane.Forget()
	lane.Adopt(connection.Backend)
	r.clients[name] = &client{Client: connection, lane: lane}
}

// removeClient undoes AddClient, for a connection that has made no move.
func (r *Run) removeClient(session string) {
	lane := r.Lane(session)
	if lane.Disown(); !r.hasMoved(session) {
		r.stage.Remove(lane.Session)
		r.lanes = slices.DeleteFunc(r.lanes, func(other *psql.Lane) bool { return other == lane })
		delete(r.clients, session)
	}
}

// IsClient reports whether the session is a client's connection now.
func (r *Run) IsClient(session string) bool {
	c := r.clients[session]
	return c != nil && c.lane.Uses(c.Backend)
}

// ClientStep is what the session's client would do next. It is nil if it has sent nothing, or the session is busy.
func (r *Run) ClientStep(session string) *proxy.Step {
	if !r.IsClient(session) || r.IsBusy(session) {
		return nil
	}
	c := r.clients[session]
	r.noteCopiedRows(session)
	return c.Next(c.lane.InTransaction())
}

// beginClientStep is Begin for a move that names only a client's session.
func (r *Run) beginClientStep(ctx context.Context, move protocol.Move) error {
	c, step := r.clients[move.Session], r.ClientStep(move.Session)
	if step == nil {
		return Refusal(move.Session + " has sent nothing that could be run now")
	}
	if step.Kind == proxy.Quit {
		return r.quitClient(ctx, move.Session)
	}
	input, err := WithPause(step.Input, move.Pause)
	if err != nil {
		return err
	}
	input.Actions = step.Input.Actions
	begin := func(ctx context.Context) error {
		return r.begin(ctx, protocol.Move{Session: move.Session, SQL: input.Text}, input)
	}
	c.sent = step
	return c.Send(func() error {
		switch {
		case step.Kind == proxy.Statement:
			return begin(ctx)
		case step.Kind == proxy.Unwritable:
			r.noteGap(move.Session + " did work that no step can, such as a call on a large object, and that is left out.")
		case len(input.Actions) > 0:
			return c.lane.SendAside(ctx, begin)
		}
		return c.lane.SendAside(ctx, nil)
	})
}

// BeginUnlogged lets the session's client take its next step, of which the run keeps nothing.
func (r *Run) BeginUnlogged(ctx context.Context, session string) error {
	c, step := r.clients[session], r.ClientStep(session)
	if c.sent = step; step.Kind != proxy.Quit {
		return c.Send(func() error { return c.lane.SendAside(ctx, nil) })
	}
	_, err := r.noteLeaving(ctx, session)
	c.lane.Quit()
	r.stage.Unsettle()
	return err
}

var quitInput = script.Input{Text: `\quit`, Complete: `\quit`, Actions: []script.Action{{Verb: script.Quit}}}

func (r *Run) quitClient(ctx context.Context, session string) error {
	isIdle, err := r.noteLeaving(ctx, session)
	if err == nil {
		err = r.begin(ctx, protocol.Move{Session: session, SQL: quitInput.Text}, quitInput)
	}
	if err == nil && isIdle {
		r.last().isIdleQuit, r.last().isTurn = true, false
	}
	return err
}

// HoldsNothing reports whether a session that is not busy has neither a transaction nor a lock.
func (r *Run) HoldsNothing(ctx context.Context, session string) (bool, error) {
	_, holdsNothing, err := r.keysOf(ctx, session)
	return holdsNothing, err
}

func (r *Run) keysOf(ctx context.Context, session string) (keys []observe.HeldKey, holdsNothing bool, err error) {
	held, err := r.Lane(session).ReadHoldings(ctx)
	if observe.IsRefusal(err) {
		return nil, false, nil
	}
	return held.Keys, len(held.Keys) == 0 && !r.Lane(session).InTransaction(), err
}

// interruptClients begins a \cancel that a client has asked for, or the \crash of one that went in the middle of a long answer.
// It reports whether there was one.
func (r *Run) interruptClients(ctx context.Context) (bool, error) {
	for name, c := range r.clients {
		switch {
		case !r.IsClient(name) || !c.lane.HasRequest() || c.lane.Place() != nil || c.lane.IsLeaving():
		case c.Backend.HasLostPeer() && c.lane.IsAside():
			r.stage.Unsettle()
			return true, c.lane.Crash(ctx)
		case c.Backend.HasLostPeer():
			return true, r.Begin(ctx, protocol.Move{Session: name, SQL: `\crash`})
		case !c.TakeCancel():
		case c.lane.IsAside():
			r.stage.Unsettle()
			return true, c.lane.Cancel(ctx, r.Patience)
		default:
			return true, r.Begin(ctx, protocol.Move{Session: name, SQL: `\cancel`})
		}
	}
	return false, nil
}

// crashClients ends their backends, which may be waiting.
func (r *Run) crashClients(ctx context.Context) (hasCrashed bool, err error) {
	for name, c := range r.clients {
		if r.IsClient(name) {
			hasCrashed, err = true, cmp.Or(err, c.lane.Crash(ctx))
		}
	}
	return hasCrashed, err
}

func (r *Run) noteCopiedRows(session string) {
	if sent := r.clients[session].sent; sent != nil && sent.HasCopiedIn() {
		r.noteGap("The rows that " + session + " sent with COPY are left out, since a step cannot hold them.")
	}
}

func (r *Run) noteGap(text string) {
	if !slices.Contains(r.gaps, text) {
		r.gaps = append(r.gaps, text)
	}
}

// Gaps say what clients did that the log does not have.
func (r *Run) Gaps() []string { return r.gaps }

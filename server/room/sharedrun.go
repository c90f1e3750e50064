package room

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"lockstep/server/live"
	"lockstep/server/protocol"
)

// Limits of one shared run, whose history is kept for latecomers.
const (
	maxMoves        = 500
	maxTypedBytes   = 128 << 10
	maxHistoryBytes = 8 << 20
	maxWaitingOps   = 64
)

var (
	errRunOver = Refusal("this run is over")
	errTooLong = Refusal(fmt.Sprintf("a run in a room has at most %d steps, %d KiB of typed SQL and %d MiB of results; start over",
		maxMoves, maxTypedBytes>>10, maxHistoryBytes>>20))
)

// sharedRun is a run that outlasts its sockets and its sandbox. The room's mutex guards it.
type sharedRun struct {
	room     *Room
	id       string
	record   *record
	watchers map[*Watcher]bool

	// history is the frames since ready.
	history      [][]byte
	historyBytes int
	// failedTurns counts the typed statements in a row that ended in an error.
	failedTurns int
	lastFailed  bool
	// restart is nil until a partner has started over.
	restart *protocol.Restart
	// live is nil while the run has no sandbox.
	live *liveRun
}

// liveRun is a shared run's time on one sandbox. It first replays the record, out of sight, and then adds to it.
type liveRun struct {
	stop context.CancelFunc
	ops  chan protocol.Op
	// held are the ops that came during the replay.
	held        []protocol.Op
	isReplaying bool
	// isRepeating is true while the run makes its moves again on a server with gates. That is out of sight too.
	isRepeating bool
	isSettled   bool
	isOffScript bool
	log         []protocol.Move
}

// isHidden reports whether the history is incomplete, so that neither the watchers nor the record may have it.
func (l *liveRun) isHidden() bool { return l.isReplaying || l.isRepeating }

// admit takes a sandbox only if there is a history to rebuild.
func (s *sharedRun) admit(w *Watcher) {
	s.watchers[w] = true
	if s.live == nil && s.history == nil && (len(s.record.Moves) > 0 || s.record.Worker != nil) {
		s.start(w.Address)
	}
	if s.live == nil || !s.live.isHidden() {
		s.catchUp(w)
	}
}

func (s *sharedRun) catchUp(w *Watcher) {
	for _, frame := range s.history {
		w.Send(frame)
	}
	w.Send(protocol.Encode(protocol.CaughtUp{}))
}

func (s *sharedRun) catchEveryoneUp() {
	for w := range s.watchers {
		s.catchUp(w)
	}
}

func (s *sharedRun) broadcast(frame []byte) {
	for w := range s.watchers {
		w.Send(frame)
	}
}

func (s *sharedRun) dismiss(reason string, isMeant func(Visitor) bool) {
	for w := range s.watchers {
		if isMeant(w.Visitor) {
			delete(s.watchers, w)
			w.Dismiss(reason)
		}
	}
}

func (s *sharedRun) close() {
	s.dismiss(errRunOver.Error(), func(Visitor) bool { return true })
	if s.live != nil {
		s.live.stop()
		s.live = nil
	}
}

func (s *sharedRun) hasRoomFor(op protocol.Op) bool {
	moves := slices.Concat(s.record.Moves, op.Moves)
	for _, entry := range slices.Concat(s.record.Queue, op.Queued) {
		moves = append(moves, protocol.Move{SQL: entry.SQL})
	}
	if op.Op == "step" || op.Op == "send" {
		moves = append(moves, protocol.Move{SQL: op.SQL})
	} else if op.Op != "replay" {
		return op.Worker == nil || len(*op.Worker) <= maxTypedBytes
	}
	size := 0
	for _, move := range moves {
		size += len(move.SQL)
	}
	return len(moves) <= maxMoves && size <= maxTypedBytes && s.historyBytes <= maxHistoryBytes
}

func (s *sharedRun) offer(op protocol.Op, client netip.Addr) error {
	if !s.hasRoomFor(op) {
		return errTooLong
	}
	isAway := s.live == nil || s.live.isReplaying
	if op.Op == "reset" && isAway {
		// There is no need to rebuild what is about to go, and it may be what ended the last sandbox.
		s.clearRecord(cmp.Or(op.Worker, s.record.Worker))
		s.room.touch()
		op = protocol.Op{Op: "replay", ID: op.ID, Reply: op.Reply} // of no moves, for its answer
		s.start(client)
	} else if s.live == nil {
		s.start(client)
	}
	switch l := s.live; {
	case len(l.held)+len(l.ops) >= maxWaitingOps:
		return Refusal("too many ops are waiting for their turn; try again in a moment")
	case l.isReplaying:
		l.held = append(l.held, op)
	default:
		l.ops <- op
	}
	return nil
}

// start rebuilds the run on a new sandbox, which counts as the client's.
func (s *sharedRun) start(client netip.Addr) {
	if s.live != nil {
		s.live.stop()
		s.live.refuseHeld(errRunOver)
	}
	ctx, stop := context.WithCancel(s.room.life)
	l := &liveRun{stop: stop, ops: make(chan protocol.Op, maxWaitingOps), isReplaying: true}
	s.live = l
	// A sandbox that has been replaced has no more say.
	locked := func(work func()) {
		s.room.mu.Lock()
		defer s.room.mu.Unlock()
		if s.live == l {
			work()
		}
	}
	l.ops <- protocol.Op{Op: "replay", ID: new(0), Moves: s.record.Moves, Queued: s.record.Queue, Reply: func(answer protocol.Frame) {
		locked(func() { s.reveal(answer) })
	}}
	found := s.room.materialOf(s.record.Subject)
	options := live.Options{Worker: s.record.Worker, WatchTables: true, Send: func(frame protocol.Frame) {
		text := protocol.Encode(frame)
		locked(func() { s.receive(frame, text) })
	}}
	options.AllowStep = func(sql string) (refusal error) {
		locked(func() {
			if !s.hasRoomFor(protocol.Op{Op: "send", SQL: sql}) {
				refusal = errTooLong
			}
		})
		return refusal
	}
	s.room.registry.tasks.Go(func() {
		defer stop()
		err := error(Refusal("this scenario is no longer on the server"))
		if found != nil {
			options.Scenario = found.scenario
			err = s.room.registry.Serve(ctx, client, options, l.ops)
		}
		locked(func() { s.ended(ctx, err) })
	})
}

// reveal ends the replay of the record.
func (s *sharedRun) reveal(answer protocol.Frame) {
	l := s.live
	l.isReplaying = false
	s.catchEveryoneUp()
	if refused, ok := answer.(protocol.Refused); ok {
		s.broadcast(protocol.Encode(protocol.Refused{Message: "the run could not be rebuilt to its end: " + refused.Message}))
	}
	for _, op := range l.held {
		l.ops <- op
	}
	l.held = nil
}

// refuseHeld answers the ops whose senders wait for an answer.
func (l *liveRun) refuseHeld(why error) {
	for len(l.ops) > 0 && !l.isReplaying {
		select {
		case op := <-l.ops:
			l.held = append(l.held, op)
		default:
		}
	}
	for _, op := range l.held {
		if op.ID != nil {
			op.Reply(protocol.Refused{ID: op.ID, Message: why.Error()})
		}
	}
	l.held = nil
}

func (s *sharedRun) ended(ctx context.Context, err error) {
	l := s.live
	l.refuseHeld(err)
	defer func() { s.live = nil }()
	if ctx.Err() != nil || errors.Is(err, live.ErrIdle) {
		return
	}
	if l.isHidden() {
		s.reveal(nil)
	} else if !l.isSettled && len(l.log) > 0 {
		s.record.Moves = l.log[:len(l.log)-1] // the last would end the next sandbox too
		s.room.touch()
	}
	s.broadcast(protocol.Encode(live.RefusalOf(err)))
}

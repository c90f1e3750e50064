// Package live is one visitor's run: it takes ops in any order and at any pace, and answers with frames.
// It knows no HTTP.
package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"lockstep/server/check/verify"
	"lockstep/server/engine/run"
	"lockstep/server/engine/stage"
	"lockstep/server/format/scenario"
	"lockstep/server/postgres/proxy"
	"lockstep/server/postgres/sandbox"
	"lockstep/server/protocol"
)

const (
	maxBacklog = 1000
	maxCopies  = 8
)

// Options set up a run.
type Options struct {
	Pool *sandbox.Pool
	// Scenario is nil for an empty playground.
	Scenario *scenario.Scenario
	// IsFixed makes a search refuse any other scenario.
	IsFixed bool
	// Worker replaces the starter of a challenge.
	Worker      *string
	WatchTables bool
	// Proxy, if set, lets the visitor's own clients connect.
	Proxy *proxy.Server
	// Parsing, if set, is where an op's Markdown waits to be read.
	Parsing *Turns
	// AllowStep, if set, may refuse a step of such a client.
	AllowStep func(sql string) error
	// Resize, if set, is told how many sandboxes the run is to take, and may refuse.
	Resize func(sandboxes int) error
	// IdleAfter is how long the run lasts without an op, or 0 for ever.
	IdleAfter time.Duration
	// Send gets every frame. It must not block, and must be safe for concurrent use.
	Send func(protocol.Frame)
	// OnCheck, if set, is told how the search of a challenge has ended, before the client is.
	OnCheck func(protocol.Check)
}

// ErrIdle ends a run that nobody is using.
var ErrIdle = errors.New("the sandbox was idle for a long time, and has been given back; your next step brings it back by replay")

// RefusalOf is how a client is told of any error.
func RefusalOf(err error) protocol.Refused {
	refused, _ := errors.AsType[protocol.Refused](err)
	return protocol.Refused{ID: refused.ID, Message: sandbox.ForVisitor(err), Line: refused.Line, Idle: errors.Is(err, ErrIdle)}
}

// server belongs to the goroutine that called Serve.
type server struct {
	options Options
	*visit
	backlog []protocol.Op
	// removal closes the last visit, and tasks make copies, one at a time.
	removal, tasks sync.WaitGroup
	copying        sync.Mutex
	copiesAsked    atomic.Int32
	// clients is nil until the first attach. isActive is true if one has done something since the idle time last began.
	clients          *run.Clients
	publishedClients protocol.Clients
	isActive         bool
}

// Serve carries out ops until ctx ends or the run cannot go on, and then removes the sandbox.
func Serve(ctx context.Context, options Options, ops <-chan protocol.Op) error {
	s := &server{options: options}
	ctx, cancel := context.WithCancel(ctx)
	defer s.tasks.Wait()
	defer cancel()
	defer s.removal.Wait()
	defer s.stop()
	defer s.closeLogin()
	if err := s.start(ctx, cmp.Or(options.Scenario, &scenario.Scenario{}), options.Worker, needs{}); err != nil {
		return err
	}
	idleAfter := cmp.Or(options.IdleAfter, math.MaxInt64)
	idle := time.NewTimer(idleAfter)
	defer idle.Stop()
	for {
		if err := s.work(ctx); err != nil {
			return err
		}
		if s.isActive {
			s.isActive = false
			idle.Reset(idleAfter)
		}
		var graceOver <-chan time.Time
		if left := stage.Grace - time.Since(s.lastSent); left > 0 && !s.isSettled() {
			graceOver = time.After(left)
		}
		select {
		case op := <-ops:
			if len(s.backlog) == maxBacklog {
				return fmt.Errorf("more than %d ops are waiting for their turn", maxBacklog)
			}
			s.backlog = append(s.backlog, op)
			idle.Reset(idleAfter)
		case <-idle.C:
			return ErrIdle
		case <-s.Stage().News():
		case <-graceOver:
		case <-s.Stopped():
			return stage.ErrServerStopped
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// start replaces the visit with one of source on a fresh server. A challenge runs worker, or else its starter.
func (s *server) start(ctx context.Context, source *scenario.Scenario, worker *string, needs needs) (err error) {
	if reason := run.Unmet(source, s.options.Pool.Installation); reason != "" {
		return cannotRunHere(reason)
	}
	if worker == nil && source.Challenge != nil {
		worker = &source.Challenge.Starter.Text
	}
	whole, ready := source, protocol.Ready{Version: s.options.Pool.Version, Repeats: needs.repeats}
	if worker != nil {
		if whole, err = withWorker(source, *worker); err != nil {
			return err
		}
		if needs.variant > len(whole.Variants) {
			return protocol.Refused{Message: "this challenge has no such variant"}
		}
		whole = whole.InVariant(needs.variant)
		ready.Worker, ready.Script = worker, scriptOf(whole)
	}
	ready.Steps = len(whole.Steps)
	deadline, cancel := context.WithTimeoutCause(ctx, verify.DefaultDeadline, fmt.Errorf("it did not end within %s", verify.DefaultDeadline))
	defer cancel()
	if err := s.options.makeRoomFor(source); err != nil {
		return err
	}
	defer func() { _ = s.options.resize(s.options.Sandboxes()) }() // that is no more than it has
	next, err := s.nextVisit(ctx, deadline, whole, needs.gates)
	if err != nil {
		return refusedByLine(err)
	}
	if s.visit != nil && s.replay != nil {
		_ = s.answer(s.replay.op, errOvertaken) // a refusal is no error
	}
	s.options.Send(ready)
	s.stop()
	s.visit, s.options.Scenario, s.options.Worker = next, source, worker
	s.moveClients()
	if err := s.Stage().PublishTables(ctx); err != nil {
		return err
	}
	if s.clients == nil {
		s.ConnectAhead(ctx)
	}
	return nil
}

var errOvertaken = protocol.Refused{Message: "the run was started again first"}

// stop removes the sandbox in the background, so that the first step after a reset need not wait for it.
func (s *server) stop() {
	s.removal.Wait()
	if s.visit != nil {
		s.removal.Go(s.Close)
	}
}

// work does all that can be done now.
func (s *server) work(ctx context.Context) error {
	for {
		if err := s.Advance(ctx); err != nil {
			return err
		}
		if s.Stage().Pace() >= stage.Quiet {
			s.printer.flush(s.send)
		}
		// Within the grace ops run strictly in order, so sending them without waiting makes no race.
		// A client may also answer a timeout's error before PostgreSQL has said that the session is ready.
		hasWorked, err := false, error(nil)
		if (s.isSettled() || time.Since(s.lastSent) >= stage.Grace) && !s.Stage().IsRecovering() {
			hasWorked, err = s.serveVisitor(ctx)
		}
		if !hasWorked {
			hasWorked, err = s.serveClients(ctx)
		}
		if !hasWorked || err != nil {
			return err
		}
	}
}

func (s *server) serveVisitor(ctx context.Context) (hasWorked bool, err error) {
	if hasWorked, err = s.sendQueued(ctx); !hasWorked {
		s.report()
		hasWorked, err = s.takeOp(ctx)
	}
	if !hasWorked && s.replay != nil {
		return s.continueReplay(ctx)
	}
	return hasWorked, err
}

func startsAgain(op protocol.Op) bool { return op.Op == "reset" || op.Op == "load" }

// mayRun lets anything but a scenario's step or a replay pass a long statement.
func (s *server) mayRun(op protocol.Op) bool {
	if s.replay != nil && (len(s.replay.left) > 0 || s.replay.isOwn) {
		return startsAgain(op)
	}
	return !isStep(op) || s.isSettled() && s.replay == nil
}

func (s *server) takeOp(ctx context.Context) (bool, error) {
	at := slices.IndexFunc(s.backlog, s.mayRun)
	if at < 0 {
		return false, nil
	}
	op := s.backlog[at]
	s.backlog = slices.Delete(s.backlog, at, at+1)
	if startsAgain(op) {
		for _, passed := range s.backlog[:at] {
			if passed.ID != nil {
				_ = s.answer(passed, errOvertaken) // a refusal is no error
			}
		}
		s.backlog = s.backlog[at:]
	}
	if op.Reply == nil {
		op.Reply = s.send
	}
	if wanted, isMet := s.needsOf(op); !isMet && s.hasClients() {
		return true, s.answer(op, errWouldDetach)
	} else if !isMet {
		return true, s.startAgainFor(ctx, op, wanted)
	}
	err := s.do(ctx, op)
	if isAnsweredLater := op.Op == "replay" || op.Op == "markdown"; isAnsweredLater && err == nil {
		return true, nil
	}
	return true, s.answer(op, err)
}

// answer tells the op's sender how it went, and returns an error that is no refusal.
func (v *visit) answer(op protocol.Op, err error) error {
	if op.Reply == nil {
		op.Reply = v.send
	}
	switch {
	case errors.As(err, new(protocol.Refused)), errors.As(err, new(run.Refusal)):
		refused := RefusalOf(err)
		refused.ID = op.ID
		op.Reply(refused)
		return nil
	case err == nil && op.ID != nil:
		v.queue.publish(v.send)
		op.Reply(protocol.Done{ID: *op.ID})
	}
	return err
}

func (s *server) do(ctx context.Context, op protocol.Op) error {
	if op.Fault != "" {
		return protocol.Refused{Message: op.Fault}
	}
	switch op.Op {
	case "step":
		return s.begin(ctx, protocol.Move{Session: op.Session, Pause: op.Pause})
	case "send":
		return s.sendTyped(ctx, op)
	case "unqueue":
		return s.unqueue(op.QueueEntry())
	case "replay":
		return s.beginReplay(op)
	case "reset":
		return s.start(ctx, s.options.Scenario, cmp.Or(op.Worker, s.options.Worker), needs{})
	case "load":
		loaded, err := s.options.pick(ctx, op.Markdown, max(op.Part, 1))
		if err != nil {
			return err
		}
		return s.start(ctx, loaded, op.Worker, needs{})
	case "markdown":
		return s.copy(ctx, op)
	case "attach":
		return s.attach(ctx, op)
	case "hold", "pass", "release":
		return s.control(op)
	}
	const known = "step, send, unqueue, reset, load, replay, markdown, attach, hold, pass and release"
	return protocol.Refused{Message: fmt.Sprintf("unknown op %.40q; the ops are %s", op.Op, known)}
}

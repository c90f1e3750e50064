package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"lockstep/server/engine/stage"
	"lockstep/server/format/scenario"
	"lockstep/server/format/script"
	"lockstep/server/format/transcript"
	"lockstep/server/protocol"
)

// Refusal is a move that cannot be made now. Nothing has changed.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Play makes a move, and returns once it has settled.
func (r *Run) Play(ctx context.Context, move protocol.Move) error {
	if err := r.await(ctx, func() bool { return r.IsReadyFor(move) }); err != nil {
		return err
	}
	if err := r.Begin(ctx, move); err != nil {
		return err
	}
	return r.Settle(ctx)
}

// Settle returns once every statement has ended or waits.
func (r *Run) Settle(ctx context.Context) error {
	return r.await(ctx, func() bool { return r.IsReadyFor(protocol.Move{}) })
}

func (r *Run) await(ctx context.Context, isOver func() bool) error {
	var failure error
	err := r.stage.Await(ctx, func() bool {
		r.afterAdvance()
		_, failure = r.interruptClients(ctx)
		return failure != nil || isOver()
	})
	return r.explain(ctx, cmp.Or(err, failure))
}

// Advance deals with whatever has happened, without waiting. It is due whenever the stage has news.
func (r *Run) Advance(ctx context.Context) error {
	err := r.stage.Advance(ctx)
	r.afterAdvance()
	return err
}

func (r *Run) afterAdvance() {
	if r.stage.Pace() >= stage.Quiet {
		r.logEndings()
	}
	if r.stage.Pace() >= stage.Settled {
		r.endTurn()
	}
}

// IsReadyFor reports whether the run is as far as it was when the move was first made.
func (r *Run) IsReadyFor(move protocol.Move) bool {
	switch {
	case r.expectsMore():
		return false
	case move.Overlaps || move.IsByItself():
		return r.stage.Pace() >= stage.Still
	}
	return r.stage.Pace() >= stage.Settled
}

// NextStep is the index of the session's first step that has not run, or -1. Without a session it is of any.
func (r *Run) NextStep(session string) int {
	for i, step := range r.Scenario.Steps {
		if !r.hasRun[i] && (session == "" || step.Session == session) {
			return i
		}
	}
	return -1
}

// Begin makes a move, and returns without waiting for it. The error may be a Refusal.
func (r *Run) Begin(ctx context.Context, move protocol.Move) error {
	if move.Variant > 0 {
		return r.noteVariant(move.Variant)
	}
	if move.SQL == "" && r.IsClient(move.Session) {
		return r.beginClientStep(ctx, move)
	}
	move, input, err := r.resolve(move)
	if err != nil {
		return err
	}
	if input.NeedsGates() && !r.HasGates {
		return Refusal("this run cannot pause inside a statement or move the clock")
	}
	if move.IsByItself() {
		r.expect(move, input)
		return nil
	}
	if err := r.CanTake(move.Session, input); err != nil {
		return err
	}
	return r.begin(ctx, move, input)
}

func (r *Run) begin(ctx context.Context, move protocol.Move, input script.Input) error {
	move.Overlaps = r.stage.Pace() < stage.Settled
	r.Overtake()
	r.isOffScript = r.isOffScript || !r.keepsToScript(move, input)
	if move.Step != nil {
		r.hasRun[*move.Step] = true
	}
	lane := r.Lane(move.Session)
	r.beginEntry(move, input, lane)
	return lane.Send(ctx, input, move.Step, r.Patience)
}

// Overtake ends the turn that is open, whatever still runs.
func (r *Run) Overtake() {
	r.stage.Overtake()
	r.logEndings()
	r.endTurn()
}

// noteVariant logs the variant that the run was started in, so that a replay starts there too.
func (r *Run) noteVariant(variant int) error {
	if variant != r.Scenario.Variant || len(r.entries) > 0 {
		return Refusal("a variant is chosen by the first move of a run")
	}
	r.entries = append(r.entries, entry{Move: protocol.Move{Variant: variant}})
	r.Emit(protocol.Moved{Move: r.last().Move})
	return nil
}

// NeedsGates reports whether the move pauses inside a statement, or moves the clock.
func NeedsGates(move protocol.Move) bool {
	stop, isStop := script.ParseStop(move.Pause)
	inputs, _ := script.Split(move.SQL)
	return move.Pause != "" && isStop && stop > 0 || slices.ContainsFunc(inputs, script.Input.NeedsGates)
}

// WithPause gives a step the stop that a move's Pause asks for.
func WithPause(input script.Input, pause string) (script.Input, error) {
	switch stop, isStop := script.ParseStop(pause); {
	case pause == "":
		return input, nil
	case pause == protocol.NoPause:
		return input.WithStop(script.NoStop), nil
	case isStop:
		return input.WithStop(stop), nil
	}
	return input, Refusal(`pause is a number of places, "commit" or "none"`)
}

// resolve fills in the step that a move stands for.
func (r *Run) resolve(move protocol.Move) (protocol.Move, script.Input, error) {
	if move.SQL != "" {
		inputs, fault := script.Split(move.SQL)
		if fault != nil || len(inputs) != 1 || !scenario.IsSessionName(move.Session) {
			return move, script.Input{}, Refusal("a move is one step of a session")
		}
		move.Step = nil
		input, err := WithPause(inputs[0], move.Pause)
		return move, input, err
	}
	index := r.NextStep(move.Session)
	if move.Session == "" {
		index = r.nextInFile()
	}
	switch {
	case index >= 0:
		step := r.Scenario.Steps[index]
		input, err := WithPause(step.Input, move.Pause)
		if input.Stop == step.Stop {
			move.Pause = ""
		}
		return protocol.Move{Session: step.Session, Step: &index, Pause: move.Pause}, input, err
	case move.Session != "":
		return move, script.Input{}, Refusal(fmt.Sprintf("%.63s has no step left", move.Session))
	}
	return move, script.Input{}, Refusal("there is no step left; type some SQL, or start over")
}

// CanTake returns the Refusal that a session would give this step now.
func (r *Run) CanTake(session string, input script.Input) error {
	switch {
	case r.find(session) == nil && len(r.lanes) >= script.MaxSessions:
		return Refusal(fmt.Sprintf("there are %d sessions already; use one of them", script.MaxSessions))
	case !r.IsBusy(session) || input.IsAboutEarlier():
		return nil
	case r.Place(session) != nil && input.GoesOn():
		return nil
	case r.Place(session) != nil:
		return Refusal(session + ` is paused, and can take only \next, \continue or \cancel`)
	case r.Blockers(session) != nil:
		return Refusal(session + ` is still waiting, and can take only \wait or \cancel`)
	}
	return Refusal(session + ` is still running a statement, and can take only \wait or \cancel`)
}

func (r *Run) see(event protocol.Frame) {
	if statement, isStatement := event.(protocol.Statement); isStatement {
		statement.IsOffScript = r.isOffScript
		event = statement
	}
	if r.OnStep != nil {
		r.recorder.Add(event)
	}
	r.Emit(event)
	if statement, isStatement := event.(protocol.Statement); isStatement {
		r.turn = &statement
		r.Emit(protocol.Moved{Move: r.last().Move})
	} else {
		r.noteEvent(event)
		r.noteUnlock(event)
	}
}

func (r *Run) endTurn() {
	turn := r.turn
	r.turn = nil
	if turn == nil || r.OnStep == nil {
		return
	}
	output := r.recorder.Take(func(session string) bool {
		next := r.NextStep(session)
		return next >= 0 && r.Scenario.Steps[next].Is(script.Wait)
	})
	step, wasSlowed := r.slowed[turn.Session]
	delete(r.slowed, turn.Session)
	switch {
	case turn.Step != nil:
		step = slowedStep{turn.Turn, *turn.Step, output}
	case wasSlowed:
		step.output = output.After(step.output)
	default:
		return
	}
	if written := r.Scenario.Steps[step.index]; r.Place(turn.Session) != nil && written.Stop == script.NoStop && !written.Is(script.Wait) {
		r.slowed[turn.Session] = step
	} else {
		r.OnStep(step.turn, step.index, step.output)
	}
}

// slowedStep is a step in slow motion. Its output is passed on when it pauses no more.
type slowedStep struct {
	turn, index int
	output      transcript.Output
}

// expectation is a move that is to happen by itself.
type expectation struct {
	session      string
	isDisconnect bool
	due          time.Time
	timer        *time.Timer
}

// maxExpectation bounds what a client can ask a replay to wait for.
const maxExpectation = 10 * time.Minute

func (r *Run) expect(move protocol.Move, input script.Input) {
	within := time.Duration(min(move.WithinMS, maxExpectation.Milliseconds())) * time.Millisecond
	r.expected = &expectation{move.Session, input.AwaitsDisconnect(), time.Now().Add(within), time.AfterFunc(within, r.stage.Wake)}
}

// expectsMore is true until the expected move is in the log, or can no longer happen.
func (r *Run) expectsMore() bool {
	e := r.expected
	if e == nil {
		return false
	}
	lane := r.find(e.session)
	mayHappen := lane != nil && (lane.IsBusy() || e.isDisconnect && lane.IsConnected())
	if r.unclaimed[e.session] == 0 && mayHappen && time.Now().Before(e.due) {
		return true
	}
	r.unclaimed[e.session] = max(0, r.unclaimed[e.session]-1)
	e.timer.Stop()
	r.expected = nil
	return false
}

package live

import (
	"context"
	"fmt"
	"time"

	"lockstep/server/engine/run"
	"lockstep/server/engine/stage"
	"lockstep/server/format/scenario"
	"lockstep/server/format/script"
	"lockstep/server/format/transcript"
	"lockstep/server/protocol"
)

const (
	maxTurns = 10000
	// patience is how long \wait holds a step open.
	patience = 10 * time.Second
)

var errTooManySteps = protocol.Refused{Message: fmt.Sprintf("a run has at most %d steps; start over", maxTurns)}

// visit is a run as a client sees it, from ready to the next reset.
type visit struct {
	*run.Run
	send func(protocol.Frame)

	turns       int
	lastSent    time.Time
	owesSettled bool
	printer     printer
	queue       queue
	// replay is nil unless one is under way.
	replay *replay
}

func startVisit(ctx context.Context, options Options, s *scenario.Scenario, hasGates bool) (v *visit, err error) {
	v = &visit{send: options.Send}
	v.Run, err = run.Start(ctx, s, run.Options{
		Pool: options.Pool, Use: run.Live, Patience: patience, OnStep: v.check, HasGates: hasGates,
		Options: stage.Options{Emit: v.emit, WatchLocks: true, WatchTables: options.WatchTables},
	})
	return v, err
}

func (v *visit) emit(event protocol.Frame) {
	if _, isStatement := event.(protocol.Statement); isStatement {
		v.printer.flush(v.send)
		v.turns++
		v.lastSent, v.owesSettled = time.Now(), true
	}
	if moved, isMoved := event.(protocol.Moved); isMoved {
		moved.IsReplayed = v.replay != nil
		event = moved
	}
	v.printer.add(event, v.send)
	v.send(event)
}

func (v *visit) isSettled() bool { return v.Stage().Pace() >= stage.Settled }

// report tells the client where things stand, when nothing more can be sent for now.
func (v *visit) report() {
	v.queue.publish(v.send)
	if v.owesSettled && v.isSettled() {
		v.owesSettled = false
		v.send(protocol.Settled{})
	}
}

func (v *visit) begin(ctx context.Context, move protocol.Move) error {
	if v.turns >= maxTurns {
		return errTooManySteps
	}
	if v.IsClient(move.Session) {
		inputs, _ := script.Split(move.SQL)
		if err := v.checkNotClient(move.Session, inputs...); err != nil {
			return err
		}
	}
	return v.Begin(ctx, move)
}

// check compares a step of the scenario with what its file expects.
func (v *visit) check(turn, step int, output transcript.Output) {
	v.printer.flush(v.send)
	expected := v.Scenario.Steps[step].Expected
	// A challenge has no written output to differ from.
	matches := v.Scenario.HasWorker || v.Scenario.Steps[step].IsUnwritten || output.Matches(expected)
	checked := protocol.Checked{Turn: turn, Step: step, Output: output.String(), Matches: matches}
	if checked.Matches {
		checked.Varies = transcript.AllowsChange(expected)
	} else {
		checked.Lesson, checked.Yours = output.Contrast(expected)
	}
	if prediction := v.Scenario.PredictionAt(step); prediction != nil {
		checked.Choice = new(-1)
		if choices := output.ChoicesThatHold(prediction, v.Blockers); len(choices) > 0 {
			checked.Choice = &choices[0]
		}
	}
	v.send(checked)
}

package psql

import (
	"context"
	"fmt"
	"slices"

	"lockstep/server/format/scenario"
	"lockstep/server/format/script"
	"lockstep/server/protocol"
)

// What a script does about an error: \retry and ON_ERROR_STOP. Both add steps to the one that is under way,
// so further attempts are part of the step \endretry, and a scenario's list of steps never changes.

// RetryInTransaction is the error of a \retry that is then not in force.
const RetryInTransaction = `\retry cannot begin inside a transaction, whose earlier work it would roll back; put BEGIN after it`

// AddedStep is one that the lane runs by itself, as part of the step that it was sent.
type AddedStep struct {
	script.Input
	// Index is that of the scenario's step that it repeats, or nil.
	Index *int
}

var (
	endOfAttempt = AddedStep{Input: script.Input{Text: `\endretry`, Actions: []script.Action{{Verb: script.Endretry}}}}
	disconnect   = AddedStep{Input: script.Input{Text: `\quit`, Actions: []script.Action{{Verb: script.Quit}}}}
)

// retry is an open \retry.
type retry struct {
	script.RetryRule
	// steps are those of the first attempt.
	steps []AddedStep
	// retries counts the attempts after the first, and failure is the code that has ended this one.
	retries int
	failure string
}

func (l *Lane) stopsOnError() bool { return l.variables.IsOn(script.OnErrorStop) }

func (l *Lane) isRepeating() bool { return l.retry != nil && l.retry.retries > 0 }

func (l *Lane) hasFailedAttempt() bool { return l.retry != nil && l.retry.failure != "" }

// afterError ends the attempt if the error is one to retry, and otherwise the script if ON_ERROR_STOP is on.
func (l *Lane) afterError(failure protocol.Error) {
	if r := l.retry; r != nil && slices.Contains(r.Codes, failure.Code) {
		r.failure, l.outbox = failure.Code, nil
		l.branches.SkipAttempt()
	} else if l.stopsOnError() {
		l.stop()
	}
}

// stop ends the script. psql would exit, which ends its transaction and frees its locks.
func (l *Lane) stop() {
	l.pending, l.branches, l.retry, l.parameters = nil, nil, nil, nil
	l.outbox, l.buffer = nil, script.Buffer{}
	l.added, l.isStopped = []AddedStep{disconnect}, true
}

// record keeps a step of a first attempt. What is about one run of a statement, such as \wait, is not repeated.
func (l *Lane) record(input script.Input, index *int) {
	if l.retry != nil && !input.Is(script.Retry, script.Endretry) && !input.IsAboutEarlier() && !input.GoesOn() {
		l.retry.steps = append(l.retry.steps, AddedStep{input.WithStop(script.NoStop), index})
	}
}

func (l *Lane) beginRetry(args string) {
	switch err := l.branches.Apply(script.Retry, nil); {
	case err != nil:
		l.complain("%v", err)
	case !l.branches.Active():
	case l.InTransaction():
		l.fail(RetryInTransaction)
	default:
		rule, _ := script.ParseRetry(args) // the scanner has checked it
		l.retry = &retry{RetryRule: rule}
	}
}

// endAttempt does the work of \endretry. Its rollback leaves :ERROR and :SQLSTATE as they are.
func (l *Lane) endAttempt(ctx context.Context, action script.Action) error {
	if err := l.branches.Apply(script.Endretry, nil); err != nil {
		l.complain("%v", err)
		return nil
	}
	r := l.retry
	if l.retry = nil; r == nil || r.failure == "" {
		return nil
	}
	failed := fmt.Sprintf("Attempt %d of %d failed with %s.", r.retries+1, r.Times+1, r.failure)
	if r.retries < r.Times {
		l.echo(failed + " Trying again.")
		r.retries, r.failure = r.retries+1, ""
		l.retry, l.added, l.isLost = r, append(slices.Clone(r.steps), endOfAttempt), false
		_ = l.branches.Apply(script.Retry, nil) // it has just been closed
	} else if l.echo(failed + " Giving up."); l.stopsOnError() {
		l.stop()
	}
	if !l.InTransaction() {
		return nil
	}
	return l.send(ctx, query{Action: action, sql: "ROLLBACK", kind: rollback})
}

// dropAttempts gives up the attempts that are under way.
func (l *Lane) dropAttempts() {
	if l.isRepeating() {
		l.pending, l.added, l.retry = nil, nil, nil
		l.branches.LeaveRetry()
	}
}

// beginAddedStep reports false if the lane has paused before it.
func (l *Lane) beginAddedStep() bool {
	step := l.added[0]
	place, note := "about to repeat "+scenario.Abridged(step.Text), "Again: "+scenario.Abridged(step.Text)
	reachesServer := l.wouldSend(step.Input)
	switch {
	case l.isStopped:
		place, note = "about to disconnect", script.OnErrorStop+" ends the script and its connection."
		reachesServer = l.IsConnected()
	case step.Is(script.Endretry):
		place, note = "about to end the attempt", ""
	}
	if reachesServer && !l.hasPausedBeforeAdded && l.PausesBeforeStep(place, !l.isStopped) {
		l.hasPausedBeforeAdded = true
		return false
	}
	if reachesServer && note != "" {
		l.echo(note)
	}
	if reachesServer && l.isStopped {
		l.onSQL("", nil) // a search must see that the transaction ends
	}
	l.pending, l.added, l.hasJustSent, l.hasPausedBeforeAdded = step.Actions, l.added[1:], false, false
	return true
}

// PausedBefore gives the added step that the lane is paused before, if it is.
func (l *Lane) PausedBefore() (step AddedStep, isPaused bool) {
	if !l.hasPausedBeforeAdded || len(l.added) == 0 {
		return step, false
	}
	return l.added[0], true
}

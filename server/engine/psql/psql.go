// Package psql is a lane that does with a script what psql would: statements, commands, variables and branches.
package psql

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"lockstep/server/engine/stage"
	"lockstep/server/format/script"
	"lockstep/server/postgres/sandbox"
	"lockstep/server/protocol"
)

// Lane is what psql would keep for one user.
type Lane struct {
	*stage.Session
	stage *stage.Stage
	// onSQL sees each statement as it is sent, with its variables filled in.
	onSQL func(sql string, words script.Words)
	memory
}

// memory is what Forget clears.
type memory struct {
	variables script.Variables
	branches  script.Branches
	// parameters is nil unless \bind has given some, or none, for the next statement.
	parameters []string
	lastSQL    string
	buffer     script.Buffer
	settings
	// hasLogin is true once the variables about the connection are set, and encoding is what ENCODING was set to.
	hasLogin bool
	encoding string
	// lastError is the server's, for \errverbose.
	lastError *protocol.Report
	sending

	pending []script.Action
	// current is the action that the backend has, or nil. signals is true if its SQL may signal another backend.
	current *script.Action
	signals bool
	// isLost is true from a FATAL to the end of the step that shows it.
	isLost bool
	// isSkipReported keeps a step to one Skipped event.
	isSkipReported bool
	// hasJustSent is true from one of the step's statements to the place before its next.
	hasJustSent bool

	// retry is nil unless a \retry is open and in force.
	retry *retry
	// added are the steps that follow pending in this turn.
	added                []AddedStep
	hasPausedBeforeAdded bool
	// isStopped is true once ON_ERROR_STOP has ended the script.
	isStopped bool
}

// New adds a lane to the stage. It connects at its first statement.
func New(on *stage.Stage, name string, onSQL func(string, script.Words)) *Lane {
	l := &Lane{stage: on, onSQL: onSQL}
	l.Session = on.Add(name, l)
	l.Forget()
	return l
}

// Send begins a turn with one step, and returns without waiting for it. step is its index in the scenario, or nil.
// A lane that is busy can be sent only \crash, or \wait and \cancel, which hold the turn open for at most patience,
// and one that is paused also \next and \continue.
func (l *Lane) Send(ctx context.Context, input script.Input, step *int, patience time.Duration) error {
	wasBusy := l.IsBusy()
	awaitsEarlier := input.Is(script.Wait, script.Cancel) || wasBusy && input.Is(script.Crash)
	statement := protocol.Statement{SQL: input.Text, Step: step, AwaitsEarlier: awaitsEarlier}
	l.stage.BeginTurn(l.Session, statement, input.IsBackground)
	switch {
	case input.AwaitsDisconnect():
		l.Hold(patience)
		l.HoldForDisconnect(patience)
		return nil
	case wasBusy && input.Is(script.Cancel):
		l.dropStatements()
		return l.Cancel(ctx, patience)
	case wasBusy && input.Is(script.Crash):
		l.dropStatements()
		return l.crash(ctx, input.Actions[0])
	case wasBusy && input.GoesOn():
		return l.GoOn(ctx, input.Stop)
	case wasBusy:
		l.Hold(patience)
		return nil
	}
	l.pending, l.hasJustSent, l.hasPausedBeforeAdded = input.Actions, false, false
	// A step that is there to show the error is not called skipped because of it.
	l.isSkipReported = (l.isStopped || l.hasFailedAttempt()) && (input.IsAboutEarlier() || input.GoesOn())
	if l.isStopped {
		l.pending = nil
		l.skip(protocol.ScriptStopped)
	}
	l.record(input, step)
	l.StopAt(input.Stop)
	if l.HasBackend() && !slices.ContainsFunc(input.Actions, script.Action.Sends) {
		// A notification or a FATAL that is on its way belongs to this step, however quick the step is.
		l.current = &script.Action{Verb: script.Echo}
		l.Ping()
	}
	return l.Proceed(ctx)
}

// HasMore reports whether some of the step is still to be carried out.
func (l *Lane) HasMore() bool { return len(l.pending) > 0 || len(l.added) > 0 || l.isSending() }

// Proceed carries out the step's actions up to the first that has to wait for the server.
func (l *Lane) Proceed(ctx context.Context) error {
	for !l.HasRequest() && l.HasMore() {
		if l.isSending() {
			if l.pausesBeforeQuery() {
				return nil
			}
			if err := errors.Join(l.sendNext(ctx), l.stage.CheckOutput()); err != nil {
				return err
			}
			continue
		}
		if len(l.pending) == 0 && !l.beginAddedStep() {
			return nil
		}
		action := l.pending[0]
		if l.hasJustSent && !action.Verb.IsLocal() && !l.branches.Skips(action.Verb) {
			if l.hasJustSent = false; l.PausesBetween() {
				return nil
			}
		}
		l.pending = l.pending[1:]
		if err := errors.Join(l.perform(ctx, action), l.stage.CheckOutput()); err != nil {
			return err
		}
	}
	if !l.IsBusy() {
		l.isLost = false
	}
	return nil
}

// Reset has an idle lane end its transaction and free its locks, on a connection that it keeps unless mustQuit.
func (l *Lane) Reset(mustQuit bool) {
	l.Forget()
	l.StopAt(script.NoStop)
	mustQuit = mustQuit || l.Database != sandbox.Database
	l.Database = sandbox.Database
	discardAll := script.Action{Verb: script.Query, Piece: "DISCARD ALL"}
	switch {
	case !l.IsConnected():
	case mustQuit:
		l.pending = []script.Action{{Verb: script.Quit}}
	case l.InTransaction():
		l.pending = []script.Action{{Verb: script.Query, Piece: "ROLLBACK"}, discardAll}
	default:
		l.pending = []script.Action{discardAll}
	}
}

// Forget clears the variables, the branches and the rest of the step.
func (l *Lane) Forget() {
	l.memory = memory{variables: script.InitialVariables()}
	l.variables["me"] = l.Name
}

// dropStatements forgets the rest of the step, but for what keeps \if and \endif in balance.
func (l *Lane) dropStatements() {
	l.dropAttempts()
	l.outbox, l.buffer = nil, script.Buffer{}
	l.pending = slices.DeleteFunc(slices.Clone(l.pending), func(a script.Action) bool { return !a.Verb.IsBranching() })
	for i := range l.pending {
		l.pending[i].Piece = ""
	}
	if l.execution != nil {
		l.execution.hasFailed, l.execution.result = true, nil
	}
}

func (l *Lane) perform(ctx context.Context, action script.Action) error {
	if !l.hasLogin {
		l.noteLogin()
	}
	if l.branches.Active() {
		l.buffer.Add(action.Piece, l.variables)
	}
	isSkipped := l.branches.Skips(action.Verb)
	switch {
	case !isSkipped || l.isRepeating() || action.IsInBranch:
	case l.hasFailedAttempt():
		l.skip(protocol.AttemptFailed)
	default:
		l.skip(protocol.BranchNotTaken)
	}
	if refusal := l.variables.RefusalToFill(action.Args); refusal != "" {
		if !isSkipped {
			l.fail("%s", refusal)
		}
		if action.Sends() {
			l.buffer = script.Buffer{}
		}
		if l.isStopped {
			return nil
		}
		action.Args, isSkipped = "false", true
	}
	args := l.variables.Arguments(action.Args)
	switch {
	case action.Verb == script.Retry:
		l.beginRetry(action.Args)
	case action.Verb == script.Endretry:
		return l.endAttempt(ctx, action)
	case action.Verb.IsBranching():
		l.branch(action.Verb, strings.Join(args, " "))
	case isSkipped, slices.Contains([]script.Verb{script.Wait, script.Cancel, script.Next, script.Continue}, action.Verb):
	case action.Verb.IsLocal():
		l.performLocally(action.Verb, args)
	case action.Verb == script.Advance:
		return l.advanceClock(action.Args)
	case slices.Contains(script.ClusterVerbs, action.Verb):
		return l.commandServers(ctx, action)
	case !isLeaving(&action):
		return l.beginStatement(ctx, action, args)
	case action.Verb == script.Crash:
		return l.crash(ctx, action)
	case l.IsConnected():
		l.current = &action
		l.Quit()
	default:
		return l.afterLeaving(ctx, action)
	}
	return nil
}

func (l *Lane) skip(reason string) {
	if !l.isSkipReported {
		l.isSkipReported = true
		l.stage.Emit(protocol.Skipped{Origin: l.Origin(), Reason: reason})
	}
}

// complain reports an error of our own.
func (l *Lane) complain(format string, args ...any) protocol.Error {
	failure := protocol.Error{Report: protocol.Report{Origin: l.Origin(), Severity: "ERROR", Message: fmt.Sprintf(format, args...)}}
	l.stage.Emit(failure)
	return failure
}

// fail reports an error of our own that ON_ERROR_STOP acts on.
func (l *Lane) fail(format string, args ...any) protocol.Error {
	failure := l.complain(format, args...)
	l.afterError(failure)
	return failure
}

func (l *Lane) echo(text string) { l.stage.Emit(protocol.Echo{Origin: l.Origin(), Text: text}) }

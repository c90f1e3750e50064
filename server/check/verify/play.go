// Package verify runs scenarios and holds them to what their files say.
package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"lockstep/server/check/explore"
	"lockstep/server/engine/run"
	"lockstep/server/engine/stage"
	"lockstep/server/format/scenario"
	"lockstep/server/format/script"
	"lockstep/server/format/transcript"
	"lockstep/server/postgres/sandbox"
)

// DefaultDeadline is how long a scenario may take, setup included. So may each of its orders.
const DefaultDeadline = 30 * time.Second

// Verifier runs scenarios on a pool. It is safe for concurrent use.
type Verifier struct {
	Pool     *sandbox.Pool
	Deadline time.Duration
	// Scheduler, if set, makes searches of the orders leave room for other work.
	Scheduler *explore.Scheduler
	// WholeStatements keeps searches from stopping inside a step.
	WholeStatements bool
	// DrawsCounterexamples gives the failure of a broken claim its picture, which takes two or three more runs.
	DrawsCounterexamples bool
	// BeforeStep, if set, is called before each step.
	BeforeStep func()

	// folder is where Fill finds the files that a setup includes.
	folder scenario.Folder
}

// comparison says whether a run stops where its output differs from the file.
type comparison bool

const (
	compareOutput comparison = true
	ignoreOutput  comparison = false
)

// play runs the steps in the file's order, and gives their output by index. The error is a *Failure unless our machinery failed.
func (v Verifier) play(ctx context.Context, s *scenario.Scenario, compare comparison) (outputs []transcript.Output, err error) {
	overdue := fmt.Errorf("the scenario did not end within %s; mend what holds it up, or raise --timeout", v.Deadline)
	ctx, cancel := context.WithTimeoutCause(ctx, v.Deadline, overdue)
	defer cancel()
	outputs = make([]transcript.Output, len(s.Steps))
	options := run.Options{Pool: v.Pool, Patience: 2 * v.Deadline, OnStep: func(_, i int, output transcript.Output) { outputs[i] = output }}
	unseen := newUnseenErrors(s)
	options.Emit = unseen.see
	if compare == compareOutput && v.Pool.KeepsUsed() && !canTellUsedServer(s) {
		options.Use = run.Repeated
	}
	r, err := run.Start(ctx, s, options)
	if err != nil {
		return nil, failureAt(ctx, s.Line, err, overdue)
	}
	defer func() {
		if options.Use == run.Repeated && err == nil && r.EndSessions(ctx) == nil {
			r.Finish(ctx)
		}
		r.Close()
	}()
	for {
		if v.BeforeStep != nil && r.NextStep("") >= 0 {
			v.BeforeStep()
		}
		i, err := r.PlayNext(ctx)
		switch {
		case err != nil && i < 0:
			return nil, failureAt(ctx, s.Line, err, overdue)
		case err != nil:
			return nil, failureAt(ctx, s.Steps[i].Line, err, overdue)
		case i < 0 && s.WorkerBlock() != nil:
			return outputs, cmp.Or(unseen.failure(), checkWorkersEnd(r, outputs))
		case i < 0:
			return outputs, checkNobodyWaits(r)
		case compare == compareOutput:
			if err := cmp.Or(CheckStep(s.Steps[i], outputs[i]), checkPrediction(s.PredictionAt(i), outputs[i], r)); err != nil {
				return nil, err
			}
		}
	}
}

// serverNumber finds output with an object's or a transaction's number, which is higher on a server that has been used.
var serverNumber = regexp.MustCompile(`(?i)(transaction|relation|database|object|oid|lock) \[?\d|pg_temp|pg_toast`)

// canTellUsedServer is stricter than sandbox.NeedsOf, since a transcript shows more than a claim asks.
func canTellUsedServer(s *scenario.Scenario) bool {
	needs := sandbox.NeedsOf(s.SQL())
	return needs.Server || needs.Connections || len(s.Databases) > 0 ||
		slices.ContainsFunc(s.Steps, func(step scenario.Step) bool { return serverNumber.MatchString(step.Written()) }) ||
		slices.ContainsFunc(s.SQL(), func(sql string) bool {
			words := script.WordsOf(sql)
			return words.Count("pg_*") > words.Count("pg_advisory_*", "pg_try_advisory_*", "pg_sleep", "pg_notify", "pg_typeof") ||
				words.Mention("explain", "vacuum", "regclass", "tableoid", "lo_*", "information_schema", "show")
		})
}

// failureAt makes a *Failure of an error that is the scenario's doing, and leaves any other as it is.
func failureAt(ctx context.Context, line int, err, overdue error) error {
	if cause := context.Cause(ctx); cause != nil && !errors.Is(cause, overdue) {
		return cause
	}
	fault, isFault := errors.AsType[*scenario.Error](err)
	late, isLate := errors.AsType[run.Overdue](err)
	isStopped := errors.Is(err, overdue) || errors.Is(err, stage.ErrServerStopped) || errors.As(err, new(stage.Overrun))
	switch {
	case isFault:
		return &Failure{Line: fault.Line, Message: fault.Message}
	case isLate:
		return &Failure{Line: line, Message: late.Cause.Error(), Detail: strings.Join(late.Doings, "\n")}
	case isStopped || errors.As(err, new(run.Refusal)):
		return &Failure{Line: line, Message: err.Error()}
	}
	return err
}

// CheckStep returns a *Failure unless the output is what the file expects.
func CheckStep(step scenario.Step, output transcript.Output) error {
	if step.IsUnwritten || output.Matches(step.Expected) {
		return nil
	}
	return &Failure{
		Line: step.Line, Message: step.Headline() + " did not give what the file expects",
		Expected: step.Written(), Actual: output.String(), Diff: output.Diff(step.Expected),
	}
}

func checkPrediction(prediction *scenario.Prediction, output transcript.Output, on *run.Run) error {
	if prediction == nil {
		return nil
	}
	var cameTrue []string
	isRight := true
	for _, i := range output.ChoicesThatHold(prediction, on.Blockers) {
		cameTrue = append(cameTrue, fmt.Sprintf("%q", prediction.Choices[i].Text))
		isRight = isRight && prediction.Choices[i].Right
	}
	message := "the answer marked right is not what PostgreSQL did: " + strings.Join(cameTrue, "") + " came true; move the [x]"
	switch {
	case len(cameTrue) == 0:
		message = "the answer marked right is not what PostgreSQL did, and no other is; mend the outcomes"
	case len(cameTrue) > 1:
		message = strings.Join(cameTrue, " and ") + " came true together; give each choice an outcome that rules out the others"
	case isRight:
		return nil
	}
	return &Failure{Line: prediction.Line, Message: message, Detail: output.String()}
}

func checkNobodyWaits(r *run.Run) error {
	for i, step := range r.Scenario.Steps {
		if !r.IsBusy(step.Session) || r.Scenario.NextStepOf(step.Session, i+1) >= 0 {
			continue
		}
		message := fmt.Sprintf(`the scenario ends while %s still runs; add the step %[1]s> \wait, or %[1]s> \cancel`, step.Session)
		if blockers := r.Blockers(step.Session); blockers != nil {
			const format = `the scenario ends while %s waits for %s; release the lock, or add the step %[1]s> \cancel`
			message = fmt.Sprintf(format, step.Session, strings.Join(blockers, ", "))
		}
		if r.Place(step.Session) != nil {
			message = fmt.Sprintf(`the scenario ends while %s is paused; add the step %[1]s> \continue`, step.Session)
		}
		return &Failure{Line: step.Line, Message: message}
	}
	return nil
}

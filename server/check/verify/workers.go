package verify

import (
	"fmt"
	"slices"
	"strings"

	"lockstep/server/engine/psql"
	"lockstep/server/engine/run"
	"lockstep/server/format/scenario"
	"lockstep/server/format/transcript"
	"lockstep/server/protocol"
)

// A worker has no transcript to be held to. Its claims judge it in a search. With none, the one run must show
// no wrong SQL and no stuck session, so that "ok" still says something.

// unseenErrors keeps the first wrong SQL or misplaced \retry in a step whose output is not compared.
type unseenErrors struct {
	scenario *scenario.Scenario
	// steps has the step of each turn.
	steps map[int]scenario.Step
	first *Failure
}

func newUnseenErrors(s *scenario.Scenario) *unseenErrors {
	return &unseenErrors{scenario: s, steps: map[int]scenario.Step{}}
}

func (u *unseenErrors) see(event protocol.Frame) {
	switch e := event.(type) {
	case protocol.Statement:
		if e.Step != nil {
			u.steps[e.Turn] = u.scenario.Steps[*e.Step]
		}
	case protocol.Error:
		isShown := func(step scenario.Step) bool { return transcript.ShowsError(step.Expected, e) }
		step := u.steps[e.Turn]
		if u.first != nil || !step.IsUnwritten {
			return
		}
		if e.Message == psql.RetryInTransaction {
			u.first = &Failure{Line: step.Line, Message: e.Message}
		}
		if !strings.HasPrefix(e.Code, "42") || len(u.scenario.Claims) > 0 || slices.ContainsFunc(u.scenario.Steps, isShown) {
			return
		}
		remedy := "mend the SQL"
		if strings.HasSuffix(e.Message, `":"`) {
			remedy = `set the variable, or end the worker at an earlier error with \set ON_ERROR_STOP on`
		}
		if e.Code == "42P02" {
			remedy = psql.BindAdvice
		}
		u.first = &Failure{Line: step.Line, Message: fmt.Sprintf("%s fails with %s: %s; %s", step.Headline(), e.Code, e.Message, remedy)}
	}
}

func (u *unseenErrors) failure() error {
	if u.first == nil {
		return nil
	}
	return u.first
}

// checkWorkersEnd leaves stuck workers to the claims, unless that would leave some of the file unchecked.
func checkWorkersEnd(r *run.Run, outputs []transcript.Output) error {
	s := r.Scenario
	mustEnd := len(s.Claims) == 0
	for i, step := range s.Steps {
		mustEnd = mustEnd || outputs[i] == nil && (!step.IsUnwritten || s.PredictionAt(i) != nil)
	}
	for i, step := range slices.Backward(s.Steps) {
		if !mustEnd || outputs[i] == nil || !r.IsBusy(step.Session) {
			continue
		}
		state := "has not ended"
		if blockers := r.Blockers(step.Session); blockers != nil {
			state = "waits for " + strings.Join(blockers, ", ")
		}
		const format = "the workers are stuck: %s %s, and nobody can go on; have each worker commit and release its locks"
		return &Failure{Line: step.Line, Message: fmt.Sprintf(format, step.Headline(), state)}
	}
	return nil
}

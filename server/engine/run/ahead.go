package run

import (
	"context"
	"slices"

	"lockstep/server/engine/stage"
	"lockstep/server/format/scenario"
	"lockstep/server/format/script"
)

// ConnectAhead makes the first step of each session as quick as a later one, unless the scenario could tell.
// It is for a run that watches locks, and comes before the first move.
func (r *Run) ConnectAhead(ctx context.Context) {
	s := r.Scenario
	seesLogins := func(sql string) bool { return stage.SeesLogins(script.WordsOf(sql)) }
	if r.Pool.IsBorrowed || !s.IsPlain() || slices.ContainsFunc(s.SQL(), seesLogins) {
		return
	}
	var callers []stage.Caller
	for _, step := range s.Steps {
		if step.Has(script.Quit) || step.Has(script.Crash) || step.Has(script.Connect) {
			break // a later backend may get the number of one that has gone
		}
		caller := stage.Caller{Application: step.Session, Role: r.roleOf(step.Session)}
		if slices.ContainsFunc(step.Actions, script.Action.Sends) && !slices.Contains(callers, caller) {
			callers = append(callers, caller)
		}
	}
	r.stage.ConnectAhead(ctx, callers)
}

// roleOf is empty for the learner's.
func (r *Run) roleOf(session string) string {
	if slices.Contains(r.Scenario.Limited, session) {
		return scenario.WorkerRole
	}
	return ""
}

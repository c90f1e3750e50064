package run

import (
	"cmp"
	"context"
	"slices"
	"time"

	"lockstep/server/engine/psql"
	"lockstep/server/format/script"
	"lockstep/server/protocol"
)

// nextInFile is the index of the first step that has not run, or -1. From a worker block on, nobody has chosen
// the order, so it passes over the sessions that are busy. If all are, one that has a \wait or a \cancel comes first.
func (r *Run) nextInFile() int {
	first, fallback := r.NextStep(""), -1
	if !r.isPastWorker() || first < 0 {
		return first
	}
	isPassed := map[string]bool{}
	for i, step := range r.Scenario.Steps {
		if r.hasRun[i] || isPassed[step.Session] {
			continue
		}
		isPassed[step.Session] = true
		switch canTake := r.CanTake(step.Session, step.Input) == nil; {
		case !r.IsBusy(step.Session), canTake && !step.IsUnwritten:
			return i
		case canTake && fallback < 0:
			fallback = i
		}
	}
	if fallback >= 0 {
		return fallback
	}
	return first
}

func (r *Run) isPastWorker() bool {
	block, next := r.Scenario.WorkerBlock(), r.NextStep("")
	return block != nil && (next < 0 || next >= block.First)
}

// keepsToScript reports whether the move is what the file has next. So is slow motion, for as long as nothing overtakes it.
func (r *Run) keepsToScript(move protocol.Move, input script.Input) bool {
	switch {
	case move.Step == nil:
		return input.GoesOn() && r.isInSlowMotion(r.find(move.Session))
	case slices.ContainsFunc(r.lanes, r.isInSlowMotion):
		return false
	case move.Pause != "" && r.Scenario.Steps[*move.Step].Stop != script.NoStop:
		return false
	}
	return *move.Step == r.NextStep("") || r.isPastWorker()
}

// isInSlowMotion reports whether the session is paused where the file does not pause it.
func (r *Run) isInSlowMotion(lane *psql.Lane) bool {
	if lane == nil || lane.Place() == nil {
		return false
	}
	for _, e := range slices.Backward(r.entries) {
		if e.Session == lane.Name && e.Step != nil && !e.input.Is(script.Wait) {
			return r.Scenario.Steps[*e.Step].Stop == script.NoStop
		}
	}
	return true
}

// PlayNext plays the next step in the file's order, and gives its index. That is -1 at the end,
// and once the workers are stuck: each that has steps left waits, and no timeout ends a wait.
func (r *Run) PlayNext(ctx context.Context) (index int, err error) {
	for {
		index = r.nextInFile()
		if index >= 0 {
			if step := r.Scenario.Steps[index]; !r.isPastWorker() || r.CanTake(step.Session, step.Input) == nil {
				return index, r.Play(ctx, protocol.Move{})
			}
		}
		if !r.isPastWorker() {
			return -1, nil
		}
		if hasEnded, err := r.sitOutAWait(ctx); err != nil {
			return index, err
		} else if !hasEnded {
			return -1, nil
		}
	}
}

func (r *Run) sitOutAWait(ctx context.Context) (hasEnded bool, err error) {
	patience := func(lane *psql.Lane) time.Duration {
		if lane.IsRunning() {
			return r.Patience
		}
		return r.PendingTimeout(lane.Name)
	}
	before := len(r.entries)
	nearestFirst := func(a, b *psql.Lane) int { return cmp.Compare(patience(a), patience(b)) }
	for _, lane := range slices.SortedStableFunc(slices.Values(r.lanes), nearestFirst) {
		if !lane.IsBusy() || patience(lane) == 0 {
			continue
		}
		err := r.Play(ctx, protocol.Move{Session: lane.Name, SQL: `\wait`, WithinMS: patience(lane).Milliseconds()})
		if err != nil || len(r.entries) > before {
			return true, err
		}
	}
	return false, nil
}

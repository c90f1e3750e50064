package run

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"lockstep/server/engine/psql"
	"lockstep/server/format/scenario"
	"lockstep/server/format/script"
	"lockstep/server/format/transcript"
	"lockstep/server/postgres/sandbox"
	"lockstep/server/protocol"
)

// Draft is a log as the steps of a file, which have no output yet.
type Draft struct {
	Steps []DraftStep
	// Notes say what was added to make the file complete, and what a file cannot say.
	Notes []string
}

// DraftStep is one step of a Draft.
type DraftStep struct {
	Session, Text string
	input         script.Input
	// events is what the step gave. It is nil for one that was added.
	events     []protocol.Frame
	isIdleQuit bool
}

// IsEventful reports whether the step did anything but give its own result.
func (s DraftStep) IsEventful() bool {
	return slices.ContainsFunc(s.events, func(event protocol.Frame) bool {
		result, isResult := event.(protocol.Result)
		return !isResult || result.Session != s.Session
	})
}

// Draft writes the run so far. It ends every wait, statement, \if and \retry that is open.
func (r *Run) Draft() *Draft {
	r.Overtake()
	d := &Draft{Notes: slices.Clone(r.gaps)}
	branches := map[string]script.Branches{}
	isAwaited := map[string]bool{}
	for i, e := range r.entries {
		end := len(r.events)
		if i+1 < len(r.entries) {
			end = r.entries[i+1].firstEvent
		}
		step := DraftStep{e.Session, e.input.Complete, e.input, append([]protocol.Frame{}, r.events[e.firstEvent:end]...), e.isIdleQuit}
		if e.leftRunning {
			step.Text = e.input.InBackground()
		}
		if e.leftRunning && !e.input.IsBackground {
			d.note("`\\background` was added where the run went on while a statement of %s still ran.", e.Session)
		}
		if e.IsByItself() {
			d.note("`%s` was added for what happened to %s by itself.", e.SQL, e.Session)
		}
		after, isBalanced := branchesAfter(branches[e.Session], e.input)
		switch {
		case e.Variant > 0:
		case e.input.GoesOn() && !e.wasPaused:
			d.leaveOut(step, "")
		case !isBalanced:
			d.leaveOut(step, "it continues a branch that was never begun")
		case e.isInVain:
			d.leaveOut(step, "the wait that it was to sit out did not end")
		case isAwaited[e.Session] && e.input.Is(script.Wait) && !e.wasBusy:
			d.leaveOut(step, "")
		default:
			d.Steps, branches[e.Session] = append(d.Steps, step), after
		}
		isAwaited[e.Session] = e.IsByItself()
	}
	d.close(r.lanes, branches)
	return d
}

func branchesAfter(before script.Branches, input script.Input) (after script.Branches, isBalanced bool) {
	after = slices.Clone(before)
	for _, action := range input.Actions {
		if action.Verb.IsBranching() && after.Apply(action.Verb, func() bool { return true }) != nil {
			return nil, false
		}
	}
	return after, true
}

// leaveOut gives the step before it what other sessions did meanwhile. Without a reason it makes no note.
func (d *Draft) leaveOut(step DraftStep, reason string) {
	if reason != "" {
		d.note("A step of %s is left out, since %s.", step.Session, reason)
	}
	for _, event := range step.events {
		own, hasOrigin := event.(interface{ From() protocol.Origin })
		if len(d.Steps) > 0 && (!hasOrigin || own.From().Session != step.Session) {
			last := &d.Steps[len(d.Steps)-1]
			last.events = append(last.events, event)
		}
	}
}

// LeaveOut takes steps out by their indexes, and counts them.
func (d *Draft) LeaveOut(isLeftOut func(i int) bool) (count int) {
	steps := d.Steps
	d.Steps = nil
	for i, step := range steps {
		if isLeftOut(i) {
			d.leaveOut(step, "")
			count++
		} else {
			d.Steps = append(d.Steps, step)
		}
	}
	return count
}

// DropIdleQuits takes out the last \quit of each client that held nothing, unless a step could tell that it had gone.
func (d *Draft) DropIdleQuits() {
	steps, lastOf := d.Steps, map[string]int{}
	var texts []string
	for i, step := range steps {
		lastOf[step.Session], texts = i, append(texts, step.Text)
	}
	if !sandbox.NeedsOf(texts).Connections {
		d.LeaveOut(func(i int) bool { return steps[i].isIdleQuit && lastOf[steps[i].Session] == i })
	}
}

// close cancels the latest waiter first, so that no cancel wakes another.
func (d *Draft) close(lanes []*psql.Lane, branches map[string]script.Branches) {
	since := func(lane *psql.Lane) time.Time { return cmp.Or(lane.Wait(), &protocol.Wait{}).Since }
	latestFirst := func(a, b *psql.Lane) int { return since(b).Compare(since(a)) }
	for _, lane := range slices.SortedStableFunc(slices.Values(lanes), latestFirst) {
		if lane.IsBusy() && !lane.IsAside() {
			d.Add(lane.Name, `\cancel`)
			d.note("A closing `\\cancel` was added, since the last statement of %s had not ended.", lane.Name)
		}
	}
	for _, lane := range lanes {
		for _, open := range slices.Backward(branches[lane.Name]) {
			_, closing := open.Names()
			d.Add(lane.Name, closing)
			d.note("A closing `%s` was added for %s.", closing, lane.Name)
		}
	}
}

func (d *Draft) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(d.Notes, text) {
		d.Notes = append(d.Notes, text)
	}
}

// Add puts one more step at the end.
func (d *Draft) Add(session, text string) {
	d.Steps = append(d.Steps, DraftStep{Session: session, Text: text})
}

// AddBeforeQuit puts a step of asker before the first \quit with which the session gave something up.
func (d *Draft) AddBeforeQuit(session, asker, text string) {
	at := slices.IndexFunc(d.Steps, func(step DraftStep) bool {
		return step.Session == session && step.input.Is(script.Quit) && !step.isIdleQuit
	})
	if at < 0 {
		at = len(d.Steps)
	}
	d.Steps = slices.Insert(d.Steps, at, DraftStep{Session: asker, Text: text})
}

// Block is the steps as a fenced block.
func (d *Draft) Block() string {
	steps := make([]string, len(d.Steps))
	for i, step := range d.Steps {
		steps[i] = scenario.StepText(step.Session, step.Text)
	}
	return scenario.Fenced("sql lockstep", strings.Join(steps, "\n"))
}

// Outputs is what a Live run showed at each step, up to the first that was added.
func (d *Draft) Outputs() (outputs []transcript.Output) {
	var recorder transcript.Recorder
	for i, step := range d.Steps {
		if step.events == nil {
			break
		}
		recorder.Add(protocol.Statement{Origin: protocol.Origin{Session: step.Session}, AwaitsEarlier: step.input.IsAboutEarlier()})
		for _, event := range step.events {
			recorder.Add(event)
		}
		outputs = append(outputs, recorder.Take(func(session string) bool {
			later := d.Steps[i+1:]
			next := slices.IndexFunc(later, func(other DraftStep) bool { return other.Session == session })
			return next >= 0 && later[next].input.Is(script.Wait)
		}))
	}
	return outputs
}

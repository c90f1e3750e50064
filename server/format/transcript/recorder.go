// Package transcript turns events into text, compares that with what a file expects, and rewrites the file.
package transcript

import (
	"cmp"
	"slices"

	"lockstep/server/protocol"
)

// Output is what one step shows: its own segment, and one for each session that resumed.
type Output []Segment

// Segment is one session's part of a step's output.
type Segment struct {
	Session string
	// Resumed is false for the step's own segment. Awaited is true if that is the end of a wait.
	Resumed, Awaited bool
	Events           []protocol.Frame
	Lines            []Line
}

// Recorder deals events out to the steps that show them. The zero value is ready for use.
type Recorder struct {
	session string
	own     []protocol.Frame
	// ownIsOver is true once the stepping session waits or pauses: what follows is a resume.
	ownIsOver bool
	// awaits is true in a \wait or \cancel until the wait ends, and awaited from then on.
	awaits, awaited bool
	// overdue is a wait of the stepping session that had ended by itself, unseen.
	overdue []protocol.Frame
	// held is what each session has to show at a later moment.
	held map[string][]protocol.Frame
	// waiters are in the order in which they began to wait.
	waiters []string
}

// Add takes the next event.
func (r *Recorder) Add(event protocol.Frame) {
	if r.held == nil {
		r.held = map[string][]protocol.Frame{}
	}
	var session string
	switch e := event.(type) {
	case protocol.Statement:
		r.begin(e)
		return
	case protocol.Running:
		// Its result is held for the session's next step. A session that the step woke has yet to resume.
		if e.Session == r.session && !r.ownIsOver {
			r.own, r.ownIsOver = append(r.own, e), true
		}
		return
	case protocol.Notification:
		session = e.Session
	case interface{ From() protocol.Origin }:
		session = e.From().Session
	default:
		return
	}
	if session == r.session && !r.ownIsOver && !r.isForNextStep(event) {
		r.addOwn(event)
		return
	}
	r.held[session] = append(r.held[session], event)
}

// isForNextStep is true of an idle timeout after the step's own answer. It arrives within the step only on a busy machine.
func (r *Recorder) isForNextStep(event protocol.Frame) bool {
	failure, isError := event.(protocol.Error)
	return isError && failure.Turn == 0 && failure.IsIdleTimeout() && slices.ContainsFunc(r.own, is[protocol.Result])
}

func (r *Recorder) begin(statement protocol.Statement) {
	r.session, r.awaits = statement.Session, statement.AwaitsEarlier
	r.own, r.overdue, r.ownIsOver, r.awaited = nil, nil, false, false
	if !r.awaits {
		r.overdue = r.takeResume(r.session)
	}
	earlier := r.held[r.session]
	delete(r.held, r.session)
	for _, event := range earlier {
		r.Add(event)
	}
}

func (r *Recorder) addOwn(event protocol.Frame) {
	if is[protocol.Resumed](event) && r.awaits {
		r.awaits, r.awaited = false, true
		return
	}
	if isStop(event) {
		r.ownIsOver = true
		r.beginsToWait(r.session)
	}
	r.own = append(r.own, event)
}

func (r *Recorder) beginsToWait(session string) {
	r.waiters = append(slices.DeleteFunc(r.waiters, func(name string) bool { return name == session }), session)
}

// takeResume removes a finished wait from what the session holds.
// Notifications and an idle session's FATAL stay, for its next step.
func (r *Recorder) takeResume(session string) (resume []protocol.Frame) {
	if !slices.ContainsFunc(r.held[session], is[protocol.Resumed]) {
		return nil
	}
	r.held[session] = slices.DeleteFunc(r.held[session], func(event protocol.Frame) bool {
		failure, isError := event.(protocol.Error)
		if is[protocol.Notification](event) || isError && failure.Turn == 0 {
			return false
		}
		resume = append(resume, event)
		return true
	})
	if slices.ContainsFunc(resume, isStop) {
		r.beginsToWait(session)
	}
	return resume
}

// Take returns the output of the step that has just settled. A resume is kept back
// if awaited says that the session's next step is \wait.
func (r *Recorder) Take(awaited func(session string) bool) Output {
	output := Output{newSegment(r.session, false, r.own)}
	output[0].Awaited = r.awaited
	if r.overdue != nil {
		output = append(output, newSegment(r.session, true, r.overdue))
	}
	for _, session := range slices.Clone(r.waiters) {
		if awaited(session) {
			continue
		}
		if resume := r.takeResume(session); resume != nil {
			output = append(output, newSegment(session, true, resume))
		}
	}
	r.session = ""
	return output
}

// newSegment puts the resume first, whatever notices came before it, and notifications after the results.
func newSegment(session string, resumed bool, events []protocol.Frame) Segment {
	if resumed {
		at := slices.IndexFunc(events, is[protocol.Resumed])
		events = slices.Concat(events[at:at+1], events[:at], events[at+1:])
	} else {
		places := map[string]int{
			protocol.Notification{}.Type(): 1, protocol.Waiting{}.Type(): 2, protocol.Running{}.Type(): 2, protocol.Paused{}.Type(): 2,
		}
		slices.SortStableFunc(events, func(a, b protocol.Frame) int { return cmp.Compare(places[a.Type()], places[b.Type()]) })
	}
	lines := Print(events)
	for i, line := range lines {
		if line.kind == timing {
			lines[i].Text = timingLabel + " " + ellipsis + " ms"
		}
	}
	return Segment{Session: session, Resumed: resumed, Events: events, Lines: lines}
}

func isStop(event protocol.Frame) bool {
	return is[protocol.Waiting](event) || is[protocol.Paused](event)
}

// After joins a step's output to what it gave before it paused, as if it had run whole.
func (o Output) After(earlier Output) Output {
	own := slices.DeleteFunc(slices.Clone(earlier[0].Events), is[protocol.Paused])
	return slices.Concat(Output{newSegment(o[0].Session, false, append(own, o[0].Events...))}, earlier[1:], o[1:])
}

func is[E protocol.Frame](event protocol.Frame) bool {
	_, matches := event.(E)
	return matches
}

package picture

import (
	"slices"

	"lockstep/server/format/script"
	"lockstep/server/format/transcript"
	"lockstep/server/protocol"
)

// step is a statement with the events that a transcript shows under it. That place does not depend on
// when a timeout fired, or on which of two woken sessions answered first.
type step struct {
	// statement is the zero value for what came by itself after the last one.
	statement protocol.Statement
	output    transcript.Output
	after     snapshot
}

// snapshot is what the server has said of sessions, locks and rows at one moment.
type snapshot struct {
	sessions protocol.Sessions
	locks    protocol.Locks
	tables   []protocol.Table
}

func (s *snapshot) see(frame protocol.Frame) {
	switch f := frame.(type) {
	case protocol.Sessions:
		s.sessions = f
	case protocol.Locks:
		s.locks = f
	case protocol.Tables:
		s.tables = f.Tables
	}
}

// session is the zero value for one that has not connected.
func (s snapshot) session(name string) protocol.SessionState {
	for _, session := range s.sessions.Sessions {
		if session.Name == name {
			return session
		}
	}
	return protocol.SessionState{}
}

func (s snapshot) isInTransaction(name string) bool {
	transaction := s.session(name).Transaction
	return transaction != "" && transaction != "none"
}

func inputOf(statement protocol.Statement) script.Input {
	inputs, _ := script.Split(clip(statement.SQL))
	if len(inputs) != 1 {
		return script.Input{}
	}
	return inputs[0]
}

// stepsOf gives the state before the first step, at most maxSteps steps, and the number of the others.
func stepsOf(run Run) (start snapshot, steps []step, omitted int) {
	frames := run.Frames
	var starts []int
	for i, frame := range frames {
		if _, isStatement := frame.(protocol.Statement); isStatement {
			starts = append(starts, i)
		}
	}
	if len(starts) == 0 {
		return start, nil, 0
	}
	for _, frame := range frames[:starts[0]] {
		start.see(frame)
	}
	omitted = max(0, len(starts)-maxSteps)
	steps = make([]step, len(starts)-omitted)
	inputs := make([]script.Input, len(steps))
	for i := range steps {
		steps[i].statement = frames[starts[i]].(protocol.Statement)
		inputs[i] = inputOf(steps[i].statement)
		steps[i].statement.AwaitsEarlier = inputs[i].IsAboutEarlier()
	}

	var recorder transcript.Recorder
	now, starts := start, append(starts, len(frames))
	for i := range steps {
		recorder.Add(steps[i].statement)
		for _, frame := range frames[starts[i]+1 : starts[i+1]] {
			recorder.Add(frame)
			now.see(frame)
		}
		steps[i].after = now
		steps[i].output = recorder.Take(func(session string) bool {
			next := slices.IndexFunc(steps[i+1:], func(later step) bool { return later.statement.Session == session })
			return next >= 0 && inputs[i+1+next].Is(script.Wait)
		})
	}
	// A file or an order ends with its last step. Whether more arrives before the sessions close is a matter of timing.
	if run.Steps != nil || run.Finding != nil || omitted > 0 {
		return start, steps, omitted
	}
	rest := heldBack(&recorder, run.sessionNames())
	if len(rest) > 0 {
		steps = append(steps, step{output: rest, after: now})
	}
	return start, steps, omitted
}

// heldBack is what a transcript would show at each session's next step, such as a notification.
func heldBack(recorder *transcript.Recorder, sessions []string) (rest transcript.Output) {
	for _, session := range sessions {
		recorder.Add(protocol.Statement{Origin: protocol.Origin{Session: session}})
		rest = append(rest, recorder.Take(func(string) bool { return false })...)
	}
	return slices.DeleteFunc(rest, func(segment transcript.Segment) bool { return len(segment.Events) == 0 })
}

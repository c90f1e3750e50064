package room

import (
	"slices"

	"lockstep/server/protocol"
)

// record is what it takes to make a run again.
type record struct {
	protocol.Subject
	Worker *string           `json:"worker,omitempty"`
	Moves  []protocol.Move   `json:"moves"`
	Queue  []protocol.Queued `json:"queue,omitempty"`

	// Reached is how far the trainer has stepped through the lesson, and Check their latest of a challenge. Only a stage has them.
	Reached int             `json:"reached,omitempty"`
	Check   *protocol.Check `json:"check,omitempty"`
}

// stepsRun holds the indexes of the scenario's steps that have run.
func (r *record) stepsRun() map[int]bool {
	steps := map[int]bool{}
	for _, move := range r.Moves {
		if move.Step != nil {
			steps[*move.Step] = true
		}
	}
	return steps
}

func (r *record) sessionOfQueued(id int) string {
	for _, entry := range r.Queue {
		if entry.ID == id {
			return entry.Session
		}
	}
	return ""
}

func (s *sharedRun) receive(frame protocol.Frame, text []byte) {
	switch frame.(type) {
	case protocol.InLine:
		s.broadcast(text)
		return
	case protocol.CaughtUp:
		s.live.isRepeating, s.record.Moves = false, s.live.log
		s.room.touch()
		s.catchEveryoneUp()
		return
	}
	wasRepeating := s.live.isRepeating
	s.follow(frame)
	s.historyBytes += len(text)
	if s.historyBytes <= 2*maxHistoryBytes {
		s.history = append(s.history, text)
	}
	if s.live.isHidden() {
		return
	}
	s.keepRecord(frame)
	if wasRepeating {
		s.catchEveryoneUp() // somebody has started over
	} else {
		s.broadcast(text)
	}
}

// follow keeps the state that is not stored up with the run.
func (s *sharedRun) follow(frame protocol.Frame) {
	l := s.live
	switch f := frame.(type) {
	case protocol.Ready:
		s.history, s.historyBytes, s.failedTurns, s.lastFailed = nil, 0, 0, false
		l.log, l.isSettled, l.isRepeating, l.isOffScript = nil, true, f.Repeats, false
	case protocol.Settled:
		l.isSettled = true
	case protocol.Statement:
		if !s.lastFailed {
			s.failedTurns = 0
		}
		l.isSettled, l.isOffScript, s.lastFailed = false, f.IsOffScript, false
	case protocol.Moved:
		l.log = append(l.log, f.Move)
	case protocol.Error:
		if !s.lastFailed && len(l.log) > 0 && l.log[len(l.log)-1].Step == nil {
			s.lastFailed = true
			s.failedTurns++
			wake(s.room.unannounced)
		}
	case protocol.Checked:
		if s.id == s.room.Stage && f.Choice != nil && !l.isOffScript {
			s.room.answerPoll(f.Step, *f.Choice)
		}
	}
}

// keepRecord keeps the record, the polls and the results up with the run.
func (s *sharedRun) keepRecord(frame protocol.Frame) {
	r, record := s.room, s.record
	switch f := frame.(type) {
	case protocol.Ready:
		s.clearRecord(f.Worker)
	case protocol.Queue:
		record.Queue = f.Queue
	case protocol.Moved:
		record.Moves = s.live.log
		// The queue's own frame comes later, and a restart before it must not send this twice.
		first := slices.IndexFunc(record.Queue, func(entry protocol.Queued) bool { return entry.Session == f.Move.Session })
		if first >= 0 && record.Queue[first].SQL == f.Move.SQL {
			record.Queue = slices.Delete(slices.Clone(record.Queue), first, first+1)
		}
		if s.id == r.Stage && s.live.isOffScript {
			r.reopenUnanswered()
		}
		if s.id == r.Stage && f.Move.Step != nil && !f.IsReplayed {
			r.noteStageStep(*f.Move.Step, s.live.isOffScript)
		}
		if !f.Move.IsByItself() {
			r.noteProgress(s.id, f)
		}
	default:
		return
	}
	r.touch()
}

// clearRecord is for a run that starts again.
func (s *sharedRun) clearRecord(worker *string) {
	s.record.Moves, s.record.Queue, s.record.Worker = nil, nil, worker
	if s.id == s.room.Stage {
		s.room.reopenUnanswered()
	}
}

package room

import (
	"slices"

	"lockstep/server/protocol"
)

// Watcher is one socket on one of the room's runs.
type Watcher struct {
	Visitor
	Peer
	run *sharedRun
}

// Watch sends a run's history, and then its frames as they come, until Leave is called.
func (r *Room) Watch(v Visitor, run string, peer Peer) (*Watcher, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case !r.admits(v):
		return nil, errClosed
	case r.Runs[run] == nil:
		return nil, errRunOver
	case !v.isTrainer && run != r.Stage && run != v.member.Run:
		return nil, Refusal("this run is somebody else's")
	}
	if r.shared[run] == nil {
		r.shared[run] = &sharedRun{room: r, id: run, record: r.Runs[run], watchers: map[*Watcher]bool{}}
	}
	w := &Watcher{Visitor: v, Peer: peer, run: r.shared[run]}
	w.run.admit(w)
	return w, nil
}

// Leave may be called more than once.
func (w *Watcher) Leave() {
	w.run.room.mu.Lock()
	defer w.run.room.mu.Unlock()
	delete(w.run.watchers, w)
}

// Do passes an op to the run, if this visitor may. Whatever answers it alone goes to them alone.
func (w *Watcher) Do(op protocol.Op) {
	w.run.room.mu.Lock()
	defer w.run.room.mu.Unlock()
	op.Reply = func(event protocol.Frame) { w.Send(protocol.Encode(event)) }
	err := w.mayDo(op)
	if err == nil {
		err = w.run.offer(op, w.Address)
	}
	if err != nil {
		op.Reply(protocol.Refused{ID: op.ID, Message: err.Error()})
	} else if op.Op == "reset" && w.member != nil && w.run.room.Mode == pair {
		w.run.noteRestart(w.member)
	}
}

func (s *sharedRun) noteRestart(by *member) {
	count := 1
	if s.restart != nil {
		count += s.restart.Count
	}
	s.restart = &protocol.Restart{By: protocol.Person{ID: by.ID, Name: by.Name}, Count: count}
	wake(s.room.unannounced)
}

func (w *Watcher) mayDo(op protocol.Op) error {
	r, s := w.run.room, w.run
	switch {
	case op.Fault != "":
		return Refusal(op.Fault)
	case !s.watchers[w] || r.isClosed:
		return errRunOver
	case op.Op == "load":
		return Refusal("a room runs only this server's scenarios")
	case w.isTrainer && s.id == r.Stage:
		return nil
	case w.isTrainer:
		return Refusal("this run is a learner's; you can only watch it")
	case s.id != w.member.Run:
		return Refusal("only the trainer can do this; fork a copy to try it yourself")
	case r.Mode != pair || op.Op == "reset" || op.Op == "markdown":
		return nil
	case op.Op == "attach":
		return Refusal("a pair's run takes no client of your own, since each of you has one session")
	}
	var sessions []string
	switch op.Op {
	case "unqueue":
		sessions = []string{s.record.sessionOfQueued(op.QueueEntry())}
	case "replay":
		for _, move := range op.Moves {
			if !move.IsByItself() && move.Variant == 0 {
				sessions = append(sessions, move.Session)
			}
		}
		for _, entry := range op.Queued {
			sessions = append(sessions, entry.Session)
		}
	default:
		sessions = []string{op.Session}
	}
	if slices.ContainsFunc(sessions, func(session string) bool { return !slices.Contains(w.member.Sessions, session) }) {
		return Refusal("you can act only in your own session")
	}
	return nil
}

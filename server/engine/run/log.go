package run

import (
	"slices"
	"time"

	"lockstep/server/engine/psql"
	"lockstep/server/format/script"
	"lockstep/server/protocol"
)

// replaySlack is how much longer than the first time a replay waits for what happened by itself.
const replaySlack = 3 * time.Second

// log is the one record of a run: the moves that were made, and those that happened by themselves.
type log struct {
	entries []entry
	// events is what the moves gave, if the run keeps that.
	events []protocol.Frame

	// isOpen is true from a move until all that it set off has ended or waits. quietAt is the
	// number of events at the last such moment, and endings is what has happened since.
	isOpen  bool
	quietAt int
	endings []ending
	// running holds the sessions that were left running, and activeAt when each session was last sent a step.
	running  map[string]bool
	activeAt map[string]time.Time

	// unclaimed counts each session's moves that happened by themselves before a replay came to expect them.
	unclaimed map[string]int
	expected  *expectation
}

func newLog() log {
	return log{running: map[string]bool{}, activeAt: map[string]time.Time{}, unclaimed: map[string]int{}}
}

type entry struct {
	protocol.Move
	input script.Input
	// firstEvent is where its events start.
	firstEvent int
	// wasBusy is true if its session waited or ran, and wasWaiting if it waited.
	wasBusy, wasWaiting bool
	// isInVain is true for a \wait after which its session still waited.
	isInVain bool
	// leftRunning is true if the run went on while something that it set off still ran.
	leftRunning bool
	// place is where its stop was reached, in this turn or after a wait. It is nil if it never was.
	place *protocol.Place
	// stirredOthers is true if another session did something before the next move.
	stirredOthers bool
	// wasPaused is true if its session was.
	wasPaused bool
	// isTurn is true if it reached the server.
	isTurn bool
	// isIdleQuit is true for the \quit of a client that held nothing.
	isIdleQuit bool
}

// ending is the end of a wait, of a statement that was left running, or of an idle connection.
type ending struct {
	session      string
	isDisconnect bool
	// isOwn is false if it may just follow from what another session did.
	isOwn bool
}

// Log gives the moves so far.
func (l *log) Log() []protocol.Move {
	moves := make([]protocol.Move, len(l.entries))
	for i, e := range l.entries {
		moves[i] = e.Move
	}
	return moves
}

// Moves counts them.
func (l *log) Moves() int { return len(l.entries) }

// Turns names the session of each move that reached the server.
func (l *log) Turns() []string {
	sessions := []string{}
	for _, e := range l.entries {
		if e.isTurn {
			sessions = append(sessions, e.Session)
		}
	}
	return sessions
}

func (l *log) last() *entry { return &l.entries[len(l.entries)-1] }

func (l *log) beginEntry(move protocol.Move, input script.Input, lane *psql.Lane) {
	wasBusy := lane.IsBusy()
	l.entries = append(l.entries, entry{Move: move, input: input, firstEvent: len(l.events), wasBusy: wasBusy, wasWaiting: lane.Wait() != nil})
	l.last().wasPaused, l.last().isTurn, l.isOpen = lane.Place() != nil, lane.ReachesServer(input), true
	delete(l.running, move.Session)
	delete(l.unclaimed, move.Session)
	if !wasBusy {
		l.activeAt[move.Session] = time.Now()
	}
}

func (r *Run) noteEvent(event protocol.Frame) {
	if own, hasOrigin := event.(interface{ From() protocol.Origin }); hasOrigin && len(r.entries) > 0 {
		r.last().stirredOthers = r.last().stirredOthers || own.From().Session != r.last().Session
	}
	switch e := event.(type) {
	case protocol.Sessions, protocol.Locks, protocol.Tables:
		return
	case protocol.Paused:
		r.notePlace(e)
	case protocol.Running:
		r.running[e.Session], r.last().leftRunning = true, true
	case protocol.Resumed:
		r.endings = append(r.endings, ending{session: e.Session})
	case protocol.Error:
		at := slices.Index(r.endings, ending{session: e.Session})
		if e.Turn == 0 {
			r.endings = append(r.endings, ending{session: e.Session, isDisconnect: true, isOwn: true})
		} else if at >= 0 && e.IsCutShort() {
			r.endings[at].isOwn = true
		}
	}
	if r.Use == Live {
		r.events = append(r.events, event)
	}
}

var (
	waitInput       = script.Input{Complete: `\wait`, Actions: []script.Action{{Verb: script.Wait}}}
	disconnectInput = script.Input{Complete: `\wait disconnect`, Actions: []script.Action{{Verb: script.Wait, Args: "disconnect"}}}
)

// logEndings adds what has happened by itself. This is the one place that decides what did.
func (r *Run) logEndings() {
	var endings []ending
	for _, lane := range r.lanes {
		if r.running[lane.Name] && !lane.IsRunning() {
			delete(r.running, lane.Name)
			endings = append(endings, ending{session: lane.Name, isOwn: true})
		}
	}
	for _, e := range r.endings {
		if !slices.ContainsFunc(endings, func(other ending) bool { return other.session == e.session && !e.isDisconnect }) {
			endings = append(endings, e)
		}
	}
	hasCause := r.isOpen || slices.ContainsFunc(endings, func(e ending) bool { return e.isOwn })
	var open entry
	firstEvent := r.quietAt
	if r.isOpen {
		r.last().isInVain = r.isInVain(r.last())
		open, firstEvent = *r.last(), len(r.events)
	}
	for _, e := range endings {
		isAwaited := e.session == open.Session && open.input.IsAboutEarlier() && e.isDisconnect == open.input.AwaitsDisconnect()
		if isAwaited || !e.isOwn && hasCause {
			continue
		}
		input := waitInput
		if e.isDisconnect {
			input = disconnectInput
		}
		within := time.Since(r.activeAt[e.session]) + replaySlack
		move := protocol.Move{Session: e.session, SQL: input.Complete, WithinMS: within.Milliseconds()}
		r.entries = append(r.entries, entry{Move: move, input: input, firstEvent: firstEvent, wasBusy: true})
		r.unclaimed[e.session]++
		r.Emit(protocol.Moved{Move: move})
		firstEvent = len(r.events)
	}
	r.isOpen, r.quietAt, r.endings = false, len(r.events), nil
}

func (r *Run) isInVain(e *entry) bool {
	lane := r.find(e.Session)
	if e.input.AwaitsDisconnect() {
		return lane.IsConnected()
	}
	return e.input.Is(script.Wait) && e.wasWaiting && lane.Wait() != nil && !slices.Contains(r.endings, ending{session: e.Session})
}

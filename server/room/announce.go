package room

import (
	"bytes"
	"cmp"
	"time"

	"lockstep/server/protocol"
	"lockstep/server/site/lesson"
)

// Signs that a learner is stuck.
const (
	stuckErrors = 3
	stuckChecks = 3
)

// listener is a room's socket, and what it was last told.
type listener struct {
	Visitor
	Peer
	roomFrame []byte
	lesson    lessonKey
}

type lessonKey struct {
	stage        string
	withheldFrom int
}

// Listen sends the room's state, now and as it changes, until leave is called.
func (r *Room) Listen(v Visitor, peer Peer) (leave func(), err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.admits(v) {
		return nil, errClosed
	}
	l := &listener{Visitor: v, Peer: peer}
	r.listeners[l] = true
	if v.member != nil && v.member.Run == "" && r.Mode == pair {
		r.place(v.member)
		r.touch()
	}
	wake(r.unannounced)
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.listeners, l)
		wake(r.unannounced)
	}, nil
}

func (m *member) inCast() protocol.Person {
	return protocol.Person{ID: m.ID, Name: m.Name, Sessions: m.Sessions}
}

func (r *Room) announce() {
	r.mu.Lock()
	defer r.mu.Unlock()
	polls, online := r.stagePolls(), r.online()
	delete(online, nil)
	common := protocol.Room{Code: r.Code, Mode: r.Mode, Subject: r.subject(), Stage: r.Stage, Online: len(online), Polls: []protocol.Poll{}}
	for _, p := range polls {
		common.Polls = append(common.Polls, p.view())
		common.IsVoting = common.IsVoting || r.isOpen(p)
	}
	owners, casts := map[string][]*member{}, map[string][]protocol.Person{}
	for _, m := range r.Members {
		person := m.inCast()
		person.IsAway = !online[m]
		owners[m.Run], casts[m.Run] = append(owners[m.Run], m), append(casts[m.Run], person)
	}
	lessons, withheldFrom := map[lessonKey][]byte{}, r.withheldFrom(polls)
	for l := range r.listeners {
		frame, key := common, lessonKey{r.Stage, -1}
		switch {
		case l.IsProjector:
			frame.Run, frame.Desk, key.withheldFrom = cmp.Or(r.Projected, r.Stage), r.desk(nil), withheldFrom
		case l.isTrainer:
			frame.Run, frame.Desk = r.Stage, r.desk(r.board(online))
		case l.member.Run == "":
			frame.Run, frame.You, key.withheldFrom = r.Stage, l.member.view(r.subject(), polls), withheldFrom
		default: // in a run of their own, they can find out every answer
			frame.Run, frame.You = l.member.Run, l.member.view(r.subject(), polls)
		}
		frame.Cast, frame.Check = casts[frame.Run], r.checkOf(frame.Run, owners[frame.Run])
		if s := r.shared[frame.Run]; s != nil {
			frame.Restart = s.restart
		}
		if l.lesson != key {
			if lessons[key] == nil {
				lessons[key] = r.lessonFrame(key.withheldFrom)
			}
			l.lesson = key
			l.Send(lessons[key])
		}
		if text := protocol.Encode(frame); !bytes.Equal(text, l.roomFrame) {
			l.roomFrame = text
			l.Send(text)
		}
	}
}

func (r *Room) lessonFrame(withheldFrom int) []byte {
	var shown *lesson.Lesson
	if found := r.materialOf(r.subject()); found != nil {
		shown = found.lesson
	}
	if withheldFrom >= 0 {
		shown = withoutAnswers(shown, withheldFrom)
	}
	return protocol.Encode(protocol.RoomLesson{Lesson: shown})
}

func (m *member) view(subject protocol.Subject, polls []*poll) *protocol.You {
	you := &protocol.You{Person: m.inCast(), Votes: map[int]int{}, WantsHelp: m.WantsHelp}
	if result := m.resultOf(subject); result != nil {
		you.HasPassed = result.Passed
	}
	for _, p := range polls {
		if choice, hasVoted := p.Votes[m.ID]; hasVoted {
			you.Votes[p.Step] = choice
		}
	}
	return you
}

func (r *Room) desk(board []protocol.BoardRow) *protocol.Desk {
	return &protocol.Desk{Invite: r.Invite, Agenda: r.Agenda, Item: r.Item, Projected: r.Projected, Board: board}
}

func (r *Room) board(online map[*member]bool) []protocol.BoardRow {
	rows := []protocol.BoardRow{}
	for _, m := range r.Members {
		row := protocol.BoardRow{Person: m.inCast(), IsOnline: online[m], Run: m.Run}
		if made := r.Runs[m.Run]; made != nil {
			row.Done = len(made.stepsRun())
		}
		if result := m.resultOf(r.subject()); result != nil {
			row.Result, row.Verdict = &result.Progress, cmp.Or(result.Check, &protocol.Check{}).Verdict
			if r.Mode != follow {
				row.Done = min(row.Done, result.Done)
			}
		}
		if !m.activeAt.IsZero() {
			row.IdleMS = time.Since(m.activeAt).Milliseconds()
		}
		switch {
		case m.WantsHelp:
			row.Stuck = "help"
		case row.Result != nil && !row.Result.Passed && row.Result.Checks >= stuckChecks:
			row.Stuck = "checks"
		case r.shared[m.Run] != nil && r.shared[m.Run].failedTurns >= stuckErrors:
			row.Stuck = "errors"
		}
		rows = append(rows, row)
	}
	return rows
}

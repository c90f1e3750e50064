package room

import (
	"bytes"
	"cmp"
	"time"

	"lockstep/server/lesson"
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

type roomFrame struct {
	Type string `json:"type"`
	Code string `json:"code"`
	Mode string `json:"mode"`
	Subject
	// Run is the one that this visitor should be looking at.
	Run    string     `json:"run"`
	Stage  string     `json:"stage"`
	Online int        `json:"online"`
	Polls  []pollView `json:"polls"`
	// IsVoting tells of an open poll, which a learner in a fork cannot see.
	IsVoting bool `json:"voting"`
	// Cast is who is in Run, unless that is the stage.
	Cast []castMember `json:"cast,omitempty"`
	You  *youView     `json:"you,omitempty"`
	*trainersView
}

type castMember struct {
	ID       int      `json:"id"`
	Name     string   `json:"name"`
	Sessions []string `json:"sessions,omitempty"`
}

type youView struct {
	castMember
	// Votes maps a poll's step to a choice.
	Votes     map[int]int `json:"votes"`
	WantsHelp bool        `json:"wants_help"`
}

type trainersView struct {
	Invite    string     `json:"invite"`
	Agenda    string     `json:"agenda"`
	Item      int        `json:"item"`
	Projected string     `json:"projected"`
	Board     []boardRow `json:"board,omitzero"`
}

type boardRow struct {
	castMember
	IsOnline bool    `json:"online"`
	Run      string  `json:"run"`
	Result   *result `json:"result,omitempty"`
	// Done counts the steps of Run, where Result has the furthest of any run.
	Done int `json:"done"`
	// Stuck is help, errors or checks. IdleMS lets the board show a long silence too.
	Stuck  string `json:"stuck,omitempty"`
	IdleMS int64  `json:"idle_ms"`
}

func (m *member) inCast() castMember { return castMember{m.ID, m.Name, m.Sessions} }

func (r *Room) announce() {
	r.mu.Lock()
	defer r.mu.Unlock()
	polls, online := r.stagePolls(), r.online()
	delete(online, nil)
	common := roomFrame{Type: "room", Code: r.Code, Mode: r.Mode, Subject: r.subject(), Stage: r.Stage, Online: len(online), Polls: []pollView{}}
	for _, p := range polls {
		common.Polls = append(common.Polls, p.view())
		common.IsVoting = common.IsVoting || r.isOpen(p)
	}
	casts := map[string][]castMember{}
	for _, m := range r.Members {
		casts[m.Run] = append(casts[m.Run], m.inCast())
	}
	lessons := map[lessonKey][]byte{}
	for l := range r.listeners {
		frame, key := common, lessonKey{r.Stage, r.withheldFrom(polls)}
		switch {
		case l.IsProjector:
			frame.Run, frame.trainersView = cmp.Or(r.Projected, r.Stage), r.trainersView(nil)
		case l.isTrainer:
			frame.Run, frame.trainersView, key.withheldFrom = r.Stage, r.trainersView(r.board(online)), -1
		default:
			frame.Run, frame.You = cmp.Or(l.member.Run, r.Stage), l.member.view(polls)
		}
		frame.Cast = casts[frame.Run]
		if l.lesson != key {
			if lessons[key] == nil {
				lessons[key] = r.lessonFrame(key.withheldFrom)
			}
			l.lesson = key
			l.Send(lessons[key])
		}
		if text := encode(frame); !bytes.Equal(text, l.roomFrame) {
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
	return encode(map[string]any{"type": "lesson", "lesson": shown})
}

func (m *member) view(polls []*poll) *youView {
	you := &youView{castMember: m.inCast(), Votes: map[int]int{}, WantsHelp: m.WantsHelp}
	for _, p := range polls {
		if choice, hasVoted := p.Votes[m.ID]; hasVoted {
			you.Votes[p.Step] = choice
		}
	}
	return you
}

func (r *Room) trainersView(board []boardRow) *trainersView {
	return &trainersView{Invite: r.Invite, Agenda: r.Agenda, Item: r.Item, Projected: r.Projected, Board: board}
}

func (r *Room) board(online map[*member]bool) []boardRow {
	rows := []boardRow{}
	for _, m := range r.Members {
		row := boardRow{castMember: m.inCast(), IsOnline: online[m], Run: m.Run, Result: m.resultOf(r.subject())}
		if made := r.Runs[m.Run]; made != nil {
			row.Done = len(made.stepsRun())
		}
		if !m.activeAt.IsZero() {
			row.IdleMS = time.Since(m.activeAt).Milliseconds()
		}
		switch {
		case m.WantsHelp:
			row.Stuck = "help"
		case row.Result != nil && !row.Result.Passed && row.Result.Checks >= stuckChecks:
			row.Stuck = "checks"
		case r.shows[m.Run] != nil && r.shows[m.Run].failedTurns >= stuckErrors:
			row.Stuck = "errors"
		}
		rows = append(rows, row)
	}
	return rows
}

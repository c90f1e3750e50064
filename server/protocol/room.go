package protocol

import "fmt"

// Subject names a scenario. The zero Subject is an empty playground.
type Subject struct {
	Scenario string `json:"scenario"`
	Part     int    `json:"part"`
}

func (s Subject) String() string {
	if s.Part > 1 {
		return fmt.Sprintf("%s (part %d)", s.Scenario, s.Part)
	}
	return s.Scenario
}

// RoomOp is a message from the client of a room's socket.
type RoomOp struct {
	Op string `json:"op" ts:"'go'|'agenda'|'gather'|'project'|'remove'|'reopen'|'lower'|'delete'|'vote'|'fork'|'return'|'help'|'ping'"`
	// ID comes back in the answer.
	ID       int     `json:"id,omitempty"`
	Scenario string  `json:"scenario,omitempty"`
	Part     int     `json:"part,omitempty"`
	Mode     string  `json:"mode,omitempty"`
	Agenda   *string `json:"agenda,omitempty"`
	Item     *int    `json:"item,omitempty"`
	Run      string  `json:"run,omitempty"`
	Member   int     `json:"member,omitempty"`
	Step     int     `json:"step,omitempty"`
	Choice   int     `json:"choice,omitempty"`
	On       bool    `json:"on,omitempty"`
}

// Room is the state of a room, as one visitor may see it.
type Room struct {
	Code string `json:"code"`
	Mode string `json:"mode" ts:"'follow' | 'pair' | 'practise'"`
	Subject
	// Run is the one that this visitor should be looking at.
	Run    string `json:"run"`
	Stage  string `json:"stage"`
	Online int    `json:"online"`
	Polls  []Poll `json:"polls"`
	// IsVoting tells of an open poll, which a learner in a fork cannot see.
	IsVoting bool `json:"voting"`
	// Cast is who is in Run, unless that is the stage.
	Cast []Person `json:"cast,omitempty"`
	// Check is the latest of a challenge, by whoever has Run.
	Check *Check `json:"check,omitempty"`
	// Restart is the latest in a pair's run.
	Restart *Restart `json:"restart,omitempty"`
	You     *You     `json:"you,omitempty"`
	*Desk
}

// Person is a learner. In a pair, Sessions are theirs alone.
type Person struct {
	ID       int      `json:"id"`
	Name     string   `json:"name"`
	Sessions []string `json:"sessions,omitempty"`
	// IsAway is true, in a cast, if they have no page open.
	IsAway bool `json:"away,omitempty"`
}

// Restart says who started a run over. Count tells one time from the next.
type Restart struct {
	By    Person `json:"by"`
	Count int    `json:"count"`
}

// You is what a learner is told of themselves.
type You struct {
	Person
	// Votes maps a poll's step to a choice.
	Votes     map[int]int `json:"votes"`
	WantsHelp bool        `json:"wants_help"`
	// HasPassed is about the room's challenge.
	HasPassed bool `json:"passed,omitempty"`
}

// Desk is what only the trainer and the projector are told.
type Desk struct {
	Invite    string     `json:"invite"`
	Agenda    string     `json:"agenda"`
	Item      int        `json:"item"`
	Projected string     `json:"projected"`
	Board     []BoardRow `json:"board,omitzero"`
}

// BoardRow is what the trainer sees of one learner.
type BoardRow struct {
	Person
	IsOnline bool      `json:"online"`
	Run      string    `json:"run"`
	Result   *Progress `json:"result,omitempty"`
	// Done counts the steps of Run, where Result has those of any run. Steps that were only watched do not count.
	Done int `json:"done"`
	// Verdict is that of the latest check.
	Verdict Verdict `json:"verdict,omitempty" ts:"Check['verdict']"`
	// Stuck is help, errors or checks. IdleMS lets the board show a long silence too.
	Stuck  string `json:"stuck,omitempty" ts:"'help' | 'errors' | 'checks'"`
	IdleMS int64  `json:"idle_ms"`
}

// Progress is what a learner has done of one scenario, alone or in a pair. Checks leaves out those that they stopped.
type Progress struct {
	Subject
	Done   int  `json:"done"`
	Steps  int  `json:"steps"`
	Checks int  `json:"checks,omitempty"`
	Passed bool `json:"passed,omitempty"`
}

// Poll is the state of one prediction in a room.
type Poll struct {
	Step     int  `json:"step"`
	Voted    int  `json:"voted"`
	IsClosed bool `json:"closed"`
	// Tally and Answer are left out until the poll has closed. Answer is -1 if no choice came true.
	Tally  []int `json:"tally,omitempty"`
	Answer *int  `json:"answer,omitempty"`
}

// RoomLesson is the room's scenario as a page shows it, or null for a playground.
type RoomLesson struct {
	Lesson any `json:"lesson" ts:"Lesson | null"`
}

func (Room) Type() string       { return "room" }
func (RoomLesson) Type() string { return "lesson" }

package protocol

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Op is a message from the client of a run, a search or an import.
type Op struct {
	Op string `json:"op" ts:"'step' | 'send' | 'unqueue' | 'reset' | 'load' | 'replay' | 'markdown' | 'explore' | 'stop' | 'import' | 'attach' | 'hold' | 'pass' | 'release'"`
	// ID comes back in the op's answer.
	ID      *int   `json:"id,omitempty"`
	Session string `json:"session,omitempty"`
	SQL     string `json:"sql,omitempty"`
	Queue   bool   `json:"queue,omitempty"`
	// Pause is for step and send, as in a Move.
	Pause string `json:"pause,omitempty"`
	// AllMoves tells a search that the client can replay pauses and variants.
	AllMoves bool `json:"all_moves,omitempty"`
	// Entry is what unqueue takes out. Without it, that is ID.
	Entry    *int   `json:"entry,omitempty"`
	Markdown string `json:"markdown,omitempty"`
	Part     int    `json:"part,omitempty"`
	// Worker is nil when the op has none. An empty one does nothing.
	Worker *string `json:"worker,omitempty"`
	// Moves are what replay makes, and Queued what it then puts in the queue.
	Moves  []Move   `json:"moves,omitempty" ts:"(Move | string)[]"`
	Queued []Queued `json:"queued,omitempty"`
	// The rest are for import. Spec is the text, of whatever kind. Permutation chooses in a spec, and Incident in a log.
	Spec        string `json:"spec,omitempty"`
	Name        string `json:"name,omitempty"`
	Permutation *int   `json:"permutation,omitempty"`
	Incident    int    `json:"incident,omitempty"`
	Setup       string `json:"setup,omitempty"`

	// Text is the whole message, for a socket that takes a RoomOp.
	Text []byte `json:"-"`
	// Fault is why the message could not be read. It is refused in its turn.
	Fault string `json:"-"`
	// Reply, if set, takes the answer, which is for this op's sender alone.
	Reply func(Frame) `json:"-"`
}

// QueueEntry is the entry that an unqueue means.
func (op Op) QueueEntry() int { return *cmp.Or(op.Entry, op.ID, new(0)) }

// DecodeOp reads a message.
func DecodeOp(text []byte) Op {
	op := Op{Text: text}
	err := json.Unmarshal(text, &op)
	if wrongType, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrongType.Field != "" {
		fault := fmt.Sprintf("the field %s cannot be a JSON %s", wrongType.Field, wrongType.Value)
		if wrongType.Field == "id" {
			op.ID = nil
		}
		return Op{ID: op.ID, Text: text, Fault: fault}
	}
	if err != nil || !utf8.Valid(text) {
		return Op{Fault: `a frame is one JSON object in UTF-8, such as {"op": "step"}`}
	}
	return op
}

// Move is one entry in the log of a run. Making a log's moves again gives the same run.
// A move with neither Step nor SQL is its session's next step of the scenario.
type Move struct {
	Session string `json:"session"`
	// Step is the index of a step of the scenario.
	Step *int `json:"step,omitempty"`
	// SQL is what was typed.
	SQL string `json:"sql,omitempty"`
	// Pause replaces the step's own \pause: a number of places, "commit", or NoPause.
	Pause string `json:"pause,omitempty"`
	// Variant, in a first move that has nothing else, chooses one of a challenge's, from 1.
	Variant int `json:"variant,omitempty"`
	// Overlaps is true if the move before it had left a statement running.
	Overlaps bool `json:"overlaps,omitempty"`
	// WithinMS marks what happened by itself, such as a timeout, and is how long a replay waits for it.
	// SQL is then the \wait that a file would say. The move is no turn.
	WithinMS int64 `json:"within_ms,omitempty"`
}

// NoPause lets a step run whole, whatever its text says.
const NoPause = "none"

// IsByItself reports whether nobody made the move.
func (m Move) IsByItself() bool { return m.WithinMS > 0 }

// shortWaitMS is how long a replay waits for the timeout of a move in its short form.
const shortWaitMS = 10_000

// Short is the move as a search sends it: "B" for B's next step, "B:pause 2" to pause that, "B:wait" to let B's
// timeout fire, "B:next 2", "B:continue" or "B:crash" for those commands, and ":variant 1".
func (m Move) Short() string {
	switch {
	case m.Variant > 0:
		return ":variant " + strconv.Itoa(m.Variant)
	case m.IsByItself():
		return m.Session + ":wait"
	case m.SQL != "":
		return m.Session + ":" + strings.TrimPrefix(m.SQL, `\`)
	case m.Pause != "":
		return m.Session + ":pause " + m.Pause
	}
	return m.Session
}

// IsPlain reports whether any client of a search can replay the move.
func (m Move) IsPlain() bool { return m.IsByItself() || m.Short() == m.Session }

// UnmarshalJSON also reads the short form.
func (m *Move) UnmarshalJSON(text []byte) (err error) {
	var short string
	if json.Unmarshal(text, &short) != nil {
		type fields Move
		return json.Unmarshal(text, (*fields)(m))
	}
	session, command, _ := strings.Cut(short, ":")
	*m = Move{Session: session}
	switch name, argument, _ := strings.Cut(command, " "); name {
	case "":
	case "wait":
		m.SQL, m.WithinMS = `\wait`, shortWaitMS
	case "pause":
		m.Pause = argument
	case "variant":
		m.Variant, err = strconv.Atoi(argument)
	default:
		m.SQL = `\` + command
	}
	return err
}

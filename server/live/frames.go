package live

import (
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"

	"lockstep/server/stage"
)

// Op is a frame from the client. docs/protocol.md describes each, and the frames below.
type Op struct {
	Op       string `json:"op"`
	Session  string `json:"session"`
	SQL      string `json:"sql"`
	Queue    bool   `json:"queue"`
	ID       int    `json:"id"`
	Markdown string `json:"markdown"`
	Part     int    `json:"part"`
	// Worker is nil when the frame has none; an empty one does nothing.
	Worker *string `json:"worker"`
	// Frame is the whole of it, for a socket that takes other ops.
	Frame []byte `json:"-"`
	// Fault is why the frame could not be read. It is refused in its turn.
	Fault string `json:"-"`
	// Reply, if set, takes what is for this op's sender alone: a refusal, or Markdown.
	Reply func(stage.Event) `json:"-"`
}

// DecodeOp reads a frame.
func DecodeOp(frame []byte) Op {
	op := Op{Frame: frame}
	err := json.Unmarshal(frame, &op)
	if wrongType, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrongType.Field != "" {
		return Op{Frame: frame, Fault: fmt.Sprintf("the field %s cannot be a JSON %s", wrongType.Field, wrongType.Value)}
	}
	if err != nil || !utf8.Valid(frame) {
		return Op{Fault: `a frame is one JSON object in UTF-8, such as {"op": "step"}`}
	}
	return op
}

// Encode writes an event as a frame: its fields, after its type.
func Encode(event stage.Event) ([]byte, error) {
	fields, err := json.Marshal(event)
	if err != nil {
		return nil, err
	}
	frame := fmt.Appendf(nil, `{"type":%q`, event.Type())
	if len(fields) > len("{}") {
		frame = append(frame, ',')
	}
	return append(frame, fields[1:]...), nil
}

// Ready says that a fresh server has run the setup.
type Ready struct {
	Version string `json:"version"`
	Steps   int    `json:"steps"`
	// Worker is a challenge's, and Script the steps that it made.
	Worker *string      `json:"worker,omitempty"`
	Script []ScriptStep `json:"script,omitzero"`
}

// ScriptStep is a step that is yet to run.
type ScriptStep struct {
	Session string `json:"session"`
	SQL     string `json:"sql"`
}

// InLine says that every sandbox is taken. Ready follows when one is free.
type InLine struct {
	Place int `json:"place"`
}

// Recording is a run of the scenario to watch while in line.
type Recording struct {
	Frames []json.RawMessage `json:"frames"`
}

// Settled ends an op: every statement has finished or waits.
type Settled struct{}

// Refused turns an op down or, if Fatal, ends the run.
type Refused struct {
	Message string `json:"message"`
	Line    int    `json:"line,omitempty"`
	Fatal   bool   `json:"fatal,omitempty"`
	Idle    bool   `json:"idle,omitempty"`
}

func (r Refused) Error() string { return r.Message }

// RefusalOf is how a client is told of any error.
func RefusalOf(err error) Refused {
	refused, _ := errors.AsType[Refused](err)
	return Refused{Message: err.Error(), Line: refused.Line, Idle: errors.Is(err, ErrIdle)}
}

// Checked compares a step of the scenario with its file.
type Checked struct {
	Turn    int    `json:"turn"`
	Step    int    `json:"step"`
	Output  string `json:"output"`
	Matches bool   `json:"matches"`
	Lesson  string `json:"lesson,omitempty"`
	Yours   string `json:"yours,omitempty"`
	Choice  *int   `json:"choice,omitempty"`
}

// Printed is a turn's output so far, as psql prints it.
type Printed struct {
	Turn int    `json:"turn"`
	Text string `json:"text"`
}

// Queue is the typed text that has not been sent yet.
type Queue struct {
	Queue []Queued `json:"queue"`
}

// Queued is one step in the queue.
type Queued struct {
	ID      int    `json:"id"`
	Session string `json:"session"`
	SQL     string `json:"sql"`
}

// Markdown is the run so far as a scenario file.
type Markdown struct {
	Text    string `json:"text"`
	Problem string `json:"problem,omitempty"`
}

func (Ready) Type() string     { return "ready" }
func (InLine) Type() string    { return "in_line" }
func (Recording) Type() string { return "recording" }
func (Settled) Type() string   { return "settled" }
func (Refused) Type() string   { return "refused" }
func (Checked) Type() string   { return "checked" }
func (Printed) Type() string   { return "printed" }
func (Queue) Type() string     { return "queue" }
func (Markdown) Type() string  { return "markdown" }

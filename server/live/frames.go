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
	// Fault is why the frame could not be read. It is refused in its turn.
	Fault string `json:"-"`
}

// DecodeOp reads a frame.
func DecodeOp(frame []byte) Op {
	var op Op
	err := json.Unmarshal(frame, &op)
	if wrongType, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrongType.Field != "" {
		return Op{Fault: fmt.Sprintf("the field %s cannot be a JSON %s", wrongType.Field, wrongType.Value)}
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
	// Script is the steps that a challenge's worker made.
	Script []ScriptStep `json:"script,omitzero"`
}

// ScriptStep is a step that is yet to run.
type ScriptStep struct {
	Session string `json:"session"`
	SQL     string `json:"sql"`
}

// Settled ends an op: every statement has finished or waits.
type Settled struct{}

// Refused turns an op down or, if Fatal, ends the run.
type Refused struct {
	Message string `json:"message"`
	Line    int    `json:"line,omitempty"`
	Fatal   bool   `json:"fatal,omitempty"`
}

func (r Refused) Error() string { return r.Message }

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

func (Ready) Type() string    { return "ready" }
func (Settled) Type() string  { return "settled" }
func (Refused) Type() string  { return "refused" }
func (Checked) Type() string  { return "checked" }
func (Printed) Type() string  { return "printed" }
func (Queue) Type() string    { return "queue" }
func (Markdown) Type() string { return "markdown" }

package protocol

import "encoding/json"

// Ready says that a fresh server has run the setup.
type Ready struct {
	Version string `json:"version"`
	Steps   int    `json:"steps"`
	// Worker is a challenge's, and Script the steps that it made.
	Worker *string      `json:"worker,omitempty"`
	Script []ScriptStep `json:"script,omitzero"`
	// Repeats is true if the frames up to CaughtUp repeat the run so far, which has moved to another server.
	Repeats bool `json:"repeats,omitempty"`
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

// Moved adds a move to the run's log.
type Moved struct {
	Move Move `json:"move"`
	// IsReplayed is true if a replay made it.
	IsReplayed bool `json:"-"`
}

// CaughtUp ends the history of a room's run, or what follows a Ready that Repeats.
type CaughtUp struct{}

// Done answers an op that was carried out.
type Done struct {
	ID int `json:"id"`
}

// Refused turns an op down or, if Fatal, ends the run.
type Refused struct {
	ID      *int   `json:"id,omitempty"`
	Message string `json:"message"`
	Line    int    `json:"line,omitempty"`
	Fatal   bool   `json:"fatal,omitempty"`
	Idle    bool   `json:"idle,omitempty"`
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
	// Varies is true if the step matches, and the file has three dots for some of its output.
	Varies bool `json:"varies,omitempty"`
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
	ID   *int   `json:"id,omitempty"`
	Text string `json:"text"`
	// Problem says where the file does not verify, or differs from the run.
	Problem string `json:"problem,omitempty"`
	// Notes say what was added to the run, or left out of it.
	Notes []string `json:"notes,omitempty"`
}

// Folder says that the files of a watched folder, or their verdicts, have changed.
type Folder struct {
	State string `json:"state"`
}

// Beat says only that the connection works.
type Beat struct{}

func (Beat) Type() string      { return "beat" }
func (Folder) Type() string    { return "folder" }
func (Ready) Type() string     { return "ready" }
func (InLine) Type() string    { return "in_line" }
func (Recording) Type() string { return "recording" }
func (Settled) Type() string   { return "settled" }
func (Moved) Type() string     { return "moved" }
func (CaughtUp) Type() string  { return "caught_up" }
func (Done) Type() string      { return "done" }
func (Refused) Type() string   { return "refused" }
func (Checked) Type() string   { return "checked" }
func (Printed) Type() string   { return "printed" }
func (Queue) Type() string     { return "queue" }
func (Markdown) Type() string  { return "markdown" }

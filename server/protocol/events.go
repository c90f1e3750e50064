package protocol

import "time"

// The frames in this file are the engine's events: what sessions do, wait for and hold.

// Origin says whose event it is. Turn is 0 when no step caused it.
type Origin struct {
	Turn    int    `json:"turn"`
	Session string `json:"session"`
}

// From returns the origin of an event that embeds one.
func (o Origin) From() Origin { return o }

// Statement starts a turn.
type Statement struct {
	Origin
	SQL string `json:"sql"`
	// Step is the index in the scenario, or nil for typed text.
	Step *int `json:"step,omitempty"`
	// IsOffScript is true from the first turn that is not the scenario's next, in the file's order.
	IsOffScript bool `json:"off_script,omitempty"`
	// AwaitsEarlier is true for \wait and \cancel: the session's waiting statement ends in this turn.
	AwaitsEarlier bool `json:"-"`
}

// Result is a statement's rows and command tag.
type Result struct {
	Origin
	Columns []string    `json:"columns" ts:"string[] | null"`
	Types   []ValueType `json:"types" ts:"ValueType[] | null"`
	Rows    [][]*string `json:"rows" ts:"(string | null)[][] | null"`
	Tag     string      `json:"tag"`
	Omitted int         `json:"omitted,omitempty"`
	Stored  bool        `json:"stored,omitempty"`
	// PIDs names the sessions whose process ids stand in the rows.
	PIDs map[string]string `json:"pids,omitempty"`
	// NotPIDs has the indexes of the columns in which such a number is no process id.
	NotPIDs []int `json:"not_pids,omitempty"`
	// PossiblePIDs are those numbers of columns with "pid" in their name that are not known to be ids. A file may name them.
	PossiblePIDs map[string]string `json:"-"`
	// IsTable is false for a bare command tag. A table may have no columns.
	IsTable bool    `json:"-"`
	Display Display `json:"-"`
}

// Display is how psql would print a table.
type Display struct {
	IsExpanded bool
	// Null is the text for one.
	Null  string
	Title string
	// HasOwnFooter is true if other lines follow in place of the count of rows.
	HasOwnFooter bool
}

// ValueType is as much of a column's type as matters for showing it.
type ValueType string

// The value types.
const (
	Text   ValueType = "text"
	Number ValueType = "number"
	Bool   ValueType = "bool"
	Void   ValueType = "void"
)

// Echo is text that is no result: from \echo, \? or COPY TO STDOUT.
type Echo struct {
	Origin
	Text string `json:"text"`
	// IsTiming marks what \timing prints, which differs on every run.
	IsTiming bool `json:"-"`
}

// Report holds the fields of an error or a notice. Code is empty for one of our own.
type Report struct {
	Origin
	Severity string `json:"severity"`
	Code     string `json:"code"`
	Message  string `json:"message"`
	Detail   string `json:"detail,omitempty"`
	Hint     string `json:"hint,omitempty"`
	Context  string `json:"context,omitempty"`
	Position int    `json:"position,omitempty"`
	Query    string `json:"query,omitempty"`
	// InternalQuery is SQL that a function ran, and InternalPosition a place in it.
	InternalQuery    string `json:"-"`
	InternalPosition int    `json:"-"`
	// Source has the further fields that \errverbose prints.
	Source Source `json:"-"`
	// Limit is the limit that this reports, if any.
	Limit Limit `json:"-"`
}

// Source is what an error is about, and where in the server it was raised.
type Source struct {
	Schema, Table, Column, DataType, Constraint string
	Routine, File                               string
	Line                                        int
}

// Limit names one of those in docs/sandbox.md, as logs and metrics do.
type Limit string

// The limits that a statement can meet.
const (
	LimitRunningTime Limit = "running_time"
	LimitMemory      Limit = "memory"
	LimitDisk        Limit = "disk"
	LimitOutput      Limit = "output"
	LimitNotices     Limit = "notices"
)

// Headline is the severity, the code and the message, as psql prints an error.
func (r Report) Headline() string {
	if r.Code == "" {
		return r.Severity + ":  " + r.Message
	}
	return r.Severity + ":  " + r.Code + ": " + r.Message
}

// Error is a failed statement or a lost connection.
type Error struct {
	Report
	// Cycle lists the sessions of a deadlock, victim first.
	Cycle []string `json:"cycle,omitempty"`
}

// IsTimeout is true of a lock timeout and a statement timeout, and so of NOWAIT and a cancel, which share their codes.
func (e Error) IsTimeout() bool { return e.Code == "55P03" || e.Code == "57014" }

// IsIdleTimeout is true of a connection that was ended for being idle, or for its transaction's length.
func (e Error) IsIdleTimeout() bool {
	return e.Code == "25P03" || e.Code == "57P05" || e.Code == "25P04"
}

// IsCutShort is true of a lock timeout, a cancelled statement, a terminated backend and a transaction timeout.
func (e Error) IsCutShort() bool {
	return e.IsTimeout() || e.Code == "57P01" || e.Code == "25P04"
}

// Notice is a message that fails nothing.
type Notice struct {
	Report
}

// Notification is a NOTIFY that reached a listener.
type Notification struct {
	Session   string `json:"session"`
	Channel   string `json:"channel"`
	Payload   string `json:"payload"`
	Sender    string `json:"from"`
	SenderPID uint32 `json:"-"`
}

// Skipped says that a step's statements were not sent.
type Skipped struct {
	Origin
	Reason string `json:"reason" ts:"'branch' | 'lost' | 'attempt' | 'stopped'"`
}

// The reasons for Skipped.
const (
	BranchNotTaken = "branch"
	ConnectionLost = "lost"
	AttemptFailed  = "attempt"
	ScriptStopped  = "stopped"
)

// Wait is what blocks a session.
type Wait struct {
	Blockers []string `json:"blockers"`
	Lock     Target   `json:"lock"`
	Mode     string   `json:"mode"`
	// Since tells one wait of a statement from its next.
	Since time.Time `json:"-"`
}

// PreparedTransaction stands for a blocker or holder that has no process.
const PreparedTransaction = "a prepared transaction"

// SerializableTransaction stands for the blockers of a DEFERRABLE wait that PostgreSQL does not name.
const SerializableTransaction = "a serializable transaction"

// Waiting says that a statement is blocked, and that its deadlock check has found nothing.
type Waiting struct {
	Origin
	Wait
}

// Running says that the run goes on while this turn's statement still runs.
type Running struct {
	Origin
}

// Paused says that a step has stopped at a place where others can overtake it.
type Paused struct {
	Origin
	Place
}

// Place is where a paused step stands.
type Place struct {
	Kind PlaceKind `json:"kind"`
	// Text says it in words, such as "about to try lock 17".
	Text string `json:"text"`
	// Key is that of an advisory call.
	Key string `json:"-"`
	// HasWritten is true before the commit of a statement that has changed or locked a row.
	HasWritten bool `json:"-"`
	// IsInLaterQuery is true once the step has sent more than one, which its text need not show.
	IsInLaterQuery bool `json:"-"`
}

// PlaceKind says what a paused step does next.
type PlaceKind string

// The kinds of place.
const (
	AfterSnapshot     PlaceKind = "snapshot"
	AtAdvisoryCall    PlaceKind = "lock"
	AtRow             PlaceKind = "row"
	BeforeCommit      PlaceKind = "commit"
	BetweenStatements PlaceKind = "statement"
)

// Resumed comes before the result, the error or the pause of a statement that was Waiting.
type Resumed struct {
	Origin
	WaitedMS int64 `json:"waited_ms"`
}

// Sessions is the state of every session so far.
type Sessions struct {
	Sessions []SessionState `json:"sessions"`
	Pooler   *Pooler        `json:"pooler,omitempty"`
	Standby  *Standby       `json:"standby,omitempty"`
}

// SessionState is one session's connection, transaction and wait.
type SessionState struct {
	Name        string `json:"name"`
	PID         uint32 `json:"pid,omitempty"`
	Database    string `json:"database"`
	State       string `json:"state" ts:"'idle' | 'running' | 'waiting' | 'paused' | 'disconnected'"`
	Transaction string `json:"transaction" ts:"'none' | 'open' | 'aborted'"`
	Place       *Place `json:"place,omitempty"`
	// Server is the pooler's server connection that it has now, if any. PID is then that one's.
	Server int `json:"server,omitempty"`
	*Wait
}

func (Statement) Type() string    { return "statement" }
func (Result) Type() string       { return "result" }
func (Echo) Type() string         { return "echo" }
func (Error) Type() string        { return "error" }
func (Notice) Type() string       { return "notice" }
func (Notification) Type() string { return "notification" }
func (Skipped) Type() string      { return "skipped" }
func (Waiting) Type() string      { return "waiting" }
func (Running) Type() string      { return "running" }
func (Paused) Type() string       { return "paused" }
func (Resumed) Type() string      { return "resumed" }
func (Sessions) Type() string     { return "sessions" }
func (Locks) Type() string        { return "locks" }
func (Tables) Type() string       { return "tables" }

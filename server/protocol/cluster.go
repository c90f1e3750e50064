package protocol

import "strconv"

// What a run may have beside its server: a pooler in front, and a standby behind.

// Pooler is a PgBouncer between the sessions and the server.
type Pooler struct {
	Mode string `json:"mode" yaml:"mode" ts:"'transaction' | 'session'"`
	// Size is the most server connections that it opens for one role in one database.
	Size int `json:"size" yaml:"size"`
}

// The modes of a pooler.
const (
	TransactionMode = "transaction"
	SessionMode     = "session"
)

// Standby is a streaming replica, and the sessions that connect to it.
type Standby struct {
	Sessions []string    `json:"sessions"`
	State    Replication `json:"state"`
}

// Replication is how a standby stands to its primary.
type Replication string

// The states of replication.
const (
	Streaming Replication = "streaming"
	Held      Replication = "held"
	Promoted  Replication = "promoted"
)

// These stand for a blocker that is no session.
const (
	// FreeServer is what a pooler's client waits for when each server connection is taken.
	FreeServer = "a free server connection"
	// TheStandby holds up a synchronous commit. ThePrimary has a lock on the standby, through replication.
	TheStandby = "the standby"
	ThePrimary = "the primary"
)

// ServerName names one of a pooler's server connections.
func ServerName(number int) string { return "server connection " + strconv.Itoa(number) }

// Served says which of a pooler's server connections runs a turn's statement.
type Served struct {
	Origin
	// Server counts them in the order in which they were opened, from 1.
	Server int `json:"server"`
	// IsKept is true if the session has had it since an earlier turn.
	IsKept bool `json:"kept,omitempty"`
}

func (Served) Type() string { return "served" }

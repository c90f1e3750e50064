package protocol

// The frames in this file are about people's own clients, which connect to a run through the proxy.

// Attached answers an attach: how a client logs in to this run. It is for the op's sender alone.
type Attached struct {
	ID *int `json:"id,omitempty"`
	// Host is empty if the port is open on every address of the server.
	Host     string `json:"host"`
	Port     int    `json:"port"`
	User     string `json:"user"`
	Password string `json:"password"`
	Database string `json:"database"`
	// IsLocal is true if only the server's own machine can reach the port.
	IsLocal bool `json:"local,omitempty"`
}

// Clients lists the sessions that are connections of a client.
type Clients struct {
	Clients []Client `json:"clients"`
	// HoldsNew is true if a connection is held from its start.
	HoldsNew bool `json:"holds_new,omitempty"`
}

// Client is one connection.
type Client struct {
	Session string `json:"session"`
	IsHeld  bool   `json:"held,omitempty"`
	// Next is the statement that a held client has sent, and PostgreSQL has not yet got.
	Next string `json:"next,omitempty"`
}

func (Attached) Type() string { return "attached" }
func (Clients) Type() string  { return "clients" }

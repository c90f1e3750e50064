package wire

import (
	"slices"

	"github.com/jackc/pgx/v5/pgproto3"
)

// Request is some messages of a client, of which at most one runs a statement. It is sent in place of a query.
type Request struct {
	Messages []*ClientMessage
	// SQL is the text that the position of an error refers to.
	SQL string
	// Tag, if set, is reported as the result of a request that runs no statement.
	Tag string
	// IsFetch has rows reported as those of a FETCH.
	IsFetch bool
	// IsImplicit is true in a transaction that only the client's Sync may end. It is reported as an open one.
	IsImplicit bool
	// IsCopy is true for a COPY, during which the server would ignore a Sync and refuse anything else.
	IsCopy bool

	// These are set by the time that Ready is posted. SkipsToSync is true if it failed, and the client's Sync is yet to come.
	HasFailed, SkipsToSync, HasCopiedIn bool
}

// ClientMessage is a message as the client wrote it.
type ClientMessage struct {
	Raw     []byte
	Decoded pgproto3.FrontendMessage
	// IsAnswered and ParameterTypes are set by the time that Ready is posted.
	IsAnswered     bool
	ParameterTypes []uint32
}

// The types of a client's messages.
const (
	ParseMessage    = 'P'
	BindMessage     = 'B'
	DescribeMessage = 'D'
	ExecuteMessage  = 'E'
	CloseMessage    = 'C'
	FlushMessage    = 'H'
	SyncMessage     = 'S'
	QueryMessage    = 'Q'
	FunctionMessage = 'F'
	copyDataMessage = 'd'
)

// Type is the message's first byte.
func (m *ClientMessage) Type() byte { return m.Raw[0] }

// EndsWithReady reports whether the server answers the message with ReadyForQuery, even after an error.
func (m *ClientMessage) EndsWithReady() bool {
	return m.Type() == SyncMessage || m.Type() == QueryMessage || m.Type() == FunctionMessage
}

func (m *ClientMessage) describesPortal() bool {
	describe, isDescribe := m.Decoded.(*pgproto3.Describe)
	return isDescribe && describe.ObjectType == 'P'
}

// outgoing is a message, and what becomes of its answer.
type outgoing struct {
	*ClientMessage
	// isOurs keeps its answer from the client, but for the rows of a statement.
	isOurs bool
	// showsColumns lets the client have the columns that a Describe of ours gives.
	showsColumns bool
	// endsPiece and endsRequest are for a marker.
	endsPiece, endsRequest bool
}

func ours(message pgproto3.FrontendMessage) outgoing {
	raw, _ := message.Encode(nil) // it is no larger than a message that was read
	return outgoing{ClientMessage: &ClientMessage{Raw: raw, Decoded: message}, isOurs: true}
}

// marker is answered once the backend has done all that was sent before it.
func marker(endsRequest bool) []outgoing {
	answered := ours(flush[0])
	answered.endsPiece, answered.endsRequest = !endsRequest, endsRequest
	return []outgoing{answered, ours(flush[1])}
}

// plan is what is left to send of a request.
type plan struct {
	// head comes before the Execute, and tail after it. A request without one is all tail.
	head    []outgoing
	execute outgoing
	tail    []outgoing
}

// planOf turns a simple query into an extended one, if it is to be sent in pieces.
func planOf(request *Request, isDivided bool) (p plan) {
	for _, message := range request.Messages {
		p.tail = append(p.tail, outgoing{ClientMessage: message})
	}
	if isDivided && len(p.tail) == 1 && p.tail[0].Type() == QueryMessage {
		describe, sync := ours(&pgproto3.Describe{ObjectType: 'P'}), ours(&pgproto3.Sync{})
		describe.showsColumns, sync.isOurs = true, false
		head := []outgoing{ours(&pgproto3.Parse{Query: request.SQL}), ours(&pgproto3.Bind{}), describe}
		return plan{head, ours(&pgproto3.Execute{}), []outgoing{sync}}
	}
	at := slices.IndexFunc(p.tail, func(m outgoing) bool { return m.Type() == ExecuteMessage })
	if at < 0 {
		return p
	}
	p.head, p.execute, p.tail = p.tail[:at:at], p.tail[at], p.tail[at+1:]
	// A driver that knows the columns does not ask for them again.
	describe := pgproto3.Describe{ObjectType: 'P', Name: p.execute.Decoded.(*pgproto3.Execute).Portal}
	if at == 0 || !p.head[at-1].describesPortal() || *p.head[at-1].Decoded.(*pgproto3.Describe) != describe {
		p.head = append(p.head, ours(&describe))
	}
	return p
}

package wire

import (
	"fmt"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"
)

// maxHeldBytes is how much of a paused statement's answer is kept from the client, which would not have it yet either.
const maxHeldBytes = 1 << 20

// answerer is the reader of a client's connection. It passes on what the client would get with no proxy between.
type answerer struct {
	reader
	relay *relay
	// unsent goes to the client before the next read.
	unsent []byte
	// lostBytes counts what came after the client had gone.
	isGone    bool
	lostBytes int
	status    byte
	// rows counts those of the statement, which was suspended by us if isRowByRow.
	rows       int
	isRowByRow bool
	values     *Values
	// binaryTypes has the type of each column that comes in binary, and 0 for the others.
	binaryTypes []uint32
}

func newAnswerer(conn *Conn, inbox *Inbox, zone string) *answerer {
	a := &answerer{reader: reader{conn: conn, inbox: inbox}, relay: conn.relay, status: 'I', values: NewValues()}
	a.values.setZone(zone)
	a.textOf = func(column int, value []byte) string {
		if column < len(a.binaryTypes) && a.binaryTypes[column] != 0 {
			return a.values.Text(a.binaryTypes[column], value)
		}
		return string(value)
	}
	return a
}

func (a *answerer) run() {
	limit := 0
	if a.relay.peer.Patience > 0 {
		limit = MaxMessageBytes
	}
	a.receiveAll(a, limit, a.answer)
	if a.fatal != nil && a.fatal.Code == "" {
		a.forward(&pgproto3.ErrorResponse{Severity: "FATAL", SeverityUnlocalized: "FATAL", Code: "54000", Message: a.fatal.Message})
	}
	a.flush()
	_ = a.relay.peer.Socket.Close()
	a.post(Closed{a.fatal})
}

// Read reads from the backend, once the client has what came before.
func (a *answerer) Read(buffer []byte) (int, error) {
	if len(a.unsent) > maxHeldBytes || len(a.unsent) > 0 && !a.relay.isInPieces() {
		a.flush()
	}
	return a.conn.stream.Read(buffer)
}

func (a *answerer) forward(message pgproto3.BackendMessage) {
	if encoded, err := message.Encode(a.unsent); err == nil {
		a.unsent = encoded
	}
}

// flush cuts off a client that does not read. The backend goes on, as it would if the client had died,
// until it has said more than any buffer would hold.
func (a *answerer) flush() {
	peer := a.relay.peer
	if a.isGone {
		a.lostBytes += len(a.unsent)
		if a.lostBytes > maxHeldBytes && !a.relay.hasLostPeer.Swap(true) {
			a.inbox.Wake()
		}
	} else if len(a.unsent) > 0 {
		if peer.Patience > 0 {
			_ = peer.Socket.SetWriteDeadline(time.Now().Add(peer.Patience))
		}
		if _, err := peer.Socket.Write(a.unsent); err != nil {
			a.isGone = true
			_ = peer.Socket.Close()
		}
	}
	if a.unsent = a.unsent[:0]; cap(a.unsent) > maxHeldBytes {
		a.unsent = nil
	}
}

func (a *answerer) answer(message pgproto3.BackendMessage) {
	switch m := message.(type) {
	case *pgproto3.NoticeResponse:
		if a.readGate(m) || a.readTap(m) {
			return
		}
		m.Where = withoutGates(m.Where)
	case *pgproto3.ParameterStatus:
		if m.Name == "TimeZone" {
			a.values.setZone(m.Value)
		}
	case *pgproto3.NotificationResponse:
	case *pgproto3.ErrorResponse:
		_, request := a.relay.match(m)
		m.Where, a.sql = withoutGates(m.Where), request.SQL
	case *pgproto3.DataRow:
		a.rows++
	default:
		a.answerMessage(message)
		return
	}
	a.forward(message)
	a.read(message)
}

// answerMessage is for an answer that depends on who asked.
func (a *answerer) answerMessage(message pgproto3.BackendMessage) {
	to, request := a.relay.match(message)
	switch m := message.(type) {
	case *pgproto3.RowDescription:
		if !to.isOurs || to.showsColumns {
			a.forward(m)
		}
		if to.Type() == QueryMessage || to.describesPortal() {
			a.beginRows(m)
		}
	case *pgproto3.PortalSuspended:
		if a.isRowByRow = to.isOurs; !to.isOurs {
			a.forward(m)
			a.endRows(request, fmt.Sprint("SELECT ", a.rows))
		}
	case *pgproto3.CommandComplete:
		if a.isRowByRow {
			m.CommandTag = fmt.Append(nil, "SELECT ", a.rows) // the server counts only the last piece
		}
		a.forward(m)
		a.endRows(request, string(m.CommandTag))
	case *pgproto3.CopyOutResponse, *pgproto3.CopyData, *pgproto3.EmptyQueryResponse:
		a.forward(m)
		a.read(m)
	default:
		if !to.isOurs {
			a.forward(m)
		}
		if ready, isReady := m.(*pgproto3.ReadyForQuery); isReady {
			a.endRequest(request, ready.TxStatus)
		} else if to.endsRequest {
			a.endRequest(request, a.status)
		} else if to.endsPiece {
			a.post(Flushed{})
		}
	}
}

func (a *answerer) beginRows(description *pgproto3.RowDescription) {
	a.binaryTypes = make([]uint32, len(description.Fields))
	for i, field := range description.Fields {
		if field.Format == pgproto3.BinaryFormat {
			a.binaryTypes[i] = field.DataTypeOID
		}
	}
	a.read(description)
}

func (a *answerer) endRows(request *Request, tag string) {
	if request.IsFetch {
		tag = fmt.Sprint("FETCH ", a.rows)
	}
	a.complete(tag)
	a.rows, a.isRowByRow = 0, false
}

func (a *answerer) endRequest(request *Request, status byte) {
	a.flush()
	a.dropRows()
	a.rows, a.isRowByRow = 0, false
	switch {
	case request.IsImplicit && request.HasFailed:
		status = 'E'
	case request.IsImplicit && status == 'I':
		status = 'T'
	}
	if request.Tag != "" && !request.HasFailed {
		a.complete(request.Tag)
	}
	a.status = status
	a.read(&pgproto3.ReadyForQuery{TxStatus: status})
}

// Package wire is one connection to PostgreSQL: statements in, whole results out.
package wire

import (
	"cmp"
	"context"
	"errors"
	"net"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"lockstep/server/protocol"
)

const (
	connectDeadline = 20 * time.Second
	quitDeadline    = 30 * time.Second
)

// Conn is one backend. Its owner writes, and a goroutine of its own reads. So a FATAL or a NOTIFY
// is seen when it comes, and COPY cannot hang it.
type Conn struct {
	PID    uint32
	stream net.Conn
	socket *Socket
	// handle is kept for cancel requests alone.
	handle *pgconn.PgConn
	done   chan struct{}
	// encoding is a string, which the reader keeps up to date.
	encoding atomic.Value
	// sendsRows is true during a CopyFrom, and isExtended if the last Query had parameters.
	sendsRows, isExtended atomic.Bool
	// relay is nil unless the connection is a client's.
	relay *relay
	// link is nil unless it leads to a pooler.
	link *link
}

// Message is what a backend said: a Result, Echo, Error, Notice or Notification of the protocol,
// none of them with a session yet, or one of the types below.
type Message any

type (
	// Ready ends the answer to a query or a ping. It is the transaction's status: I, T or E.
	Ready byte
	// Closed is the last message. PostgreSQL closes a socket only after releasing the backend's locks.
	Closed struct{ Fatal *protocol.Error }
	// Flushed says that the backend has done all that it was sent of a query whose Sync is held back.
	Flushed struct{}
	// RowsBegin says that a row set has started. Only a verbatim connection tells.
	RowsBegin struct{}
	// CopyBegins says that a COPY to or from the client has started. Only a verbatim connection tells.
	CopyBegins struct{ IsInward bool }
)

// Error is a connection or a statement that PostgreSQL refused.
type Error struct{ protocol.Report }

func (e *Error) Error() string { return e.Headline() }

// Dial connects, and posts the backend's messages to inbox. A verbatim connection drops no row and no notice.
// The error is an *Error if PostgreSQL turned the connection down.
func Dial(ctx context.Context, config *pgconn.Config, inbox *Inbox, isVerbatim bool) (*Conn, error) {
	c, _, err := connect(ctx, config)
	if err != nil {
		return nil, err
	}
	go func() {
		defer close(c.done)
		(&reader{conn: c, inbox: inbox, isVerbatim: isVerbatim}).run()
	}()
	return c, nil
}

func connect(ctx context.Context, config *pgconn.Config) (*Conn, map[string]string, error) {
	ctx, cancel := context.WithTimeout(ctx, connectDeadline)
	defer cancel()
	c := &Conn{done: make(chan struct{})}
	plainDial := config.DialFunc
	config.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		plain, err := plainDial(ctx, network, address)
		if err != nil || c.stream != nil {
			return plain, err
		}
		if c.socket, err = NewSocket(plain); err != nil {
			return nil, err
		}
		return c.socket, nil
	}
	var err error
	c.handle, err = pgconn.ConnectConfig(ctx, config)
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		severity := cmp.Or(e.SeverityUnlocalized, e.Severity) // PgBouncer sends only the second
		return nil, nil, &Error{protocol.Report{Severity: severity, Code: e.Code, Message: e.Message, Detail: e.Detail, Hint: e.Hint}}
	} else if err != nil {
		return nil, nil, err
	}
	// After a slow write pgx keeps a reader of its own on the socket, which would take our first answer.
	var hijacked *pgconn.HijackedConn
	if err = c.handle.SyncConn(ctx); err == nil {
		hijacked, err = c.handle.Hijack()
	}
	if err != nil {
		return nil, nil, errors.Join(err, c.handle.Close(ctx))
	}
	c.PID, c.stream = hijacked.PID, hijacked.Conn
	c.encoding.Store(hijacked.ParameterStatuses["client_encoding"])
	return c, hijacked.ParameterStatuses, nil
}

// write reports no error: if the connection is broken, the reader will say why.
func (c *Conn) write(messages ...pgproto3.FrontendMessage) {
	var buffer []byte
	var err error
	for _, message := range messages {
		if buffer, err = message.Encode(buffer); err != nil {
			_ = c.stream.Close()
			return
		}
	}
	_, _ = c.stream.Write(buffer)
}

// Query sends a simple query, or an extended one if parameters is not nil.
func (c *Conn) Query(sql string, parameters []string) {
	switch {
	case c.relay != nil:
		c.relay.sendWhole()
	case parameters == nil:
		c.isExtended.Store(false)
		c.write(&pgproto3.Query{String: sql})
	default:
		c.isExtended.Store(true)
		c.write(append(bind(sql, parameters), &pgproto3.Execute{}, &pgproto3.Sync{})...)
	}
}

func bind(sql string, parameters []string) []pgproto3.FrontendMessage {
	values := make([][]byte, len(parameters))
	for i, parameter := range parameters {
		values[i] = []byte(parameter)
	}
	return []pgproto3.FrontendMessage{&pgproto3.Parse{Query: sql}, &pgproto3.Bind{Parameters: values}, &pgproto3.Describe{ObjectType: 'P'}}
}

// flush has no answer of its own, so a portal that does not exist is closed before it.
var flush = []pgproto3.FrontendMessage{&pgproto3.Close{ObjectType: 'P', Name: "lockstep flush"}, &pgproto3.Flush{}}

// Bind begins a query in pieces, which Execute and Sync go on with. A SELECT takes its snapshot here.
// If flushes, Flushed or an error follows.
func (c *Conn) Bind(sql string, parameters []string, flushes bool) {
	if c.relay != nil {
		c.relay.sendHead(flushes)
		return
	}
	messages := bind(sql, parameters)
	if flushes {
		messages = append(messages, flush...)
	}
	c.write(messages...)
}

// Execute runs the bound query for one row, or to its end, and does not commit. Flushed or an error follows.
func (c *Conn) Execute(isOneRow bool) {
	if c.relay != nil {
		c.relay.sendExecute(isOneRow)
		return
	}
	execute := &pgproto3.Execute{}
	if isOneRow {
		execute.MaxRows = 1
	}
	c.write(append([]pgproto3.FrontendMessage{execute}, flush...)...)
}

// Sync ends a query in pieces, and commits it unless a transaction is open.
func (c *Conn) Sync() {
	if c.relay != nil {
		c.relay.sendTail()
		return
	}
	c.write(&pgproto3.Sync{})
}

// Ping is answered after everything that the server already had to say.
func (c *Conn) Ping() {
	if c.relay != nil {
		c.relay.sendWhole()
		return
	}
	c.Sync()
}

// Quit asks the backend to go. Closed follows.
func (c *Conn) Quit() { c.write(&pgproto3.Terminate{}) }

// Leave closes an idle connection, and returns once its backend has gone.
func (c *Conn) Leave(ctx context.Context) {
	c.Quit()
	select {
	case <-c.done:
	case <-time.After(quitDeadline):
	case <-ctx.Done():
	}
	c.Close()
}

// Cancel returns once the server has signalled the backend, so it cannot hit a later statement.
func (c *Conn) Cancel(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, connectDeadline)
	defer cancel()
	return cmp.Or(c.handle.CancelRequest(ctx), ctx.Err())
}

// Encoding is the client_encoding that the server last reported.
func (c *Conn) Encoding() string { return c.encoding.Load().(string) }

// IsDrained reports whether all that the backend has sent is in the inbox.
func (c *Conn) IsDrained() bool { return c.socket.IsDrained() }

// Done is closed after the last message.
func (c *Conn) Done() <-chan struct{} { return c.done }

// Close does not wait for the backend to go.
func (c *Conn) Close() {
	_ = c.stream.Close() // the reader may have closed it
	if c.relay != nil {
		_ = c.relay.peer.Socket.Close()
	}
	<-c.done
}

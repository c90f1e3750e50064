package wire

import (
	"context"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
)

// maxDirectWrite fits a socket's buffer, so that writing it cannot block.
const maxDirectWrite = 32 << 10

// Peer is a client that gets a connection's answers.
type Peer struct {
	Socket net.Conn
	// Patience, if set, is how long it may leave an answer unread. Messages are then held to MaxMessageBytes too.
	Patience time.Duration
}

// relay sends a client's messages in place of the owner's queries. The owner's goroutine and the reader's share it.
type relay struct {
	stream      net.Conn
	peer        Peer
	hasLostPeer atomic.Bool

	mu              sync.Mutex
	loaded, current *Request
	plan
	// isDivided is true while the owner sends the request in pieces, and holdsTail while its COPY runs.
	isDivided, holdsTail bool
	// openCopies counts those of the request that the server has begun, less those that the client has ended.
	openCopies int
	hasLeft    bool
	// awaited are the messages that have been sent and not yet answered.
	awaited []outgoing
	// written is closed once all that was sent is in the socket.
	written chan struct{}
}

// DialFor is Dial for a client's connection. It also gives the settings that the server reported.
// The peer's socket is closed with the connection.
func DialFor(ctx context.Context, config *pgconn.Config, inbox *Inbox, peer Peer) (*Conn, map[string]string, error) {
	c, settings, err := connect(ctx, config)
	if err != nil {
		return nil, nil, err
	}
	c.relay = &relay{stream: c.stream, peer: peer, current: &Request{}, written: make(chan struct{})}
	close(c.relay.written)
	answers := newAnswerer(c, inbox, settings["TimeZone"])
	go func() {
		defer close(c.done)
		answers.run()
	}()
	return c, settings, nil
}

// Load has the next Query or Bind of a client's connection send this request instead.
func (c *Conn) Load(request *Request) {
	c.relay.mu.Lock()
	defer c.relay.mu.Unlock()
	c.relay.loaded = request
}

// SendCopyData passes on a message of COPY FROM STDIN, and may block. Any goroutine may call it.
func (c *Conn) SendCopyData(raw []byte) {
	c.whileLinked(func() {
		c.relay.mu.Lock()
		written, hasFailed := c.relay.written, c.relay.current.HasFailed
		if raw[0] != copyDataMessage {
			c.relay.openCopies--
		}
		c.relay.mu.Unlock()
		// PostgreSQL ignores the rest of a COPY that has failed, but PgBouncer would await an answer.
		<-written
		if !hasFailed {
			_, _ = c.stream.Write(raw) // if the connection is broken, the reader will say why
		}
	})
}

// HasLostPeer reports whether PostgreSQL would by now have failed to write to the client, and ended the backend.
func (c *Conn) HasLostPeer() bool { return c.relay.hasLostPeer.Load() }

// EndCopy fails a COPY FROM STDIN whose client has gone, now or when it begins.
func (c *Conn) EndCopy() {
	c.relay.mu.Lock()
	c.relay.hasLeft = true
	isOpen := c.relay.openCopies > 0
	c.relay.mu.Unlock()
	if isOpen {
		c.SendCopyData(copyAbandoned)
	}
}

var copyAbandoned = ours(&pgproto3.CopyFail{Message: "the client has gone"}).Raw

// begin takes the request that is loaded. With none, it is a ping.
func (r *relay) begin(isDivided bool) {
	if r.loaded == nil {
		r.loaded = &Request{IsImplicit: r.current.IsImplicit}
	}
	r.current, r.loaded, r.openCopies = r.loaded, nil, 0
	r.plan, r.isDivided = planOf(r.current, isDivided), isDivided
}

func (r *relay) sendWhole() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.begin(false)
	switch {
	case r.execute.ClientMessage == nil:
		r.send(r.ending())
	case r.current.IsCopy:
		r.holdsTail = true
		r.send(append(r.head, r.execute, ours(&pgproto3.Flush{})))
	default:
		r.send(slices.Concat(r.head, []outgoing{r.execute}, r.ending()))
	}
}

func (r *relay) sendHead(flushes bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.begin(true); flushes {
		r.head = append(r.head, marker(false)...)
	}
	r.send(r.head)
}

func (r *relay) sendExecute(isOneRow bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.current.HasFailed {
		return // the owner has yet to hear of it
	}
	execute := r.execute
	if whole := execute.Decoded.(*pgproto3.Execute); isOneRow && whole.MaxRows == 0 {
		execute = ours(&pgproto3.Execute{Portal: whole.Portal, MaxRows: 1})
	}
	r.send(append([]outgoing{execute}, marker(false)...))
}

func (r *relay) sendTail() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.isDivided = false
	r.send(r.ending())
}

// ending is the rest of the request, and whatever makes the server say that it is done. A Sync of ours
// changes nothing in a transaction block. After an error it shows that the locks are free, and the proxy skips in the server's place.
func (r *relay) ending() []outgoing {
	request, tail := r.current, r.tail
	r.tail, r.holdsTail = nil, false
	isSynced := len(tail) > 0 && tail[len(tail)-1].EndsWithReady() && !request.HasCopiedIn
	switch {
	case request.HasFailed && isSynced:
		return tail[len(tail)-1:]
	case isSynced:
		return tail
	case request.HasFailed || request.HasCopiedIn:
		request.SkipsToSync = request.HasFailed
		return []outgoing{ours(&pgproto3.Sync{})}
	case request.IsImplicit:
		return append(tail, marker(true)...)
	}
	return append(tail, ours(&pgproto3.Sync{}))
}

func (r *relay) send(messages []outgoing) {
	var data []byte
	for _, message := range messages {
		if data = append(data, message.Raw...); message.Type() != FlushMessage {
			r.awaited = append(r.awaited, message)
		}
	}
	r.write(data)
}

// write never blocks, since a backend that waits for a lock reads nothing.
func (r *relay) write(data []byte) {
	select {
	case <-r.written:
		if len(data) <= maxDirectWrite {
			_, _ = r.stream.Write(data) // if the connection is broken, the reader will say why
			return
		}
	default:
	}
	earlier, written := r.written, make(chan struct{})
	r.written = written
	go func() {
		defer close(written)
		<-earlier
		_, _ = r.stream.Write(data)
	}()
}

// match gives the message that an answer belongs to, and sends what was held back for it.
func (r *relay) match(answer pgproto3.BackendMessage) (to outgoing, request *Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.awaited) == 0 {
		return outgoing{ClientMessage: &ClientMessage{Raw: []byte{QueryMessage}}}, r.current
	}
	to, isLast := r.awaited[0], false
	switch m := answer.(type) {
	case *pgproto3.ErrorResponse:
		r.current.HasFailed = true
		for len(r.awaited) > 0 && !r.awaited[0].EndsWithReady() {
			r.awaited = r.awaited[1:]
		}
		if len(r.awaited) == 0 && !r.isDivided {
			r.send(r.ending())
		}
	case *pgproto3.CopyInResponse:
		r.current.HasCopiedIn = true
		r.openCopies++
		if r.hasLeft && r.openCopies > 0 {
			r.openCopies--
			r.write(copyAbandoned)
		}
	case *pgproto3.ParameterDescription:
		to.ParameterTypes = slices.Clone(m.ParameterOIDs)
	case *pgproto3.RowDescription, *pgproto3.CommandComplete, *pgproto3.EmptyQueryResponse:
		isLast = !to.EndsWithReady()
	case *pgproto3.ParseComplete, *pgproto3.BindComplete, *pgproto3.CloseComplete, *pgproto3.NoData,
		*pgproto3.PortalSuspended, *pgproto3.ReadyForQuery:
		isLast = true
	}
	if isLast {
		to.IsAnswered, r.awaited = true, r.awaited[1:]
		if r.holdsTail && len(r.awaited) == 0 {
			r.send(r.ending())
		}
	}
	return to, r.current
}

func (r *relay) isInPieces() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.isDivided
}

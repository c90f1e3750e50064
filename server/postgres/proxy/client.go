package proxy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"lockstep/server/postgres/wire"
)

// Past these, a client is not read from until some of what it has sent has run.
const (
	maxQueuedPieces = 1000
	maxQueuedBytes  = 1 << 20
)

// Client is one connection. A goroutine of the server reads from it, and its methods are for the owner of the run.
type Client struct {
	Backend *wire.Conn

	socket    *wire.Socket
	isVisitor bool
	life      context.Context
	target    Target
	accepted  chan struct{}
	// taken fires when the queue has got shorter.
	taken chan struct{}
	translator
	next *Step

	mu          sync.Mutex
	queue       []queuedPiece
	queuedBytes int
	// arrived counts the pieces, and running is the number of the one that was last sent.
	arrived, running int
	// cancelsUpTo is the last piece that a cancel request may be meant for.
	cancelsUpTo int
	// leftAt is zero while it is connected.
	leftAt time.Time
}

type queuedPiece struct {
	piece
	at time.Time
}

func newClient(socket *wire.Socket, settings map[string]string, isVisitor bool) *Client {
	c := &Client{socket: socket, isVisitor: isVisitor, translator: newTranslator(settings)}
	c.accepted, c.taken = make(chan struct{}), make(chan struct{}, 1)
	return c
}

// Accept lets the client go on from its login.
func (c *Client) Accept() { close(c.accepted) }

// Refuse closes the connection, and its backend, with an error that gives the reason.
func (c *Client) Refuse(reason string) {
	hangUp(c.socket, fatal(tooManyClients, "%s", reason))
	c.Backend.Close()
}

// Dismiss closes the connection of a client that is past a limit. Its next step is then to quit.
func (c *Client) Dismiss(reason string) {
	hangUp(c.socket, fatal(limitExceeded, "%s", reason))
	c.next = &Step{Kind: Quit}
}

// WithoutIdleLeavers closes and takes out those that have gone without sending anything. None of them is a session yet.
func WithoutIdleLeavers(clients []*Client) []*Client {
	return slices.DeleteFunc(clients, func(c *Client) bool {
		if step := c.Next(false); step != nil && step.Kind == Quit {
			c.Backend.Close()
		}
		return c.isClosed()
	})
}

// IsDrained reports whether all that the client has sent so far is known to Next.
func (c *Client) IsDrained() bool {
	c.mu.Lock()
	hasLeft := !c.leftAt.IsZero()
	c.mu.Unlock()
	return hasLeft || c.isClosed() || c.socket.IsDrained()
}

func (c *Client) isClosed() bool {
	select {
	case <-c.Backend.Done():
		return true
	default:
		return false
	}
}

// awaitQueue returns once the condition holds, or the backend has gone.
func (c *Client) awaitQueue(isMet func() bool) {
	for !c.isClosed() {
		c.mu.Lock()
		mayGoOn := isMet()
		c.mu.Unlock()
		if mayGoOn {
			return
		}
		select {
		case <-c.taken:
		case <-c.Backend.Done():
		}
	}
}

func (c *Client) add(p piece) {
	if len(p) == 0 {
		return
	}
	c.awaitQueue(func() bool { return len(c.queue) < maxQueuedPieces && c.queuedBytes < maxQueuedBytes })
	c.mu.Lock()
	c.queue, c.queuedBytes, c.arrived = append(c.queue, queuedPiece{p, time.Now()}), c.queuedBytes+p.bytes(), c.arrived+1
	c.mu.Unlock()
	c.target.Wake()
}

// awaitTurnToCopy is needed since a client may send rows before it is asked for them.
func (c *Client) awaitTurnToCopy() { c.awaitQueue(func() bool { return len(c.queue) == 0 }) }

// leave is called when nothing more can be read. What was sent before still runs, as it would with no proxy.
func (c *Client) leave(cause error) {
	if errors.As(cause, new(*wire.Error)) {
		hangUp(c.socket, cause)
	}
	c.mu.Lock()
	c.leftAt = time.Now()
	c.mu.Unlock()
	c.target.Wake()
	c.awaitTurnToCopy()
	c.Backend.EndCopy()
}

func (c *Client) noteCancel() {
	c.mu.Lock()
	c.cancelsUpTo = c.arrived
	c.mu.Unlock()
	c.target.Wake()
}

// TakeCancel reports, once, whether the client has asked to cancel what its backend is busy with.
func (c *Client) TakeCancel() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	isMeant := c.running > 0 && c.running <= c.cancelsUpTo && c.runsMessages
	if isMeant {
		c.cancelsUpTo = 0
	}
	return isMeant
}

// Next is what the client would do next, or nil. It may be asked only while the backend has no request.
func (c *Client) Next(isInTransaction bool) *Step {
	for c.next == nil {
		c.mu.Lock()
		first, at := piece(nil), c.leftAt
		if len(c.queue) > 0 {
			first, at = c.queue[0].piece, c.queue[0].at
		}
		c.mu.Unlock()
		c.settle(isInTransaction)
		switch {
		case c.isVisitor && c.keptBytes() > maxKeptBytes:
			c.Dismiss(fmt.Sprintf("a connection may keep %d MiB of prepared statements and portals", maxKeptBytes>>20))
		case first == nil && !at.IsZero():
			_ = c.socket.Close() // some drivers wait for that, and a search may let others go first
			c.next = &Step{Kind: Quit, At: at}
		case first == nil:
			return nil
		case c.isSkipping && first[len(first)-1].Type() != wire.SyncMessage:
			c.take(len(first))
		default:
			c.next = c.translate(first, isInTransaction)
			c.next.At = at
		}
	}
	return c.next
}

// Send calls send, which sends one query on the backend. That query is the step that Next gave.
func (c *Client) Send(send func() error) error {
	step := c.next
	c.next, c.sent, c.runsMessages = nil, step, step.uses > 0
	c.Backend.Load(&step.request)
	err := send()
	c.take(step.uses)
	return err
}

// take removes so many messages from the first piece.
func (c *Client) take(count int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.running = c.arrived - len(c.queue) + 1
	first := &c.queue[0].piece
	c.queuedBytes -= (*first)[:count].bytes()
	if *first = (*first)[count:]; len(*first) == 0 {
		*first, c.queue = nil, c.queue[1:]
	}
	select {
	case c.taken <- struct{}{}:
	default:
	}
}

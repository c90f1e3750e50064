package wire

import (
	"context"
	"fmt"
	"sync"

	"github.com/jackc/pgx/v5/pgproto3"
)

// Behind a pooler, a connection has a backend only now and then. It asks for one with a Flush, and gives it back with another.
// A tap between the pooler and the server answers both, in notices that no SQL can raise.

type (
	// Linked says that the pooler has given the connection a server connection.
	Linked struct {
		Server int
		PID    uint32
	}
	// Finished says that the backend is ready, and that Ready follows once the server connection is released.
	Finished struct{}
)

const tapRoutine = "lockstep tap"

// Notice is how a tap says it.
func (l Linked) Notice() *pgproto3.NoticeResponse {
	return &pgproto3.NoticeResponse{Routine: tapRoutine, Message: fmt.Sprint(l.Server, l.PID)}
}

// Notice is how a tap says it.
func (Finished) Notice() *pgproto3.NoticeResponse {
	return &pgproto3.NoticeResponse{Routine: tapRoutine}
}

func (r *reader) readTap(notice *pgproto3.NoticeResponse) (isTap bool) {
	if notice.Routine != tapRoutine {
		return false
	}
	var linked Linked
	if _, err := fmt.Sscan(notice.Message, &linked.Server, &linked.PID); err == nil {
		r.post(linked)
	} else {
		r.post(Finished{})
	}
	return true
}

// link keeps a client's rows for a COPY behind their statement, and from a pooler that would take a server connection for them.
type link struct {
	mu sync.Mutex
	// begun is nil while there is no server connection. It is closed once the first statement has been sent on one.
	begun chan struct{}
}

// Pooled is called before anything is sent. PID is 0 from then on, except while the owner sets it to that of a Linked.
func (c *Conn) Pooled() { c.PID, c.link = 0, &link{} }

// IsPooled reports whether the connection leads to a pooler.
func (c *Conn) IsPooled() bool { return c.link != nil }

// Link asks the pooler for a server connection. Linked follows, once one is free.
func (c *Conn) Link() {
	c.link.mu.Lock()
	defer c.link.mu.Unlock()
	c.link.begun = make(chan struct{})
	c.write(&pgproto3.Flush{})
}

// Begin calls send, which sends the statement that Link was for.
func (c *Conn) Begin(ctx context.Context, send func(context.Context) error) error {
	defer close(c.link.begun)
	return send(ctx)
}

// Release follows Finished.
func (c *Conn) Release() {
	c.link.mu.Lock()
	defer c.link.mu.Unlock()
	c.PID, c.link.begun = 0, nil
	c.write(&pgproto3.Flush{})
}

// whileLinked calls write if the connection has a backend, or once it gets the one that it has asked for.
func (c *Conn) whileLinked(write func()) {
	if c.link == nil {
		write()
		return
	}
	c.link.mu.Lock()
	begun := c.link.begun
	c.link.mu.Unlock()
	if begun == nil {
		return
	}
	select {
	case <-begun:
	case <-c.done:
	}
	c.link.mu.Lock()
	defer c.link.mu.Unlock()
	if c.link.begun == begun {
		write()
	}
}

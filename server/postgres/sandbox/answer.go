package sandbox

import (
	"bytes"
	"context"
	"net"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// RequireAnswers makes a connection of Lockstep's own close itself when a question meets with silence for AnswerTime.
// Each of its queries then has a deadline, whoever sends it.
func (l Limits) RequireAnswers(config *pgconn.Config) {
	if l.AnswerTime == 0 {
		return
	}
	dial := config.DialFunc
	config.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		plain, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return &watchedConn{Conn: plain, limit: l.AnswerTime}, nil
	}
}

// watchedConn cannot use read deadlines: pgx sets its own, and may leave a read pending while it is idle.
type watchedConn struct {
	net.Conn
	limit time.Duration

	mu sync.Mutex
	// timer is nil unless an answer is due.
	timer *time.Timer
	// tail is the last of what has been read.
	tail []byte
}

// readyForQuery ends every answer. One byte of status follows it.
var readyForQuery = []byte("Z\x00\x00\x00\x05")

func (c *watchedConn) Write(data []byte) (int, error) {
	c.mu.Lock()
	if c.timer == nil {
		c.timer = time.AfterFunc(c.limit, func() { _ = c.Conn.Close() }) // the reader gets the error
	}
	c.mu.Unlock()
	return c.Conn.Write(data)
}

func (c *watchedConn) Read(into []byte) (int, error) {
	count, err := c.Conn.Read(into)
	c.mu.Lock()
	defer c.mu.Unlock()
	length := len(readyForQuery) + 1
	c.tail = append(c.tail, into[max(0, count-length):count]...)
	c.tail = c.tail[max(0, len(c.tail)-length):]
	switch {
	case c.timer == nil || count == 0:
	case bytes.HasPrefix(c.tail, readyForQuery) && len(c.tail) == length:
		c.timer.Stop()
		c.timer = nil
	default:
		c.timer.Reset(c.limit)
	}
	return count, err
}

func (c *watchedConn) Close() error {
	c.mu.Lock()
	if c.timer != nil {
		c.timer.Stop()
	}
	c.mu.Unlock()
	return c.Conn.Close()
}

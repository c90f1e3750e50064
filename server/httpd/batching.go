package httpd

import (
	"bufio"
	"errors"
	"net"
	"net/http"
	"sync"
)

// A step is about eight small frames, and the websocket library makes a system call of each.

// batchingWriter gives the library a batchingConn.
type batchingWriter struct{ http.ResponseWriter }

func (w batchingWriter) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffers, err := http.NewResponseController(w.ResponseWriter).Hijack()
	if err != nil {
		return nil, nil, err
	}
	return &batchingConn{Conn: conn, unsent: bufio.NewWriter(conn)}, buffers, nil
}

// batchingConn is written to by the socket's reader too, which answers pings.
type batchingConn struct {
	net.Conn

	mu         sync.Mutex
	unsent     *bufio.Writer
	isBatching bool
}

func (c *batchingConn) Write(data []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.isBatching {
		return c.unsent.Write(data)
	}
	return c.Conn.Write(data)
}

// batch sends together what is written while write runs.
func (c *batchingConn) batch(write func() error) error {
	c.mu.Lock()
	c.isBatching = true
	c.mu.Unlock()
	err := write()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.isBatching = false
	return errors.Join(err, c.unsent.Flush())
}

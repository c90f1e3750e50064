package wire

import (
	"errors"
	"io"
	"net"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// Socket is a connection that can tell when its reader has dealt with all that was sent.
// Without that, a notice raised just before a wait could be reported before or after it.
type Socket struct {
	net.Conn
	raw syscall.RawConn

	mu sync.Mutex
	// parked is true while the reader waits for more bytes.
	parked bool
}

// NewSocket closes conn if it is of no kind that can tell.
func NewSocket(conn net.Conn) (*Socket, error) {
	direct, ok := conn.(syscall.Conn)
	if !ok {
		return nil, errors.Join(errors.New("the connection is no socket"), conn.Close())
	}
	raw, err := direct.SyscallConn()
	return &Socket{Conn: conn, raw: raw}, err
}

func (s *Socket) Read(buffer []byte) (count int, err error) {
	waitErr := s.raw.Read(func(fd uintptr) (done bool) {
		s.mu.Lock()
		defer s.mu.Unlock()
		for err = unix.EINTR; errors.Is(err, unix.EINTR); {
			count, err = unix.Read(int(fd), buffer)
		}
		s.parked = errors.Is(err, unix.EAGAIN)
		return !s.parked
	})
	switch {
	case waitErr != nil:
		return 0, waitErr
	case err != nil:
		return 0, err
	case count == 0 && len(buffer) > 0:
		return 0, io.EOF
	}
	return count, nil
}

// IsDrained reports whether the reader waits for more, and nothing more has come.
func (s *Socket) IsDrained() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	isEmpty := false
	err := s.raw.Control(func(fd uintptr) {
		_, _, peekErr := unix.Recvfrom(int(fd), make([]byte, 1), unix.MSG_PEEK)
		isEmpty = errors.Is(peekErr, unix.EAGAIN)
	})
	return s.parked && isEmpty && err == nil
}

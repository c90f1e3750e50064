// Package proxy lets any PostgreSQL client connect to a run. It logs the client in, and cuts what it sends into steps.
package proxy

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"net"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"lockstep/server/postgres/wire"
)

// Loopback is a free port that only this machine can reach.
const Loopback = "127.0.0.1:0"

const (
	// maxStrangers bounds the connections that have not logged in. The oldest gives way, so silent ones keep nobody out.
	maxStrangers  = 256
	loginDeadline = 10 * time.Second
	// VisitorPatience is how long a visitor's client may leave an answer unread.
	VisitorPatience = 10 * time.Second
	acceptPause     = 50 * time.Millisecond
)

// Server is one port for any number of runs, each with its own password. It is safe for concurrent use.
type Server struct {
	address  string
	patience time.Duration
	life     context.Context
	end      context.CancelFunc
	tasks    sync.WaitGroup

	mu        sync.Mutex
	listener  net.Listener
	strangers []*wire.Socket
	// logins are by the hash of their passwords, and clients by that of their cancel keys.
	logins  map[[sha256.Size]byte]*Login
	clients map[[sha256.Size]byte]*Client
}

// NewServer opens no port yet. With a patience, clients are held to a visitor's limits.
func NewServer(address string, patience time.Duration) *Server {
	s := &Server{address: address, patience: patience, logins: map[[sha256.Size]byte]*Login{}, clients: map[[sha256.Size]byte]*Client{}}
	s.life, s.end = context.WithCancel(context.Background())
	return s
}

// NewLogin makes a password, and opens the port if it is the first.
func (s *Server) NewLogin(target Target) (*Login, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.life.Err(); err != nil {
		return nil, err
	}
	if s.listener == nil {
		listener, err := (&net.ListenConfig{}).Listen(s.life, "tcp", s.address)
		if err != nil {
			return nil, err
		}
		s.listener = listener
		s.tasks.Go(s.accept)
	}
	login := &Login{Address: s.listener.Addr().(*net.TCPAddr), Password: rand.Text(), server: s}
	login.Aim(target)
	s.logins[sha256.Sum256([]byte(login.Password))] = login
	return login, nil
}

// Close ends every connection, and closes the port.
func (s *Server) Close() {
	s.mu.Lock()
	if s.end(); s.listener != nil {
		_ = s.listener.Close()
	}
	s.mu.Unlock()
	s.tasks.Wait()
}

func (s *Server) accept() {
	for {
		plain, err := s.listener.Accept()
		var socket *wire.Socket
		if err == nil {
			socket, err = wire.NewSocket(plain)
		}
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			time.Sleep(acceptPause) // there are no files left for now
			continue
		}
		s.mu.Lock()
		if s.strangers = append(s.strangers, socket); len(s.strangers) > maxStrangers {
			_ = s.strangers[0].Close()
			s.strangers = slices.Delete(s.strangers, 0, 1)
		}
		s.mu.Unlock()
		s.tasks.Go(func() {
			stop := context.AfterFunc(s.life, func() { _ = socket.Close() })
			defer stop()
			s.serve(socket)
		})
	}
}

// IsLoggingIn reports whether some connection, of any login, has yet to be answered before it can give its password.
func (s *Server) IsLoggingIn() (isIt bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if raw, err := s.listener.(*net.TCPListener).SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { // it fails once the port is closed
			waiting, _ := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
			isIt = waiting > 0
		})
	}
	return isIt || slices.ContainsFunc(s.strangers, func(socket *wire.Socket) bool { return !socket.IsDrained() })
}

// findLogin is nil for a wrong password.
func (s *Server) findLogin(password string) *Login {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.logins[sha256.Sum256([]byte(password))]
}

func (s *Server) forgetStranger(socket *wire.Socket) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.strangers = slices.DeleteFunc(s.strangers, func(other *wire.Socket) bool { return other == socket })
}

// takeCancels lets requests with this key reach the client, until forget is called.
func (s *Server) takeCancels(key []byte, client *Client) (forget func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.clients[sha256.Sum256(key)] = client
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.clients, sha256.Sum256(key))
	}
}

func (s *Server) cancel(key []byte) {
	s.mu.Lock()
	client := s.clients[sha256.Sum256(key)]
	s.mu.Unlock()
	if client != nil {
		client.noteCancel()
	}
}

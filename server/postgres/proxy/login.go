package proxy

import (
	"context"
	"crypto/sha256"
	"net"
	"net/url"
	"strconv"
	"sync"

	"lockstep/server/postgres/sandbox"
	"lockstep/server/postgres/wire"
)

// Target is the run that a login's clients reach. Any goroutine may call its methods.
type Target interface {
	// Dial opens a backend for a client, with the settings that it asked for.
	Dial(ctx context.Context, settings map[string]string, peer wire.Peer) (*wire.Conn, map[string]string, error)
	// Wake says that a client has news.
	Wake()
}

// Login is one password, and the clients that have used it. It is safe for concurrent use.
type Login struct {
	Address  *net.TCPAddr
	Password string
	server   *Server

	mu     sync.Mutex
	target Target
	// life ends with the target, and its clients with it.
	life context.Context
	end  context.CancelFunc
	// dialing counts the clients that have given the password, and are not yet among the arrivals.
	dialing  int
	arrivals []*Client
}

// Aim disconnects the clients so far, and sends further ones to target.
func (l *Login) Aim(target Target) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.end != nil {
		l.end()
	}
	l.target, l.arrivals = target, nil
	l.life, l.end = context.WithCancel(l.server.life)
}

// Close disconnects the clients, and ends the password.
func (l *Login) Close() {
	l.server.mu.Lock()
	delete(l.server.logins, sha256.Sum256([]byte(l.Password)))
	l.server.mu.Unlock()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.end()
}

// Take gives the clients that have arrived since the last call. Each waits for Accept or Refuse.
func (l *Login) Take() (arrivals []*Client, areMoreComing bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	arrivals, l.arrivals = l.arrivals, nil
	return arrivals, l.dialing > 0
}

// dial gives the client a backend, and hands it to whoever calls Take.
func (l *Login) dial(c *Client, asked map[string]string) (reported map[string]string, err error) {
	l.mu.Lock()
	l.dialing++
	c.life, c.target = l.life, l.target
	l.mu.Unlock()
	l.server.forgetStranger(c.socket)
	c.Backend, reported, err = c.target.Dial(c.life, asked, wire.Peer{Socket: c.socket, Patience: l.server.patience})
	defer c.target.Wake()
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.dialing--; err == nil && c.life.Err() == nil {
		l.arrivals = append(l.arrivals, c)
	}
	return reported, err
}

// Environment tells a program on this machine how to connect.
func (l *Login) Environment() []string {
	address := url.URL{
		Scheme: "postgresql", User: url.UserPassword(sandbox.LearnerRole, l.Password), Host: l.Address.String(),
		Path: sandbox.Database, RawQuery: "sslmode=disable",
	}
	return []string{
		"DATABASE_URL=" + address.String(), "PGHOST=" + l.Address.IP.String(), "PGPORT=" + strconv.Itoa(l.Address.Port),
		"PGUSER=" + sandbox.LearnerRole, "PGPASSWORD=" + l.Password, "PGDATABASE=" + sandbox.Database, "PGSSLMODE=disable",
	}
}

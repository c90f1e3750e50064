package pooler

import (
	"bufio"
	"context"
	"encoding/binary"
	"io"
	"maps"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"lockstep/server/postgres/wire"
	"lockstep/server/protocol"
)

const (
	headerBytes = 5
	// exitDeadline is how long a backend has to notice that PgBouncer has closed its connection.
	exitDeadline = 5 * time.Second
)

// tap stands between PgBouncer and one backend. It tells a client which backend it has got. In transaction mode it
// also keeps back the message on which PgBouncer would take the backend away, until the client releases it.
// So server connections come free one at a time, and who gets which does not depend on timing.
type tap struct {
	pooler *Pooler
	server *wire.Socket
	// These are guarded by the pooler's mutex. linked is set at the login, and isClosing once PgBouncer has hung up.
	linked    wire.Linked
	isClosing bool

	// mu keeps the messages to PgBouncer whole, and guards what follows it.
	mu                    sync.Mutex
	toPooler              *bufio.Writer
	isLinked, isHeldReady bool
}

func (p *Pooler) accept() {
	for {
		conn, err := p.listener.Accept()
		if err != nil {
			return
		}
		p.tasks.Go(func() { p.serve(conn) })
	}
}

func (p *Pooler) serve(conn net.Conn) {
	defer conn.Close()
	plain, err := (&net.Dialer{}).DialContext(context.Background(), "unix", p.socket(serverPort))
	if err != nil {
		return // PgBouncer tells its client
	}
	server, err := wire.NewSocket(plain)
	if err != nil {
		return
	}
	defer server.Close()
	t := &tap{pooler: p, server: server, toPooler: bufio.NewWriter(conn)}
	p.mu.Lock()
	p.taps = append(p.taps, t)
	p.mu.Unlock()
	p.tasks.Go(func() {
		_ = t.passRequests(conn) // it ends when either side closes
		p.mu.Lock()
		t.isClosing = true
		p.mu.Unlock()
		// The backend closes its end only once it has released its locks.
		_, _ = plain.(*net.UnixConn).CloseWrite(), server.SetReadDeadline(time.Now().Add(exitDeadline))
	})
	_ = t.passAnswers() // likewise
	p.mu.Lock()
	defer p.mu.Unlock()
	p.taps = slices.DeleteFunc(p.taps, func(other *tap) bool { return other == t })
}

// peek gives the type and the whole size of the next message.
func peek(input *bufio.Reader) (kind byte, size int64, err error) {
	header, err := input.Peek(headerBytes)
	if err != nil {
		return 0, 0, err
	}
	return header[0], 1 + int64(binary.BigEndian.Uint32(header[1:])), nil
}

// pass copies one message, and flushes unless the next has begun to arrive.
func pass(output *bufio.Writer, input *bufio.Reader, size int64) error {
	if _, err := io.CopyN(output, input, size); err != nil || input.Buffered() >= headerBytes {
		return err
	}
	return output.Flush()
}

func (t *tap) passRequests(from net.Conn) error {
	// PgBouncer sends nothing more until its login is answered.
	first, err := pgproto3.NewBackend(from, nil).ReceiveStartupMessage()
	if err != nil {
		return err
	}
	if startup, isStartup := first.(*pgproto3.StartupMessage); isStartup {
		maps.Copy(startup.Parameters, t.pooler.Settings)
	}
	login, err := first.Encode(nil)
	input, output := bufio.NewReader(from), bufio.NewWriter(t.server)
	if err == nil {
		_, err = t.server.Write(login)
	}
	for err == nil {
		err = t.passRequest(input, output)
	}
	return err
}

func (t *tap) passRequest(input *bufio.Reader, output *bufio.Writer) error {
	kind, size, err := peek(input)
	if err != nil {
		return err
	}
	if kind == wire.FlushMessage {
		t.answerFlush()
	}
	return pass(output, input, size)
}

// answerFlush releases the backend, or names it to a client that may not know it yet.
func (t *tap) answerFlush() {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case t.isHeldReady:
		t.isLinked, t.isHeldReady = false, false
		t.say(&pgproto3.ReadyForQuery{TxStatus: 'I'})
	case !t.isLinked:
		t.isLinked = t.pooler.Mode == protocol.TransactionMode
		t.say(t.linked.Notice())
	}
}

func (t *tap) say(message pgproto3.BackendMessage) {
	encoded, _ := message.Encode(nil) // it is short
	_, _ = t.toPooler.Write(encoded)
	_ = t.toPooler.Flush() // if PgBouncer has gone, the next read says so
}

func (t *tap) passAnswers() error {
	for input := bufio.NewReader(t.server); ; {
		kind, size, err := peek(input)
		if err == nil {
			err = t.passAnswer(input, kind, size)
		}
		if err != nil {
			return err
		}
	}
}

func (t *tap) passAnswer(input *bufio.Reader, kind byte, size int64) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	const readyForQuery, backendKeyData = 'Z', 'K'
	if kind == readyForQuery || kind == backendKeyData {
		whole, err := input.Peek(int(size))
		switch {
		case err != nil:
			return err
		case kind == backendKeyData:
			t.noteLogin(binary.BigEndian.Uint32(whole[headerBytes:]))
		case t.isLinked && whole[headerBytes] == 'I':
			t.isHeldReady = true
			t.say(wire.Finished{}.Notice())
			_, err = input.Discard(len(whole))
			return err
		}
	}
	return pass(t.toPooler, input, size)
}

func (t *tap) noteLogin(pid uint32) {
	t.pooler.mu.Lock()
	defer t.pooler.mu.Unlock()
	t.pooler.opened++
	t.linked = wire.Linked{Server: t.pooler.opened, PID: pid}
}

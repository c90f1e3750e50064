package proxy

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"lockstep/server/postgres/sandbox"
	"lockstep/server/postgres/wire"
	"lockstep/server/protocol"
)

// The codes that stand in place of a version in a first message.
const (
	cancelCode = 80877102
	tlsCode    = 80877103
	gssCode    = 80877104
)

const (
	// maxStartupBytes is PostgreSQL's own limit.
	maxStartupBytes = 10_000
	// The lengths of a cancel key in protocol 3.0 and 3.2.
	shortKeyBytes, longKeyBytes = 4, 32
)

// The errors of the proxy's own.
const (
	protocolViolation = "08P01"
	notSupported      = "0A000"
	wrongPassword     = "28P01"
	noSuchDatabase    = "3D000"
	tooManyClients    = "53300"
	limitExceeded     = "54000"
	cannotConnect     = "57P03"
)

func fatal(code, format string, args ...any) *wire.Error {
	return &wire.Error{Report: protocol.Report{Severity: "FATAL", Code: code, Message: fmt.Sprintf(format, args...)}}
}

func write(socket net.Conn, messages ...pgproto3.BackendMessage) (err error) {
	var data []byte
	for _, message := range messages {
		if data, err = message.Encode(data); err != nil {
			return err
		}
	}
	_, err = socket.Write(data)
	return err
}

// hangUp tells the client why, if the error is one of PostgreSQL's kind.
func hangUp(socket net.Conn, err error) {
	if e, isForClient := errors.AsType[*wire.Error](err); isForClient {
		_ = socket.SetWriteDeadline(time.Now().Add(time.Second))
		_ = write(socket, &pgproto3.ErrorResponse{
			Severity: "FATAL", SeverityUnlocalized: "FATAL", Code: e.Code, Message: e.Message, Detail: e.Detail, Hint: e.Hint,
		})
	}
	_ = socket.Close()
}

// serve has one connection from its first byte to its last.
func (s *Server) serve(socket *wire.Socket) {
	_ = socket.SetDeadline(time.Now().Add(loginDeadline))
	input := bufio.NewReader(socket)
	startup, login, err := s.logIn(socket, input)
	defer s.forgetStranger(socket)
	if login == nil {
		hangUp(socket, err)
		return
	}
	_ = socket.SetDeadline(time.Time{})
	c := newClient(socket, startup.Parameters, s.patience > 0)
	reported, err := login.dial(c, startup.Parameters)
	if err != nil {
		refusal, _ := errors.AsType[*wire.Error](err)
		hangUp(socket, cmp.Or(refusal, fatal(cannotConnect, "the run has ended, or is starting again")))
		return
	}
	defer context.AfterFunc(c.life, c.Backend.Close)()
	key := &pgproto3.BackendKeyData{ProcessID: c.Backend.PID, SecretKey: make([]byte, shortKeyBytes)}
	if startup.ProtocolVersion == pgproto3.ProtocolVersion32 {
		key.SecretKey = make([]byte, longKeyBytes)
	}
	_, _ = rand.Read(key.SecretKey) // it never fails
	defer s.takeCancels(append(binary.BigEndian.AppendUint32(nil, key.ProcessID), key.SecretKey...), c)()
	if err = c.greet(reported, key); err == nil {
		err = c.readAll(input)
	}
	c.leave(err)
	<-c.Backend.Done()
}

// logIn gives no login if the connection is over, as that of a cancel request is at once.
func (s *Server) logIn(socket net.Conn, input *bufio.Reader) (startup pgproto3.StartupMessage, login *Login, err error) {
	body, err := readFirstMessage(socket, input)
	if err != nil {
		return startup, nil, err
	}
	if binary.BigEndian.Uint32(body) == cancelCode {
		s.cancel(body[4:])
		return startup, nil, nil
	}
	startup, answers, err := negotiate(body)
	if err == nil {
		err = write(socket, append(answers, &pgproto3.AuthenticationCleartextPassword{})...)
	}
	if err != nil {
		return startup, nil, err
	}
	raw, err := readMessage(input, maxStartupBytes)
	if err != nil {
		return startup, nil, err
	}
	asked := startup.Parameters
	login = s.findLogin(strings.TrimSuffix(string(raw[headerBytes:]), "\x00"))
	switch database := cmp.Or(asked["database"], asked["user"]); {
	case raw[0] != 'p' || login == nil || asked["user"] != sandbox.LearnerRole:
		refusal := fatal(wrongPassword, "password authentication failed for user %.63q", asked["user"])
		refusal.Hint = "The user is " + sandbox.LearnerRole + ", and a password lasts as long as its run."
		return startup, nil, refusal
	case database != sandbox.Database:
		return startup, nil, fatal(noSuchDatabase, "a client can reach only the database %s, and not %.63q", sandbox.Database, database)
	case !slices.Contains([]string{"", "false", "off", "no", "0"}, asked["replication"]):
		return startup, nil, fatal(notSupported, "Lockstep does not pass on replication")
	}
	maps.DeleteFunc(asked, func(name, _ string) bool { return name == "user" || name == "database" || name == "replication" })
	return startup, login, nil
}

// readFirstMessage declines encryption, and gives the body of what follows.
func readFirstMessage(socket net.Conn, input *bufio.Reader) ([]byte, error) {
	for range 3 {
		var length uint32
		if err := binary.Read(input, binary.BigEndian, &length); err != nil {
			return nil, err
		}
		if length < 8 || length > maxStartupBytes {
			return nil, fatal(protocolViolation, "this port speaks PostgreSQL's protocol, without TLS")
		}
		body := make([]byte, length-4)
		if _, err := io.ReadFull(input, body); err != nil {
			return nil, err
		}
		if code := binary.BigEndian.Uint32(body); code != tlsCode && code != gssCode {
			return body, nil
		}
		if _, err := socket.Write([]byte{'N'}); err != nil {
			return nil, err
		}
	}
	return nil, fatal(protocolViolation, "encryption has been declined already")
}

// negotiate brings a client down to a version and options that the proxy has.
func negotiate(body []byte) (startup pgproto3.StartupMessage, answers []pgproto3.BackendMessage, err error) {
	asked := binary.BigEndian.Uint32(body)
	if asked>>16 != 3 {
		return startup, nil, fatal(notSupported, "unsupported frontend protocol %d.%d: Lockstep supports 3.0 and 3.2", asked>>16, asked&0xffff)
	}
	version := uint32(pgproto3.ProtocolVersion32)
	if asked < version {
		version = pgproto3.ProtocolVersion30
	}
	binary.BigEndian.PutUint32(body, version)
	if startup.Decode(body) != nil {
		return startup, nil, fatal(protocolViolation, "invalid startup packet layout")
	}
	var unknown []string
	for name := range startup.Parameters {
		if strings.HasPrefix(name, "_pq_.") {
			unknown = append(unknown, name)
			delete(startup.Parameters, name)
		}
	}
	if version != asked || unknown != nil {
		answers = append(answers, &pgproto3.NegotiateProtocolVersion{NewestMinorProtocol: version, UnrecognizedOptions: unknown})
	}
	return startup, answers, nil
}

// greet ends the login, once the run has taken the client.
func (c *Client) greet(reported map[string]string, key *pgproto3.BackendKeyData) error {
	select {
	case <-c.accepted:
	case <-c.Backend.Done():
		return net.ErrClosed
	}
	greeting := []pgproto3.BackendMessage{&pgproto3.AuthenticationOk{}}
	for _, name := range slices.Sorted(maps.Keys(reported)) {
		greeting = append(greeting, &pgproto3.ParameterStatus{Name: name, Value: reported[name]})
	}
	return write(c.socket, append(greeting, key, &pgproto3.ReadyForQuery{TxStatus: 'I'})...)
}

package httpd

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"lockstep/server/postgres/sandbox"
	"lockstep/server/postgres/sandbox/sandboxtest"
	"lockstep/server/site/library"
)

func encoded(messages ...pgproto3.FrontendMessage) string {
	var bytes []byte
	for _, message := range messages {
		bytes = succeed(message.Encode(bytes))
	}
	return string(bytes)
}

// dial opens a connection and says these bytes.
func (l login) dial(bytes string) net.Conn {
	conn := succeed((&net.Dialer{}).DialContext(l.Context(), "tcp", l.address))
	l.Cleanup(func() { conn.Close() })
	succeed(io.WriteString(conn, bytes))
	return conn
}

// isClosed reads until the server ends the connection.
func (l login) isClosed(conn net.Conn) {
	l.Helper()
	succeed(0, conn.SetReadDeadline(time.Now().Add(time.Minute)))
	if _, err := io.Copy(io.Discard, conn); errors.Is(err, os.ErrDeadlineExceeded) {
		l.Error("the server has left the connection open")
	}
}

// faulty is a client that holds the lock 2, and then says these bytes.
func (l login) faulty(bytes string) net.Conn {
	c := l.as("faulty")
	c.gets("SELECT pg_advisory_lock(2)", "[[]]")
	_, _ = io.WriteString(c.Conn(), bytes) // the server need not read it all
	return c.Conn()
}

var startup = encoded(&pgproto3.StartupMessage{ProtocolVersion: pgproto3.ProtocolVersion30, Parameters: map[string]string{"user": "learner", "database": "lockstep"}})

// Each fault is given the login of a run, and a neighbour in that run.
var clientFaults = map[string]func(run login, neighbour ownClient){
	"a wrong password": func(run login, _ ownClient) {
		for _, password := range []string{"", "wrong", run.password[1:], run.password + "x"} {
			if _, err := (login{run.TB, run.address, password}).try(""); codeOf(err) != "28P01" {
				run.Errorf("%q gave %v", password, err)
			}
		}
	},
	"a broken handshake": func(run login, _ ownClient) {
		for _, bytes := range []string{
			"GET / HTTP/1.1\r\n\r\n", "\x00\x00\x00\x00", "\xff\xff\xff\xff", "\x00\x00\x00\x08\x00\x02\x00\x00", "\x00\x00\x00\x0c\x00\x03\x00\x00user",
			startup + encoded(&pgproto3.Query{String: "SELECT 1"}), startup + "p\x7f\xff\xff\xff", startup + "p\x00\x00\x00\x04",
		} {
			run.isClosed(run.dial(bytes))
		}
	},
	"a message that is none": func(run login, _ ownClient) {
		for _, bytes := range []string{"?\x00\x00\x00\x04", "Q\x00\x00\x00\x00", "Q\xff\xff\xff\xff", encoded(&pgproto3.PasswordMessage{})} {
			run.isClosed(run.faulty(bytes))
		}
	},
	"a message with a broken body": func(run login, _ ownClient) {
		const end = "S\x00\x00\x00\x04X\x00\x00\x00\x04"
		for _, bytes := range []string{
			"Q\x00\x00\x00\x04", "Q\x00\x00\x00\x05x", "P\x00\x00\x00\x08\x00\x00\xff\xff", "D\x00\x00\x00\x04", "E\x00\x00\x00\x05\x00", "C\x00\x00\x00\x04",
			"B\x00\x00\x00\x0e\x00\x00\x00\x00\x00\x01\x7f\xff\xff\xff", "B\x00\x00\x00\x0e\x00\x00\x00\x00\x00\x01\xff\xff\xff\xfe",
			encoded(&pgproto3.Execute{Portal: "missing"}), encoded(&pgproto3.CopyData{}, &pgproto3.CopyDone{}),
			encoded(&pgproto3.Parse{Query: "SELECT $1::int, $2::int[]"}, &pgproto3.Bind{ParameterFormatCodes: []int16{1}, Parameters: [][]byte{{1}, {0, 0, 0, 9}}}, &pgproto3.Execute{}),
			encoded(&pgproto3.Parse{Query: "SELECT $1, $2, $3"}, &pgproto3.Bind{ParameterFormatCodes: []int16{1, 7}, Parameters: [][]byte{{}, {}, {}}}, &pgproto3.Execute{}),
			encoded(&pgproto3.Parse{Query: "SELECT $0, $99999999999999999999"}, &pgproto3.Bind{}, &pgproto3.Execute{}),
		} {
			run.isClosed(run.faulty(bytes + end))
		}
	},
	"an oversized message": func(run login, _ ownClient) {
		run.isClosed(run.faulty("Q\x7f\xff\xff\xff"))
		run.isClosed(run.faulty(encoded(&pgproto3.Query{String: "SELECT 1" + strings.Repeat(" ", 16<<20)})))
	},
	"silent connections": func(run login, _ ownClient) {
		var silent []net.Conn
		for _, bytes := range slices.Repeat([]string{"", startup[:5], startup}, 4) {
			silent = append(silent, run.dial(bytes))
		}
		// They take none of the run's eight places.
		run.as("late").gets("SELECT 1", "[[1]]")
		for _, conn := range silent {
			run.isClosed(conn)
		}
	},
	"half a message": func(run login, neighbour ownClient) {
		conn := run.faulty(encoded(&pgproto3.Parse{Query: "SELECT 1"}, &pgproto3.Bind{}, &pgproto3.Execute{}) + "Q\x00\x00\x01\x00SEL")
		neighbour.gets("SELECT pg_try_advisory_lock(2)", "[[f]]")
		conn.Close()
	},
	"a client that stops reading": func(run login, neighbour ownClient) {
		run.faulty(encoded(&pgproto3.Query{String: "SELECT repeat('x', 1000), generate_series(1, 1e15::bigint)"}))
		sandboxtest.Eventually(run, "the neighbour sees it stall", func() bool {
			return neighbour.ask("SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'ClientWrite'") == "[[1]]"
		})
	},
	"a client that vanishes while it waits": func(run login, neighbour ownClient) {
		conn := run.faulty(encoded(&pgproto3.Query{String: "SELECT pg_advisory_lock(1)"}))
		sandboxtest.Eventually(run, "it waits", func() bool { return neighbour.ask("SELECT 1 FROM pg_locks WHERE NOT granted") == "[[1]]" })
		conn.Close()
	},
	"a ninth connection": func(run login, _ ownClient) {
		var others []ownClient
		for i := range 7 {
			others = append(others, run.as(fmt.Sprint("other", i)))
		}
		if _, err := run.try(""); codeOf(err) != "53300" {
			run.Errorf("the ninth got %v", err)
		}
		for _, other := range others {
			other.gets("SELECT 1", "[[1]]")
		}
	},
}

func TestAClientsFaultCostsNeitherItsRunNorAnother(t *testing.T) {
	pool := visitorsPool(t, sandbox.VisitorLimits, 0)
	address, _ := listenWith(t, Options{Contents: plain(tourOnly()), Pool: pool, RoomFolder: t.TempDir()})
	besideANeighbour(t, address, func(c *client) {
		inAnotherRun := c.attach().as("stranger")
		t.Run("faults", func(t *testing.T) {
			for name, fault := range clientFaults {
				t.Run(name, func(t *testing.T) {
					t.Parallel()
					run := connect(t, address, "").attach()
					neighbour := run.as("neighbour")
					neighbour.gets("SELECT pg_advisory_lock(1)", "[[]]")
					fault(run, neighbour)
					neighbour.gets("SELECT pg_advisory_unlock(1), pg_advisory_lock(2)", "[[t ]]")
				})
			}
		})
		inAnotherRun.gets("SELECT 1", "[[1]]")
	})
	sandboxtest.Eventually(t, "only the neighbour has a sandbox", func() bool { return pool.InUse() == 1 })
}

func TestOneRunsPasswordAndCancelKeyDoNothingInAnother(t *testing.T) {
	address, _ := listen(t, &library.Library{})
	c := connect(t, address, "")
	c.send("A", "CREATE TABLE mine (); SELECT pg_advisory_lock(1), pg_advisory_lock(2)")
	run := c.attach()
	stranger := connect(t, address, "").attach().as("stranger")
	stranger.gets("TABLE mine", "42P01")

	worker := run.as("worker")
	pid, key := worker.PID(), worker.SecretKey()
	cancel := func(pid uint32, key []byte) {
		run.isClosed(run.dial(encoded(&pgproto3.CancelRequest{ProcessID: pid, SecretKey: key})))
	}
	answer := worker.start("SELECT pg_advisory_lock(1)")
	c.until("waiting")
	cancel(pid, stranger.SecretKey())
	cancel(stranger.PID(), stranger.SecretKey())
	cancel(pid, make([]byte, len(key)))
	c.op(frame{"op": "send", "session": "A", "sql": "SELECT pg_advisory_unlock(1)", "queue": true})
	c.expect(<-answer, "[[]]")

	answer = worker.start("SELECT pg_advisory_lock(2)")
	c.until("waiting")
	cancel(pid, key)
	c.expect(<-answer, "57014")
}

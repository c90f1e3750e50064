package httpd

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

// login is what an attach gave.
type login struct {
	testing.TB
	address, password string
}

func (c *client) attach() login {
	c.Helper()
	c.op(frame{"op": "attach", "id": 1})
	got := c.until("done").last("attached")
	c.expect(got.text("id", "host", "user", "database", "local"), `1 "127.0.0.1" "learner" "lockstep" true`)
	return login{c.TB, net.JoinHostPort("127.0.0.1", got.text("port")), got["password"].(string)}
}

// do carries out an op that has no answer but done.
func (c *client) do(op, session string) {
	c.Helper()
	c.op(frame{"op": op, "session": session, "id": 2})
	c.until("done")
}

// untilFrame reads up to a frame of this type whose fields have this text.
func (c *client) untilFrame(kind, want string, fields ...string) {
	c.Helper()
	for c.until(kind).last(kind).text(fields...) != want {
	}
}

// untilHeld reads until a client is held before this statement.
func (c *client) untilHeld(sql string) {
	c.Helper()
	for !strings.Contains(c.until("clients").last("clients").text("clients"), `{"held":true,"next":"`+sql) {
	}
}

func (l login) context() context.Context {
	ctx, cancel := context.WithTimeout(l.Context(), frameDeadline)
	l.Cleanup(cancel)
	return ctx
}

// try logs in. The settings are those of a URL.
func (l login) try(settings string) (*pgconn.PgConn, error) {
	config := succeed(pgconn.ParseConfig(fmt.Sprintf("postgres://learner@%s/lockstep?sslmode=disable&%s", l.address, settings)))
	config.Password = l.password
	conn, err := pgconn.ConnectConfig(l.context(), config)
	if err == nil {
		l.Cleanup(func() { conn.Conn().Close() })
	}
	return conn, err
}

// ownClient is a person's own connection.
type ownClient struct {
	login
	*pgconn.PgConn
}

func (l login) as(application string) ownClient {
	l.Helper()
	conn, err := l.try("application_name=" + application)
	if err != nil {
		l.Fatal(err)
	}
	return ownClient{l, conn}
}

// codeOf is the SQLSTATE of an error from the server, or the text of any other.
func codeOf(err error) string {
	if fields, ok := errors.AsType[*pgconn.PgError](err); ok {
		return fields.Code
	}
	return fmt.Sprint(err)
}

// ask gives the rows, or the code of the error.
func (c ownClient) ask(sql string, parameters ...string) string {
	var values [][]byte
	for _, each := range parameters {
		values = append(values, []byte(each))
	}
	result := c.ExecParams(c.context(), sql, values, nil, nil, nil).Read()
	if result.Err != nil {
		return codeOf(result.Err)
	}
	return fmt.Sprintf("%s", result.Rows)
}

func (c ownClient) gets(sql, want string, parameters ...string) {
	c.Helper()
	if got := c.ask(sql, parameters...); got != want {
		c.Errorf("%.200s\n got %.200s\nwant %s", sql, got, want)
	}
}

// start is ask for a statement that will not end yet.
func (c ownClient) start(sql string, parameters ...string) <-chan string {
	answer := make(chan string, 1)
	go func() { answer <- c.ask(sql, parameters...) }()
	return answer
}

// isCutOff reads to the end of the connection.
func (c ownClient) isCutOff() {
	c.Helper()
	if err := c.WaitForNotification(c.context()); !c.IsClosed() {
		c.Errorf("the connection is still open: %v", err)
	}
}

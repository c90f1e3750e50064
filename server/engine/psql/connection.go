package psql

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"lockstep/server/format/script"
	"lockstep/server/postgres/wire"
	"lockstep/server/protocol"
)

// crash also ends a \retry's attempts, since they died with the client.
func (l *Lane) crash(ctx context.Context, action script.Action) error {
	if l.retry != nil {
		l.retry.Codes, l.retry.failure = nil, ""
	}
	if !l.IsConnected() {
		l.isLost = false
		return l.GoOn(ctx, script.NoStop)
	}
	l.current = &action
	return l.Crash(ctx)
}

func isLeaving(action *script.Action) bool {
	return action != nil && (action.Verb == script.Quit || action.Verb == script.Crash || action.Verb == script.Connect)
}

// afterLeaving finishes \quit, \crash or \connect, once the old backend has gone.
func (l *Lane) afterLeaving(ctx context.Context, action script.Action) error {
	l.isLost = false
	if action.Verb != script.Connect {
		return nil
	}
	database := l.Database
	if args := l.variables.Arguments(action.Args); len(args) > 0 && args[0] != "-" {
		database = strings.Trim(args[0], `"`)
	}
	defer l.noteLogin()
	return l.connect(ctx, database)
}

// connect leaves the lane without a connection if PostgreSQL turns it down.
func (l *Lane) connect(ctx context.Context, database string) error {
	if strings.Contains(database, "\x00") {
		l.fail("a database's name cannot hold a NUL character")
		return nil
	}
	err := l.Connect(ctx, database, l.Name)
	if refusal, ok := errors.AsType[*wire.Error](err); ok {
		refusal.Origin = l.Origin()
		l.dropStatements()
		return l.Receive(ctx, protocol.Error{Report: refusal.Report})
	} else if err != nil {
		return fmt.Errorf("session %s cannot connect: %w", l.Name, err)
	}
	return nil
}

// noteLogin sets the variables that psql sets as it connects.
func (l *Lane) noteLogin() {
	login := l.Login()
	var major, minor int
	_, _ = fmt.Sscanf(login.ServerVersion, "%d.%d", &major, &minor) // a beta has no minor version
	l.variables["DBNAME"], l.variables["USER"], l.variables["ENCODING"] = login.Database, login.User, login.Encoding
	l.variables["SERVER_VERSION_NAME"], l.variables["SERVER_VERSION_NUM"] = login.ServerVersion, strconv.Itoa(major*10000+minor)
	l.hasLogin, l.encoding = true, login.Encoding
}

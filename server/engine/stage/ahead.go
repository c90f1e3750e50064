package stage

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"

	"lockstep/server/format/script"
	"lockstep/server/postgres/sandbox"
	"lockstep/server/postgres/wire"
)

// Starting a backend costs several times what a step does, and a class takes its first steps together.
// So a session's connection may be opened ahead. It is given up as soon as anything could tell.

// earlyConn is no session's yet.
type earlyConn struct {
	Caller
	*wire.Conn
}

// SeesLogins reports whether SQL could tell a session that has yet to connect from one that is idle:
// it looks at backends or their numbers, or has a bearing on who may log in and with what settings.
func SeesLogins(sql script.Words) bool {
	return sql.Signal() || sql.Mention("pg_stat*", "pg_log_backend*", "virtualxid", "virtualtransaction", "pg_temp_*", "pg_my_temp_schema",
		"database", "alter role", "alter user", "alter system", "drop role", "drop user", "owned by", "event trigger",
		"pg_database", "pg_authid", "pg_db_role_setting", "pg_reload_conf", "lock pg_*", "lock table pg_*")
}

// ConnectAhead opens connections for sessions that have none, in the order in which they will need them.
// The stage has no pooler and no standby.
func (s *Stage) ConnectAhead(ctx context.Context, callers []Caller) {
	for _, caller := range callers {
		config, err := s.configFor(s.box, sandbox.Database, caller, false)
		if err != nil {
			return
		}
		config.AfterConnect = warmUp
		conn, err := wire.Dial(ctx, config, s.inbox, s.options.IsVerbatim)
		if err != nil {
			return // the session will meet the same fault, and report it
		}
		s.ahead = append(s.ahead, earlyConn{caller, conn})
	}
}

// warmUp has a backend fault in its code and read the catalogs that any first statement needs.
func warmUp(ctx context.Context, conn *pgconn.PgConn) error {
	return conn.Exec(ctx, "SELECT pg_catalog.pg_advisory_unlock_all(), pg_catalog.abs(1)").Close()
}

// DismissAhead closes the connections that no session has taken, and returns once their backends have gone.
func (s *Stage) DismissAhead(ctx context.Context) {
	for _, early := range s.ahead {
		early.Leave(ctx)
	}
	s.ahead = nil
}

// takeAhead is nil unless the next connection is this one, since backends are numbered in the order of their start.
// A lock table that may be full would turn a new connection down.
func (s *Stage) takeAhead(ctx context.Context, caller Caller, database string) *wire.Conn {
	if len(s.ahead) == 0 || s.ahead[0].Caller != caller || database != sandbox.Database || s.published.locks.Truncated {
		s.DismissAhead(ctx)
		return nil
	}
	conn := s.ahead[0].Conn
	s.ahead = s.ahead[1:]
	return conn
}

// forgetAhead is for a connection that has said something, which can only be that it is closing.
func (s *Stage) forgetAhead(conn *wire.Conn) {
	if at := slices.IndexFunc(s.ahead, func(early earlyConn) bool { return early.Conn == conn }); at >= 0 {
		s.ahead = slices.Delete(s.ahead, at, at+1)
		conn.Close()
	}
}

package stage

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"

	"lockstep/server/postgres/pooler"
	"lockstep/server/postgres/sandbox"
	"lockstep/server/postgres/wire"
	"lockstep/server/protocol"
)

// Caller is who opens a connection. An empty Role is the learner's.
type Caller struct{ Application, Role string }

// Connect opens a connection as the learner. The error is a *wire.Error if PostgreSQL turned it down.
func (s *Session) Connect(ctx context.Context, database, application string) error {
	options := s.stage.options
	isDirect := s.Name == options.Direct
	s.isOnStandby = slices.Contains(options.Standby, s.Name) || isDirect && s.stage.Replication() == protocol.Promoted
	isPooled := options.Pooler != nil && !s.isOnStandby && !isDirect
	caller := Caller{application, s.Role}
	config, err := s.stage.configFor(s.box(), database, caller, isPooled)
	if err != nil {
		return err
	}
	s.hasDialed = true
	s.conn = s.stage.takeAhead(ctx, caller, database)
	if s.conn == nil {
		s.conn, err = wire.Dial(ctx, config, s.stage.inbox, options.IsVerbatim)
	}
	if err != nil {
		return err
	}
	if isPooled {
		s.conn.Pooled()
	}
	s.noteLogin(database)
	return nil
}

func (s *Session) noteLogin(database string) {
	s.Database, s.transaction = database, 'I'
	if s.HasBackend() {
		s.stage.names[s.PID()] = s.Name
	}
}

func (s *Stage) configFor(box *sandbox.Sandbox, database string, caller Caller, isPooled bool) (*pgconn.Config, error) {
	config, err := box.SessionConfig(database, caller.Application)
	if err != nil {
		return nil, err
	}
	config.User = cmp.Or(caller.Role, config.User)
	if isPooled {
		config.Port = pooler.Port
	} else {
		maps.Copy(config.RuntimeParams, s.settings())
	}
	return config, nil
}

// settings are those that each session's backend starts with.
func (s *Stage) settings() map[string]string {
	if s.options.Isolation == "" {
		return nil
	}
	return map[string]string{"default_transaction_isolation": s.options.Isolation}
}

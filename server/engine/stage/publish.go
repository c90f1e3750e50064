package stage

import (
	"context"
	"reflect"

	"lockstep/server/postgres/observe"
	"lockstep/server/protocol"
)

// published is the state that was last reported.
type published struct {
	sessions protocol.Sessions
	locks    protocol.Locks
	tables   protocol.Tables
}

// publish reports the state that has changed, when all is quiet or a statement takes long.
func (s *Stage) publish(ctx context.Context, view sight) error {
	if !s.options.WatchLocks || view.pace < Quiet && !view.wasPoll {
		return nil
	}
	states := make([]protocol.SessionState, len(s.sessions))
	for i, session := range s.sessions {
		states[i] = session.state()
	}
	sessions := protocol.Sessions{Sessions: states, Pooler: s.options.Pooler}
	if s.standby != nil {
		sessions.Standby = &protocol.Standby{Sessions: s.options.Standby, State: s.Replication()}
	}
	emitChange(s, &s.published.sessions, sessions)
	locks, err := s.describeLocks(ctx, &view)
	if err != nil {
		return unlessRefused(err)
	}
	emitChange(s, &s.published.locks, locks)
	return s.publishTables(ctx, &view)
}

// describeLocks has the locks of each server in words, and the rows of the primary's pg_locks.
func (s *Stage) describeLocks(ctx context.Context, view *sight) (all protocol.Locks, _ error) {
	for i, observer := range s.observers() {
		table, err := view.locksOf(ctx, observer)
		if err != nil {
			return all, err
		}
		if locks := observer.DescribeLocks(ctx, table); i == 0 {
			all = locks
		} else {
			all.Locks, all.Truncated = append(all.Locks, locks.Locks...), all.Truncated || locks.Truncated
		}
	}
	return all, nil
}

// PublishTables reports the committed rows if they have changed, unless a statement runs.
func (s *Stage) PublishTables(ctx context.Context) error { return s.publishTables(ctx, &sight{}) }

func (s *Stage) publishTables(ctx context.Context, view *sight) error {
	if !s.options.WatchTables || s.pace != Idle {
		return nil
	}
	locks, err := view.locksOf(ctx, s.newest())
	if err != nil {
		return unlessRefused(err)
	}
	tables, err := s.newest().ReadShownTables(ctx, locks)
	if err == nil {
		emitChange(s, &s.published.tables, protocol.Tables{Tables: tables})
	}
	return unlessRefused(err)
}

func unlessRefused(err error) error {
	if observe.IsRefusal(err) {
		return nil
	}
	return err
}

func emitChange[E protocol.Frame](s *Stage, last *E, now E) {
	if !reflect.DeepEqual(*last, now) {
		*last = now
		s.Emit(now)
	}
}

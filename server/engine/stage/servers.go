package stage

import (
	"context"
	"slices"
	"time"

	"lockstep/server/postgres/observe"
	"lockstep/server/postgres/sandbox"
	"lockstep/server/protocol"
)

// A session is on the primary or on its standby. Each server has an observer.

var theStandby = protocol.Target{ID: "replication", Kind: "replication", Name: "replication", Label: protocol.TheStandby}

func (s *Stage) watchPrimary(ctx context.Context) error {
	observer, err := observe.New(ctx, s.box, s.nameOf)
	if err == nil {
		s.Observer, observer.LooksUpNames = observer, s.options.WatchLocks
		s.ServerOf = func(pid uint32) int { return s.servers[pid] }
	}
	return err
}

func (s *Stage) watchStandby(ctx context.Context) (err error) {
	if s.box.Standby == nil {
		return nil
	}
	s.standby, err = observe.New(ctx, s.box.Standby.Sandbox, func(pid uint32) string {
		if pid != 0 && s.names[pid] == "" && s.Replication() != protocol.Promoted {
			return protocol.ThePrimary // the process that replays its locks
		}
		return s.nameOf(pid)
	})
	if err == nil {
		s.standby.LooksUpNames, s.standby.IsStandby = s.options.WatchLocks, true
	}
	return err
}

func (s *Stage) observers() []*observe.Observer {
	if s.standby == nil {
		return []*observe.Observer{s.Observer}
	}
	return []*observe.Observer{s.Observer, s.standby}
}

func (s *Session) observer() *observe.Observer {
	if s.isOnStandby {
		return s.stage.standby
	}
	return s.stage.Observer
}

func (s *Session) box() *sandbox.Sandbox {
	if s.isOnStandby {
		return s.stage.box.Standby.Sandbox
	}
	return s.stage.box
}

// ReadHoldings asks about a session that is idle, waits or is paused.
func (s *Session) ReadHoldings(ctx context.Context) (observe.Holdings, error) {
	return s.observer().ReadHoldings(ctx, s.PID())
}

// HoldsLocks asks each server.
func (s *Stage) HoldsLocks(ctx context.Context, pids []uint32) (bool, error) {
	for _, observer := range s.observers() {
		if holds, err := observer.HoldsLocks(ctx, pids); holds || err != nil {
			return holds, err
		}
	}
	return false, nil
}

// newest watches the server that has the last word on what is committed.
func (s *Stage) newest() *observe.Observer {
	if s.Replication() == protocol.Promoted {
		return s.standby
	}
	return s.Observer
}

// ReadTables asks the standby once it is promoted.
func (s *Stage) ReadTables(ctx context.Context, extent observe.Extent) ([]protocol.Table, error) {
	return s.newest().ReadTables(ctx, extent)
}

// Replication is empty if there is no standby.
func (s *Stage) Replication() protocol.Replication {
	if s.box.Standby == nil {
		return ""
	}
	return s.box.Standby.State
}

// SetReplication is for a standby that has not been promoted.
func (s *Stage) SetReplication(ctx context.Context, state protocol.Replication) error {
	return s.box.Standby.SetState(ctx, state)
}

func (s *Stage) catchUp(ctx context.Context) error {
	if s.box.Standby == nil {
		return nil
	}
	return s.box.Standby.CatchUp(ctx)
}

// RestartPrimary ends its connections, and those of its pooler, which starts again too.
func (s *Stage) RestartPrimary(ctx context.Context) error {
	if err := s.endWaiters(ctx); err != nil {
		return err
	}
	s.stopPooler()
	if err := s.box.Restart(ctx); err != nil {
		return err
	}
	for _, session := range s.sessions {
		if session.conn != nil && !session.isOnStandby {
			session.awaitClose(ctx)
		}
	}
	if err := s.watchPrimary(ctx); err != nil {
		return err
	}
	return s.startPooler(ctx)
}

// endWaiters ends each busy backend before those that it waits for. In a shutdown, it might get their locks first.
func (s *Stage) endWaiters(ctx context.Context) error {
	left := slices.DeleteFunc(s.busySessions(), func(session *Session) bool { return session.isOnStandby })
	for _, session := range left {
		if !session.HasBackend() {
			session.conn.Close()
		}
	}
	left = slices.DeleteFunc(left, func(session *Session) bool { return !session.HasBackend() })
	for len(left) > 0 {
		at := max(0, slices.IndexFunc(left, func(session *Session) bool {
			return !slices.ContainsFunc(left, func(other *Session) bool { return slices.Contains(other.request.activity.Blockers, session.PID()) })
		}))
		if err := s.Terminate(ctx, left[at].PID()); err != nil {
			return err
		}
		left[at].awaitClose(ctx)
		left = slices.Delete(left, at, at+1)
	}
	return nil
}

func (s *Session) awaitClose(ctx context.Context) {
	select {
	case <-s.conn.Done():
	case <-time.After(escalation):
	case <-ctx.Done():
	}
}

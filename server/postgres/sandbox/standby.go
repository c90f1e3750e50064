package sandbox

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"

	"lockstep/server/protocol"
)

// Both servers are copies of one template, so the standby needs no base backup. These follow their usual settings.
const (
	replicationSettings = `
wal_level = replica
max_wal_senders = 2
wal_sender_timeout = 0
wal_receiver_timeout = 0
`
	// A commit waits for the standby only if its session asks for that. A checkpoint would change what nextval logs.
	primarySettings = replicationSettings + `
checkpoint_timeout = 1d
wal_keep_size = 1GB
synchronous_commit = local
synchronous_standby_names = '*'
`
	// Replay waits for no query, so that a step always sees what came before it.
	standbySettings = replicationSettings + `
max_standby_streaming_delay = 0
max_standby_archive_delay = 0
`
)

const (
	replicationDeadline = 30 * time.Second
	replicationPoll     = 500 * time.Microsecond
)

// Standby is a streaming replica of a sandbox, which closes it.
type Standby struct {
	*Sandbox
	State protocol.Replication

	primary *Sandbox
	// probe asks how far replay is. It is not the observer, since replay may end a connection that is in its way.
	probe *pgx.Conn
	// replayed is a position in the primary's log that the standby is known to have passed.
	replayed int64
}

// startStandby follows the start of the primary.
func (p *Pool) startStandby(ctx context.Context, primary *Sandbox, files *template) error {
	box, err := p.newSandbox(files, standbySettings, primary.HasGates)
	if err != nil {
		return err
	}
	box.stopped, box.markStopped = primary.stopped, primary.markStopped
	primary.Standby = &Standby{Sandbox: box, State: protocol.Streaming, primary: primary}
	if err := box.writeFiles(map[string]string{"standby.signal": "", sourceFile: sourceOf(primary)}); err != nil {
		return err
	}
	if err := box.startServer(ctx, Database, files.Caches); err != nil {
		return err
	}
	return primary.Standby.awaitConnections(ctx)
}

// sourceFile says where the standby gets its changes, and is empty while they are held back.
const sourceFile = "postgresql.auto.conf"

func sourceOf(primary *Sandbox) string {
	quoted := func(text string) string { return "'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(text) + "'" }
	return "primary_conninfo = " + quoted("host="+quoted(primary.folder)+" user="+observerRole) + "\n"
}

func (s *Standby) await(ctx context.Context, what string, isMet func(context.Context) (bool, error)) error {
	overdue := fmt.Errorf("the standby did not %s within %s", what, replicationDeadline)
	ctx, cancel := context.WithTimeoutCause(ctx, replicationDeadline, overdue)
	defer cancel()
	for {
		if isOver, err := isMet(ctx); isOver || err != nil {
			return errors.Join(context.Cause(ctx), err)
		}
		select {
		case <-time.After(replicationPoll):
		case <-s.stopped:
			return fmt.Errorf("a server stopped before the standby could %s", what)
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// ask is false if replay has cancelled the question.
func (s *Standby) ask(ctx context.Context, condition string) (isTrue bool, err error) {
	if s.probe == nil || s.probe.IsClosed() {
		if s.probe, err = s.ConnectAsObserver(ctx); err != nil {
			return false, err
		}
	}
	return s.probe.QueryRow(ctx, "SELECT "+condition, pgx.QueryExecModeSimpleProtocol).Scan(&isTrue) == nil && isTrue, nil
}

// awaitConnections returns once the standby is connected to the primary, or is not, as its state says.
func (s *Standby) awaitConnections(ctx context.Context) error {
	// A signal has it read its source again, and cuts short its pause between two tries.
	const nudgeEvery = 50 * time.Millisecond
	var nudgedAt time.Time
	return s.await(ctx, "connect or disconnect", func(ctx context.Context) (isConnected bool, err error) {
		if time.Since(nudgedAt) > nudgeEvery {
			nudgedAt = time.Now()
			s.server.signal(syscall.SIGHUP)
		}
		err = s.primary.Observer.QueryRow(ctx, "SELECT EXISTS (SELECT FROM pg_stat_get_wal_senders())").Scan(&isConnected)
		return isConnected == (s.State == protocol.Streaming), err
	})
}

// An abort or a lock reaches the standby only when the log is next flushed, so a commit of our own does that.
const flushedSQL = `
SELECT (CASE WHEN pg_current_wal_insert_lsn() = pg_current_wal_flush_lsn() THEN pg_current_wal_flush_lsn()
        ELSE pg_logical_emit_message(true, 'lockstep', ''::text) END - '0/0')::bigint`

// CatchUp returns once the standby has replayed all that the primary has done so far, unless it does not stream.
func (s *Standby) CatchUp(ctx context.Context) error {
	if s.State != protocol.Streaming {
		return nil
	}
	var flushed int64
	if err := s.primary.Observer.QueryRow(ctx, flushedSQL).Scan(&flushed); err != nil || flushed <= s.replayed {
		return err
	}
	s.replayed = flushed
	return s.await(ctx, "catch up", func(ctx context.Context) (bool, error) {
		return s.ask(ctx, fmt.Sprint("pg_last_wal_replay_lsn() - '0/0' >= ", flushed))
	})
}

// SetState holds replication back, resumes it, or promotes the standby, which has not been promoted yet.
// Merely pausing replay would lose nothing in a promotion, so the standby is disconnected.
func (s *Standby) SetState(ctx context.Context, state protocol.Replication) error {
	if err := s.CatchUp(ctx); err != nil {
		return err
	}
	s.State = state
	source := ""
	if state == protocol.Streaming {
		source = sourceOf(s.primary)
	}
	if err := s.WriteFile(sourceFile, source); err != nil {
		return err
	}
	if err := s.awaitConnections(ctx); err != nil || state != protocol.Promoted {
		return err
	}
	// This is what pg_ctl promote does.
	if err := s.WriteFile("promote", ""); err != nil {
		return err
	}
	s.server.signal(syscall.SIGUSR1)
	return s.await(ctx, "become a primary", func(ctx context.Context) (bool, error) { return s.ask(ctx, "NOT pg_is_in_recovery()") })
}

// Newest is the server that has the last word on what is committed.
func (s *Sandbox) Newest() *Sandbox {
	if s.Standby != nil && s.Standby.State == protocol.Promoted {
		return s.Standby.Sandbox
	}
	return s
}

func (s *Standby) close() {
	s.Close()
	closeConnection(s.probe)
}
